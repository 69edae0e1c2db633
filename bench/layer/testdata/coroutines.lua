local total = 0
for _ = 1, 20 do
  local numbers = coroutine.wrap(function()
    for i = 1, 250 do coroutine.yield(i) end
    return nil
  end)
  for n in numbers do total = total + n end
end
return total
