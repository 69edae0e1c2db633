-- Loops over Go's iterators. A for loop calls the iterator object itself, and says
-- nothing when it is left, so Go asks now and then which loops are still under way.

---@type Primitives, Host
local engine, host = ...

---@class Loop
---@field sequence userdata
---@field depth integer counts it and the loops over the same sequence around it
---@field pull userdata

---@type table<thread, Loop[]> innermost last
local loops = setmetatable({}, { __mode = "k" })

---@type table<integer, thread> by the number of a pull
local threads = setmetatable({}, { __mode = "v" })

local M = {}

---Stops the loops of a thread that it has left.
---@param thread thread
---@param starting userdata? the sequence of a loop that has only just begun
local function stop_left(thread, starting)
  local list = loops[thread] or {}
  for i = #list, 1, -1 do
    local loop = list[i]
    if engine.looping(loop.sequence, thread) - (rawequal(loop.sequence, starting) and 1 or 0) < loop.depth then
      table.remove(list, i)
      threads[loop.number] = nil
      host.stop(loop.pull)
    end
  end
end

---@param ... integer the numbers of pulls
function M.sweep(...)
  for i = 1, select("#", ...) do
    local thread = threads[select(i, ...)]
    if thread then stop_left(thread) end
  end
end

---@param sequence userdata
---@param yield function? that is to get each element, until it returns false or nil
function M.call(sequence, ...)
  local yield, control = ...
  if type(yield) == "function" then
    for a, b in sequence do
      if not yield(a, b) then break end
    end
    return
  end

  local depth, thread = engine.looping(sequence)
  if depth == 0 then return host.step((host.pull(sequence, true))) end
  local list = loops[thread] or {}
  loops[thread] = list
  if control == nil and select("#", ...) == 2 then
    stop_left(thread, sequence)
    local pull, number = host.pull(sequence)
    list[#list + 1], threads[number] = { sequence = sequence, depth = depth, pull = pull, number = number }, thread
  end
  for i = #list, 1, -1 do
    if list[i].depth == depth and rawequal(list[i].sequence, sequence) then return host.step(list[i].pull) end
  end
end

return M
