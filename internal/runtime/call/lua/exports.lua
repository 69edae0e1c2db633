-- The global Go.

---@type Primitives, Host
local _, host = ...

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
      if not box then host.complain(string.format("Go.%s.%s is not a variable", package, name)) end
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

return { new = function() return setmetatable({}, namespaces) end }
