-- Makes 10,000 coroutines in each round, and runs each to its end.
local function body(a) return a + coroutine.yield(a) end

local total = 0
for i = 1, 10000 * ... do
  local thread = coroutine.create(body)
  local _, first = coroutine.resume(thread, i)
  local _, second = coroutine.resume(thread, 1)
  total = total + second - first
end
return total
