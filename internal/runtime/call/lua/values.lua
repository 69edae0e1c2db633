-- The methods of siteregistry.Value.

---@type Primitives, Host, Part
local engine, _, part = ...

local M = {}

function M.Decode(value) return value end
function M.Get(value, key) return value[key] end
function M.Set(value, key, item) value[key] = item end
function M.Call(value, ...) return value(...) end

---@param value any
---@return any[] each key, and then its value
function M.Entries(value)
  if type(value) ~= "table" and type(value) ~= "userdata" then error("got " .. type(value) .. ", want table", 0) end
  local list, length = {}, 0
  if type(value) == "table" then
    value = engine.copy(part("tables").contents(value))
    while value[length + 1] ~= nil do
      length = length + 1
      list[#list + 1], list[#list + 2] = length, value[length]
      value[length] = nil
    end
  end
  for key, item in pairs(value) do list[#list + 1], list[#list + 2] = key, item end
  return list
end

---Returns one of the functions above, in the world of the invoke sites.
---@param version Version
---@param name string
---@return function
function M.in_main(version, name)
  part("worlds").main(version)
  return M[name]
end

return M
