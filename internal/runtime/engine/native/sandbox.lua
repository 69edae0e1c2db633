-- Turns the standard globals into the base globals of a native VM. What is
-- written in Lua here is what LuaJIT should still be able to compile.

---@class NativePrimitives
---@field globals table<string, any>
---@field objects table the metatable of Go's objects
---@field current fun(): [table, table, true?] the world: its globals, its metatable of strings, and whether that was asked for

---@type NativePrimitives, boolean, boolean, fun(), fun()
local primitives, trusted, compiling, poll_deadline, admit_foreign_code = ...

local next, rawget, type = next, rawget, type
local metatable_of = debug.getmetatable

---Leaves in a library only the names given.
---@param library table<string, any>
---@param names string
local function keep_only(library, names)
  local kept = {}
  for name in names:gmatch("%S+") do
    kept[name] = true
  end
  for name in next, library do
    if not kept[name] then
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

if jit then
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

local globals = _G
require, module = nil, nil
if trusted then
  io.stdout:setvbuf("no") -- Go exits without flushing C's buffers, and print bypasses them
  local searchers = package.searchers or package.loaders
  searchers[3], searchers[4] = finding_foreign(searchers[3]), finding_foreign(searchers[4])
  package.loadlib = foreign(package.loadlib)
  package.preload.ffi = package.preload.ffi and foreign(package.preload.ffi)
else
  string.dump = nil
  keep_only(os, "clock date difftime time")
  keep_only(debug, "traceback")
  keep_only(globals, [[
    _G _VERSION assert collectgarbage error gcinfo getfenv getmetatable ipairs load loadstring next pairs pcall
    print rawequal rawget rawlen rawset select setfenv setmetatable tonumber tostring type unpack warn xpcall
    bit coroutine debug math os string table utf8
  ]])
end

primitives.globals, primitives.objects = globals, {}

---@param factory fun(globals: table): function
---@return function
local function boot(factory)
  return factory(globals)
end

return primitives, { globals, metatable_of("") }, boot, { __index = string }
