-- Allocation: trees and lists that die young, beside a tree that lives on.
local function tree(depth)
  if depth == 0 then return { size = 1 } end
  local left, right = tree(depth - 1), tree(depth - 1)
  return { left = left, right = right, size = left.size + right.size + 1 }
end

local function leaves(node)
  if not node.left then return 1 end
  return leaves(node.left) + leaves(node.right)
end

local function reversed(list)
  local result
  while list do
    result = { list[1], result }
    list = list[2]
  end
  return result
end

local old, total = tree(14), 0
for _ = 1, ... do
  for _ = 1, 10 do total = total + leaves(tree(9)) end
  local list
  for i = 1, 3000 do list = { i, list } end
  total = total + reversed(reversed(list))[1]
end
return total + old.size
