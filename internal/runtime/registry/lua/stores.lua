-- Tables that a call has stored in Go's objects, or read from their marshalers. Go
-- has copies of them, so a later change to one would be lost.

---@type Primitives
local engine = ...

---@class Stored
---@field entries table as they were when it was last stored
---@field complaint string a format, for the place
---@field place string

---@type table<table, Stored>
local stored

---Tables that must not be collected unchecked: the latest, and those that have changed.
---@type table[]
local pinned

---About how many more bytes may be pinned before the unchanged ones are let go.
---@type integer
local room
local ROOM = 256 * 1024

local function forget() stored, pinned, room = setmetatable({}, { __mode = "k" }), {}, ROOM end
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
  pinned, room = changed, ROOM + 256 * #changed
end

---@param t table
---@param complaint string
---@param place string
local function remember(t, complaint, place)
  if room < 0 then unpin() end
  room = room - 256
  for _, value in next, t do room = room - 32 - (type(value) == "string" and #value or 0) end
  stored[t], pinned[#pinned + 1] = { entries = engine.copy(t), complaint = complaint, place = place }, t
end

local M = {}

---@param value any
---@param complaint string
---@param place string
---@param deep boolean whether Go has copies of all the tables in it too
---@return table? value
function M.watch(value, complaint, place, deep)
  if type(value) ~= "table" then return nil end
  if not deep then return remember(value, complaint, place) end
  local queue, seen = { value }, { [value] = true }
  while queue[1] do
    local t = table.remove(queue)
    remember(t, complaint, place)
    for _, member in next, t do
      if type(member) == "table" and not seen[member] then queue[#queue + 1], seen[member] = member, true end
    end
  end
  return value
end

---Forgets the tables, and returns the complaint about one that has changed.
---@return string?
function M.check()
  local least
  for t, about in next, stored do
    if (not least or about.place < least.place) and has_changed(t) then least = about end
  end
  forget()
  return least and string.format(least.complaint, least.place)
end

return M
