local a, b = {}, {}
for i = 1, 10000 do
  a[#a + 1] = i
  table.insert(b, i)
end
return #a + #b
