-- Tables that a call has stored in Go's objects. Go has copies of them, so a later
-- change to one would be lost.

---@type Primitives
local engine = ...

---@class Stored
---@field entries table as they were when it was last stored
---@field place string

---@type table<table, Stored>
local stored

---Tables that must not be collected unchecked: the latest, and those that have changed.
---@type table[], integer
local pinned, pin_limit

local function forget() stored, pinned, pin_limit = setmetatable({}, { __mode = "k" }), {}, 1000 end
forget()

---@param t table
---@return boolean
local function has_changed(t)
  local entries = stored[t].entries
  for key, value in next, t do
    local was = entries[key]
    if not rawequal(value, was) and not (type(value) == "number" and value ~= value and was ~= was) then return true end
  end
  for key in next, entries do
    if rawget(t, key) == nil then return true end
  end
  return false
end

local function unpin()
  local changed, seen = {}, {}
  for _, t in ipairs(pinned) do
    if not seen[t] and has_changed(t) then changed[#changed + 1], seen[t] = t, true end
  end
  pinned, pin_limit = changed, 2 * #changed + 1000
end

---@param t table
---@param place string
local function remember(t, place)
  if #pinned >= pin_limit then unpin() end
  stored[t], pinned[#pinned + 1] = { entries = engine.copy(t), place = place }, t
end

local M = {}

---@param t table that is being stored
---@param place string
---@param deep boolean whether all the tables in it are being stored too
function M.watch(t, place, deep)
  if not deep then return remember(t, place) end
  local queue, seen = { t }, { [t] = true }
  while queue[1] do
    t = table.remove(queue)
    remember(t, place)
    for _, value in next, t do
      if type(value) == "table" and not seen[value] then queue[#queue + 1], seen[value] = value, true end
    end
  end
end

---Forgets the tables, and returns the place of one that has changed.
---@return string?
function M.check()
  local least
  for t, about in next, stored do
    if (not least or about.place < least) and has_changed(t) then least = about.place end
  end
  forget()
  return least
end

return M
