-- Tables that a call has stored in Go's objects, or read from their marshalers. Go
-- has copies of them, so a later change to one would be lost.

---@type Primitives
local engine = ...

---@class Stored
---@field entries table as they were when it was last stored
---@field complaint string a format, for the place
---@field place string

---@class Stores What one call has stored.
---@field stored table<table, Stored>
---@field pinned table[] those that must not be collected unchecked: the latest, and those that have changed
---@field room integer about how many more bytes may be pinned before the unchanged ones are let go

local ROOM = 256 * 1024

---@type table<integer, Stores> by the ID of the call
local calls = {}

---@param t table
---@param about Stored
---@return boolean
local function has_changed(t, about)
  local entries = about.entries
  for key, value in next, t do
    local was = entries[key]
    if not rawequal(value, was) and not (type(value) == "number" and value ~= value and was ~= was) then return true end
  end
  for key in next, entries do
    if rawget(t, key) == nil then return true end
  end
  return false
end

---@param own Stores
local function unpin(own)
  local changed, seen = {}, {}
  for _, t in ipairs(own.pinned) do
    if not seen[t] and has_changed(t, own.stored[t]) then changed[#changed + 1], seen[t] = t, true end
  end
  own.pinned, own.room = changed, ROOM + 256 * #changed
end

---@param call integer
---@param t table
---@param complaint string
---@param place string
local function remember(call, t, complaint, place)
  local own = calls[call] or { stored = setmetatable({}, { __mode = "k" }), pinned = {}, room = ROOM }
  calls[call] = own
  if own.room < 0 then unpin(own) end
  own.room = own.room - 256
  for _, value in next, t do own.room = own.room - 32 - (type(value) == "string" and #value or 0) end
  own.stored[t], own.pinned[#own.pinned + 1] = { entries = engine.copy(t), complaint = complaint, place = place }, t
end

local M = {}

---@param call integer
---@param value any
---@param complaint string
---@param place string
---@param deep boolean whether Go has copies of all the tables in it too
---@return table? value
function M.watch(call, value, complaint, place, deep)
  if type(value) ~= "table" then return nil end
  if not deep then return remember(call, value, complaint, place) end
  local queue, seen = { value }, { [value] = true }
  while queue[1] do
    local t = table.remove(queue)
    remember(call, t, complaint, place)
    for _, member in next, t do
      if type(member) == "table" and not seen[member] then queue[#queue + 1], seen[member] = member, true end
    end
  end
  return value
end

---Forgets a call's tables, and returns the complaint about one that has changed.
---@param call integer
---@return string?
function M.check(call)
  local own, least = calls[call], nil
  calls[call] = nil
  for t, about in next, own and own.stored or {} do
    if (not least or about.place < least.place) and has_changed(t, about) then least = about end
  end
  return least and string.format(least.complaint, least.place)
end

return M
