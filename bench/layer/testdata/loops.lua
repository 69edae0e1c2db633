local t, total = {}, 0
for i = 1, 5000 do t[i] = i end
for i = 1, #t do t[i] = t[i] + 1 end
for _, v in ipairs(t) do total = total + v end
for _, v in pairs(t) do total = total + v end
return total
