-- A binary heap, which gives out the item of least cost first.

---@class Heap
---@field [integer] { item: any, cost: number }
local Heap = {}
Heap.__index = Heap

---@return Heap
function Heap.new() return setmetatable({}, Heap) end

---@param item any
---@param cost number
function Heap:push(item, cost)
  local i = #self + 1
  while i > 1 do
    local parent = math.floor(i / 2)
    if self[parent].cost <= cost then break end
    self[i], i = self[parent], parent
  end
  self[i] = { item = item, cost = cost }
end

---The heap must not be empty.
---@return any item
function Heap:pop()
  local first, last = self[1], table.remove(self)
  local i, size = 1, #self
  while 2 * i <= size do
    local child = 2 * i
    if child < size and self[child + 1].cost < self[child].cost then child = child + 1 end
    if last.cost <= self[child].cost then break end
    self[i], i = self[child], child
  end
  if size > 0 then self[i] = last end
  return first.item
end

return Heap
