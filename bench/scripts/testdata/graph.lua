-- Tables as maps and sets, with keys that are strings, tables and sparse numbers.
local function build(size)
  local byName, nodes = {}, {}
  for i = 1, size do
    nodes[i] = { name = "node" .. i, id = 1e9 + i * 7919, edges = {} }
    byName[nodes[i].name] = nodes[i]
  end
  for i, node in ipairs(nodes) do
    for k = 1, 4 do node.edges["node" .. (i * k * 31 + k) % size + 1] = k end
  end
  return byName
end

local function search(byName, start)
  local depth, byID, queue, head, tail = { [start] = 0 }, {}, { start }, 1, 1
  while head <= tail do
    local node = queue[head]
    queue[head] = nil
    head = head + 1
    byID[node.id] = depth[node]
    for name in pairs(node.edges) do
      local other = byName[name]
      if not depth[other] then
        tail = tail + 1
        depth[other], queue[tail] = depth[node] + 1, other
      end
    end
  end
  local sum = 0
  for _, d in pairs(byID) do sum = sum + d end
  return sum
end

local total = 0
for _ = 1, ... do
  local byName = build(1000)
  for i = 1, 5 do total = total + search(byName, byName["node" .. i]) end
end
return total
