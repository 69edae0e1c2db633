-- The types of model_test.go and their methods, for plain tables.

---@class Shape a number, if it has none of these
---@field fields [string, Shape][]? of a struct, or of a JSON object
---@field item Shape? of a list
---@field length integer? of an array
---@field entry Shape? of a map
---@field pointers table<string|boolean, boolean>? the fields that are pointers; the key true stands for items

local M = { keys = { "k1", "k2", "k3" } }

local number = {}
local function struct(...) return { fields = { { "ID", number }, { "N", number }, ... } } end

M.number, M.spot, M.node = number, struct(), struct()
M.node.fields[3] = { "Kids", { item = M.node } }
M.part = struct({ "At", M.spot }, { "Nums", { item = number } })
M.parts = { item = M.part }
M.crate = struct({ "At", M.spot }, { "Parts", M.parts }, { "Marks", { entry = M.spot } }, { "Home", M.spot })
M.crate.pointers = { Home = true }
M.depot = struct(
  { "Best", M.crate },
  { "Pair", { item = M.crate, length = 2 } },
  { "Crates", { item = M.crate } },
  { "Shared", { item = M.crate, pointers = { [true] = true } } },
  { "Named", { entry = M.crate } },
  { "Grid", { item = M.parts } },
  { "Groups", { entry = M.parts } },
  { "Doc", M.node })

---Returns the key and the shape of each member that a value has.
---@param shape Shape
---@return [string|integer, Shape][]
function M.members(shape, value)
  if shape.fields then return shape.fields end
  local members = {}
  for i = 1, shape.item and #value or 0 do members[i] = { i, shape.item } end
  for _, key in ipairs(shape.entry and M.keys or {}) do
    if value[key] ~= nil then members[#members + 1] = { key, shape.entry } end
  end
  return members
end

---Returns a text that has all of a table or an object.
---@param shape Shape
---@return string
function M.show(shape, value)
  if shape == number then return string.format("%d", value) end
  local texts = {}
  for i, member in ipairs(M.members(shape, value)) do texts[i] = member[1] .. "=" .. M.show(member[2], value[member[1]]) end
  return "{" .. table.concat(texts, ",") .. "}"
end

---Reports whether a plain value is another, or is inside it.
---@return boolean
function M.contains(outer, inner)
  if outer == inner then return true end
  for _, member in pairs(outer) do
    if type(member) == "table" and M.contains(member, inner) then return true end
  end
  return false
end

function M.copy(value)
  if type(value) ~= "table" then return value end
  local copy = {}
  for key, member in pairs(value) do copy[key] = M.copy(member) end
  return copy
end

---Each method is given the function to tell of the items and entries that it changes or moves.
---@type table<string, fun(disturb: fun(item: table?), self: table, ...)>
M.methods = {}

local function items(self) return self.Parts or self.Crates end

function M.methods.Bump(disturb, self)
  self.N = self.N + 1
  if self.Best then return M.methods.Bump(disturb, self.Best) end
  self.At.N = self.At.N + 1
end

function M.methods.Insert(disturb, self, at, item)
  for i = at, #items(self) do disturb(items(self)[i]) end
  table.insert(items(self), at, item)
end

function M.methods.Delete(disturb, self, at)
  for i = at, #items(self) do disturb(items(self)[i]) end
  table.remove(items(self), at)
end

function M.methods.Update(disturb, self, at)
  local item = items(self)[at]
  item.N = item.N + 1
  disturb(item)
end

function M.methods.Sort(disturb, self)
  local before = {}
  for i, item in ipairs(items(self)) do before[i] = item end
  table.sort(items(self), function(p, q) return q.ID < p.ID end)
  for i, item in ipairs(before) do
    if items(self)[i] ~= item then disturb(item) end
  end
end

function M.methods.Put(disturb, self, key, crate)
  disturb(self.Named[key])
  self.Named[key] = crate
end

M.methods.Drop = M.methods.Put

return M
