-- Tables that do not hold what they mean: proxies, and errors.

---@type Primitives, Host
local engine, host = ...

local M = {}

---Reports whether a table's entries are methods, and so no part of its instances' data.
---@param t table
---@return boolean
local function is_class(t)
  for key, value in next, t do
    if type(value) == "function" or key == "__index" then return true end
  end
  return false
end

---Returns a table that has as its own entries those that a script finds in t.
---@param t table
---@param depth integer?
---@return table
function M.contents(t, depth)
  local metatable, empty = getmetatable(t), next(t) == nil
  if metatable == nil then return t end
  local function refuse()
    host.complain("the table is a proxy whose contents cannot be listed; give it __pairs, or pass a plain table")
  end
  if type(metatable) ~= "table" then return empty and refuse() or t end

  local iterate, index, length = rawget(metatable, "__pairs"), rawget(metatable, "__index"), rawget(metatable, "__len")
  local plain = {}
  if iterate then
    for key, value in iterate(t) do plain[key] = value end
  elseif type(index) == "table" and not is_class(index) then
    if (depth or 0) == 100 then refuse() end
    plain = engine.copy(M.contents(index, (depth or 0) + 1))
    for key, value in next, t do plain[key] = value end
  elseif type(index) == "userdata" and empty then
    plain = host.copy(index)
  elseif not empty or index == nil or type(index) == "table" then
    return t
  elseif length then
    for i = 1, length(t) do plain[i] = t[i] end
    if plain[1] == nil then refuse() end -- it may have other keys
  else
    refuse()
  end
  return engine.mark_like(plain, t)
end

---@param raised table an error
---@return string? message, table raised
function M.describe(raised)
  local metatable = getmetatable(raised)
  local message = type(metatable) == "table" and rawget(metatable, "__tostring") and tostring(raised) or nil
  for key in string.gmatch("message msg err error", "%a+") do
    message = message or type(rawget(raised, key)) == "string" and rawget(raised, key) or nil
  end
  return message, engine.copy(raised)
end

return M
