-- Counts words. Its hook and its command are global functions, which get no self.

---@type table<string, integer> by the buffer's name
local at_open = {}

---@param buffer main.Buffer
---@return integer
local function words(buffer) return select(2, table.concat(buffer.lines, " "):gsub("%S+", "")) end

---@param buffer main.Buffer
function onOpen(buffer) at_open[buffer.name] = words(buffer) end

---@param buffer main.Buffer
---@return string
function count(buffer)
  local now = words(buffer)
  return ("%d words, of which %d are new"):format(now, now - at_open[buffer.name])
end

require("luaweave").on_unload(function() print("words is unloaded") end)
