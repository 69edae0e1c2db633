-- Go objects, the Go namespace and the luaweave module.

---@param list userdata
---@param i integer
local function next_item(list, i)
  local item = list[i + 1]
  if item ~= nil then return i + 1, item end
end

do
  local objects, store, text, compare = engine.objects, host.store, host.text, host.compare

  objects.__metatable = false
  objects.__index = host.index
  objects.__len = host.length
  objects.__tostring = function(object) return text(object) end
  objects.__lt = function(a, b) return compare(a, b) < 0 end
  objects.__le = function(a, b) return compare(a, b) <= 0 end
  for event in gmatch("add sub mul div mod pow unm idiv", "%a+") do
    objects["__" .. event] = host.arithmetic
  end

  function objects.__newindex(object, key, value)
    store(object, key)(object, key, value)
  end

  function objects.__call(class, value)
    if host.check_type(class) and type(value) == "table" and next(value) == nil then value = nil end
    return store(class)(class, nil, value)
  end

  ---@param operand any
  ---@return string|number
  local function joinable(operand)
    local kind = type(operand)
    if kind == "userdata" then return text(operand, true) end
    if kind ~= "string" and kind ~= "number" then host.complain("attempt to concatenate a " .. kind .. " value") end
    return operand
  end

  function objects.__concat(a, b) return joinable(a) .. joinable(b) end

  function objects.__ipairs(list) return next_item, list, 0 end

  function objects.__pairs(object)
    local keys, i = host.keys(object), 0
    if not keys then return next_item, object, 0 end
    return function()
      while i < #keys do
        i = i + 1
        local value = object[keys[i]]
        if value ~= nil then return keys[i], value end
      end
    end, object, nil
  end
end

---Returns a function of the string library as a method of Go's errors.
---@param name string
---@return function?
local function text_method(name)
  local f = builtins.string[name]
  return f and function(err, ...) return f(tostring(err), ...) end
end

---Makes Go.<package>, which binds each name on first use. A variable is never
---bound, so that each use reaches Go.
---@param package string
---@return table
local function new_namespace(package)
  host.export(package)
  return setmetatable({}, {
    __metatable = false,
    __index = function(namespace, name)
      local value, box = host.export(package, name)
      if box then return box[name] end
      rawset(namespace, name, value)
      return value
    end,
    __newindex = function(_, name, value)
      local _, box = host.export(package, name)
      if not box then host.complain(format("Go.%s.%s is not a variable", package, name)) end
      box[name] = value
    end,
  })
end

local namespaces = {
  __metatable = false,
  __index = function(go, package)
    local namespace = new_namespace(package)
    rawset(go, package, namespace)
    return namespace
  end,
}

local luaweave = { null = host.null, int64 = host.int64, typeof = host.typeof }

---Marks a table as an array, so that it is one in Go even when it is empty.
---@param items table?
---@return table
function luaweave.array(items)
  if items ~= nil and type(items) ~= "table" then
    host.complain("luaweave.array: argument 1: got " .. type(items) .. ", want table")
  end
  return engine.array(items or {})
end

---Makes a plain table of an object or a view, or a shallow copy of a table.
---@param value any
---@return any
function luaweave.copy(value)
  if type(value) == "userdata" then return host.copy(value) end
  if type(value) ~= "table" then return value end
  return engine.is_array(value) and engine.array(copy(value)) or copy(value)
end

