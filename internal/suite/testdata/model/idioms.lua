-- What scripts do to a whole list or map, as source text. In each, t is the
-- container and PLACE is where it was read from. key(x) orders items, no two alike.
return {
  reorder = {
    [[table.sort(t, function(p, q) return key(p) < key(q) end)]],
    [[for i = 1, math.floor(#t / 2) do t[i], t[#t + 1 - i] = t[#t + 1 - i], t[i] end]],
    [[for i = 2, #t do
        local x, j = t[i], i - 1
        while j >= 1 and key(t[j]) < key(x) do t[j + 1] = t[j] j = j - 1 end
        t[j + 1] = x
      end]],
    [[for _ = 1, #t do for i = 2, #t do
        if key(t[i]) < key(t[i - 1]) then local x = t[i] t[i] = t[i - 1] t[i - 1] = x end
      end end]],
    [[if #t > 0 then local x = t[1] for i = 2, #t do t[i - 1] = t[i] end t[#t] = x end]],
    [[local all = { unpack(t) } for i, x in ipairs(all) do t[#all + 1 - i] = x end]],
    [[local all = {} for i, x in pairs(t) do all[#t + 1 - i] = x end PLACE = array(all)]],
    [[if #t > 1 and table.move then local x = t[#t] table.move(t, 1, #t - 1, 2) t[1] = x end]],
  },
  resize = {
    [[PLACE = array {} for _, x in ipairs(t) do if key(x) % 3 > 0 then PLACE[#PLACE + 1] = x end end]],
    [[local kept = array {} for _, x in ipairs(t) do if key(x) % 3 > 0 then kept[#kept + 1] = x end end PLACE = kept]],
    [[for i = #t, 1, -1 do if key(t[i]) % 3 == 0 then table.remove(t, i) end end]],
    [[local n, j = #t, 0
      for i = 1, n do if key(t[i]) % 3 > 0 then j = j + 1 t[j] = t[i] end end
      for i = j + 1, n do t[i] = nil end]],
    [[local n, j = #t, 1
      for i = 1, n do
        if key(t[i]) % 3 == 0 then t[i] = nil else
          if i ~= j then t[j] = t[i] t[i] = nil end
          j = j + 1
        end
      end]],
    [[if #t > 0 then h[1] = t[1] for i = 1, #t - 1 do t[i] = t[i + 1] end t[#t] = nil end]],
    [[if #t > 0 then h[1] = t[1] t[1] = t[#t] t[#t] = nil end]],
    [[if #t > 0 then table.insert(t, table.remove(t, 1)) end]],
    [[if #t > 0 then table.insert(t, 1, table.remove(t)) end]],
    [[local all = {} for i, x in ipairs(t) do all[i] = x end
      for i in pairs(t) do t[i] = nil end
      for i = 2, #all do t[i - 1] = all[i] end]],
    [[local all = {} while #t > 0 do all[#all + 1] = table.remove(t) end for _, x in ipairs(all) do table.insert(t, x) end]],
  },
  map = {
    [[for k, x in pairs(t) do if key(x) % 2 == 0 then t[k] = nil end end]],
    [[for k, x in next, t do if key(x) % 2 == 1 then t[k] = nil end end]],
    [[t.k1, t.k2, t.k3 = t.k2, t.k3, t.k1]],
    [[PLACE = {} for k, x in pairs(t) do if key(x) % 3 > 0 then PLACE[k] = x end end]],
    [[PLACE = { k1 = t.k3, k3 = t.k1 }]],
    [[local n = 0 for _ in pairs(t) do n = n + 1 end return n, next(t) == nil]],
  },
}
