-- Turns the standard globals into the base globals of a native VM. What is
-- written in Lua here is what LuaJIT should still be able to compile.

---@class NativePrimitives
---@field globals table<string, any>
---@field objects table the metatable of Go's objects

---@type NativePrimitives, boolean
local primitives, trusted = ...

local error, next, rawget, type = error, next, rawget, type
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

if jit then
  pairs, ipairs = honouring(pairs, "__pairs"), honouring(ipairs, "__ipairs")

  -- As its own __tostring, the builtin would loop where no hook can stop it.
  local builtin_tostring = tostring
  function tostring(...)
    return builtin_tostring(...)
  end
end

if jit and not trusted then
  local builtin_setmetatable = setmetatable
  function setmetatable(value, ...)
    local metatable = ...
    if type(metatable) == "table" and rawget(metatable, "__gc") ~= nil then
      error("finalizers (__gc) need Options.Trusted", 2)
    end
    return builtin_setmetatable(value, ...)
  end
end

local globals = _G
require, module = nil, nil
if not trusted then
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

return primitives, { globals, metatable_of("") }, boot
