local total = 0
for i = 1, 500 do
  local p = { x = i, y = 2, z = 3 }
  for _ = 1, 10 do
    p.x = p.x + p.y
    p.z = p.x - p.z
  end
  total = total + p.z
end
return total
