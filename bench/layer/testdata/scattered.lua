-- The layer's worst case: every key is new, and none continues a sequence.
local t = {}
for i = 1, 10000 do
  t[i * 7919 % 10007] = i
end
return t[7919]
