local names = { "a", "b", "c", "d" }
local t, key = {}, 1
for i = 1, 10000 do
  key = (key * 75 + 74) % 4099
  t[key], t[-key], t[names[i % 4 + 1]] = i, i, i
end
return t[key]
