local length, name = 0, "item"
for i = 1, 5000 do
  length = length + #(name .. "-" .. i) + #(name .. name)
end
return length
