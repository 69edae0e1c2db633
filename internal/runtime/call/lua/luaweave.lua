-- The modules luaweave and luaweave.json.

---@type Primitives, Host, Part
local engine, host, part = ...

local M = {}

---Marks a table as an array, so that it is one in Go even when it is empty.
---@param items table?
---@return table
local function array(items)
  if items ~= nil and type(items) ~= "table" then
    host.complain("luaweave.array: argument 1: got " .. type(items) .. ", want table")
  end
  return engine.array(items or {})
end

---Makes a plain table of an object or a view, or a shallow copy of a table.
---@param value any
---@return any
local function copy(value)
  if type(value) == "userdata" then return host.copy(value) end
  if type(value) ~= "table" then return value end
  return engine.mark_like(engine.copy(value), value)
end

---@param world World
---@return table
function M.new(world)
  return {
    array = array,
    copy = copy,
    int64 = host.int64,
    null = host.null(),
    typeof = host.typeof,
    keep = function(name, t, upgrade) return part("reloads").keep(world, name, t, upgrade) end,
    on_unload = function(f) return part("reloads").on_unload(world, f) end,
  }
end

---Returns a value with plain tables in place of its objects.
---@param value any
---@param depth integer
local function plain(value, depth)
  if depth > 1000 then host.complain("luaweave.json.encode: the value has a cycle, or is nested more than 1000 deep") end
  if type(value) == "table" then value = part("tables").contents(value) end
  value = copy(value)
  if type(value) ~= "table" then return value end
  for key, item in next, value do value[key] = plain(item, depth + 1) end
  return value
end

---@param value any
---@return string
local function encode(value)
  return host.encode(value) or host.encode(plain(value, 0)) or host.complain("luaweave.json.encode: the value has an object that is not data")
end

---@return table
function M.new_json() return { encode = encode, decode = host.decode, null = host.null() } end

return M
