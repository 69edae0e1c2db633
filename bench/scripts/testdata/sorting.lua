-- A binary heap in Lua, and table.sort with and without an order function.
local seed = 7
local function random()
  seed = (seed * 1103 + 12345) % 65536
  return seed
end

local function push(heap, item)
  local i = #heap + 1
  while i > 1 and heap[math.floor(i / 2)] > item do
    heap[i] = heap[math.floor(i / 2)]
    i = math.floor(i / 2)
  end
  heap[i] = item
end

local function pop(heap)
  local top, item, i = heap[1], table.remove(heap), 1
  local size = #heap
  while 2 * i <= size do
    local child = 2 * i
    if child < size and heap[child + 1] < heap[child] then child = child + 1 end
    if heap[child] >= item then break end
    heap[i] = heap[child]
    i = child
  end
  if size > 0 then heap[i] = item end
  return top
end

local total = 0
for _ = 1, ... do
  local heap, numbers, records = {}, {}, {}
  for i = 1, 2000 do
    push(heap, random())
    numbers[i], records[i] = random(), { score = random() }
  end
  for i = 1, 2000 do total = total + pop(heap) % i end
  table.sort(numbers)
  table.sort(records, function(a, b) return a.score > b.score end)
  total = total + numbers[1000] + records[1000].score
end
return total
