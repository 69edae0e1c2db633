-- Turns the standard globals into the base globals of a native VM. What is
-- written in Lua here is what LuaJIT should still be able to compile.

---@class NativePrimitives
---@field globals table<string, any>
---@field objects table the metatable of Go's objects
---@field hooks { library: (fun(name: string, ...): ...)? } what the prelude fills in
---@field copy fun(t: table): table
---@field bit fun(): table
---@field current fun(): [table, table, true?] the world: its globals, its metatable of strings, and whether that was asked for

---@type NativePrimitives, boolean, boolean, fun(), fun(), string
local primitives, trusted, compiling, poll_deadline, admit_foreign_code, allowed = ...

local next, rawget, type = next, rawget, type
local metatable_of = debug.getmetatable

local globals, objects, hooks = _G, {}, {}

---Leaves in a library only the names given, and those that are allowed.
---@param library table<string, any>
---@param prefix string what the library's names start with among the allowed
---@param names string with a space before and after each
local function keep_only(library, prefix, names)
  for name in next, library do
    if not names:find(" " .. name .. " ", 1, true) and not allowed:find(" " .. prefix .. name .. " ", 1, true) then
      library[name] = nil
    end
  end
end

---Makes pairs or ipairs honour a metamethod of userdata.
---@param builtin function
---@param event string
---@return function
local function honouring(builtin, event)
  return function(value)
    if type(value) == "userdata" then
      local metatable = metatable_of(value)
      local iterate = metatable and rawget(metatable, event)
      if iterate then
        return iterate(value)
      end
    end
    return builtin(value)
  end
end

---Makes pcall or xpcall look at the deadline; see deadline.c. As a Lua function it
---also checks for room on the stack, which LuaJIT's own overruns if it calls itself.
---@param builtin function
---@return function
local function polling(builtin)
  return function(...)
    if not compiling then poll_deadline() end -- it would end a trace
    return builtin(...)
  end
end

---Does for the table functions that LuaJIT has in Lua what objects.c does for the others.
local function pass_objects_on()
  ---@param value any
  ---@return boolean
  local function defers(value)
    return metatable_of(value) == objects and hooks.library ~= nil
  end

  local move, remove = table.move, table.remove
  function table.remove(t, position)
    if type(t) ~= "userdata" or not defers(t) then return remove(t, position) end
    if position == nil then return hooks.library("table.remove", t) end
    return hooks.library("table.remove", t, position)
  end

  function table.move(...)
    local from, _, _, _, to = ...
    if defers(from) or defers(to) then return hooks.library("table.move", ...) end
    return move(...)
  end

  for name in ("foreach foreachi getn"):gmatch("%a+") do
    local builtin = table[name]
    table[name] = function(...)
      if defers((...)) then return hooks.library("table." .. name, ...) end
      return builtin(...)
    end
  end
end

if setfenv then -- it is LuaJIT
  pass_objects_on()
  local copy, bit = primitives.copy, bit
  function primitives.bit() return copy(bit) end

  pairs, ipairs = honouring(pairs, "__pairs"), honouring(ipairs, "__ipairs")
  pcall, xpcall = polling(pcall), polling(xpcall)

  -- As its own __tostring, the builtin would loop where no hook can stop it.
  local builtin_tostring = tostring
  function tostring(...)
    return builtin_tostring(...)
  end
end

---Makes a getmetatable put the world's own metatable of strings in place of the
---stand-in, before a script can change it; see world.c.
---@param builtin fun(value: any): any
---@return function
local function revealing(builtin)
  local current, set_metatable = primitives.current, debug.setmetatable
  return function(value)
    local world = type(value) == "string" and current()
    if world and not world[3] then
      world[3] = true
      set_metatable("", world[2])
    end
    return builtin(value)
  end
end

if compiling then
  getmetatable, debug.getmetatable = revealing(getmetatable), revealing(metatable_of)
end

---Makes a function that loads C code say so first; see deadline.c.
---@param loader function
---@return function
local function foreign(loader)
  return function(...)
    admit_foreign_code()
    return loader(...)
  end
end

---@param searcher fun(name: string): any, any one that looks for C modules
---@return function
local function finding_foreign(searcher)
  return function(name)
    local loader, data = searcher(name)
    return type(loader) == "function" and foreign(loader) or loader, data
  end
end

require, module = nil, nil
if io then io.stdout:setvbuf("no") end -- Go exits without flushing C's buffers, and print bypasses them
if trusted then
  local searchers = package.searchers or package.loaders
  searchers[3], searchers[4] = finding_foreign(searchers[3]), finding_foreign(searchers[4])
  package.loadlib = foreign(package.loadlib)
  package.preload.ffi = package.preload.ffi and foreign(package.preload.ffi)
else
  if not allowed:find(" string.dump ", 1, true) then string.dump = nil end
  for library, names in next, { os = " clock date difftime time ", debug = " traceback ", io = "" } do
    if globals[library] and not allowed:find(" " .. library .. " ", 1, true) then
      keep_only(globals[library], library .. ".", names)
    end
  end
  if io and not next(io) then io = nil end
  keep_only(globals, "", " _G _VERSION assert collectgarbage error gcinfo getfenv getmetatable ipairs load loadstring \z
    next pairs pcall print rawequal rawget rawlen rawset select setfenv setmetatable tonumber tostring type unpack \z
    warn xpcall bit coroutine debug io math os string table utf8 ")
end

primitives.globals, primitives.objects, primitives.hooks = globals, objects, hooks

---@param factory fun(globals: table): function
---@return function
local function boot(factory)
  return factory(globals)
end

return primitives, { globals, metatable_of("") }, boot, { __index = string }
