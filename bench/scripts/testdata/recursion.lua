-- Plain calls: Fibonacci, Takeuchi and the towers of Hanoi.
local function fib(n)
  if n < 2 then return n end
  return fib(n - 1) + fib(n - 2)
end

local function tak(x, y, z)
  if y >= x then return z end
  return tak(tak(x - 1, y, z), tak(y - 1, z, x), tak(z - 1, x, y))
end

local function hanoi(discs, from, to, spare)
  if discs == 0 then return 0 end
  return hanoi(discs - 1, from, spare, to) + 1 + hanoi(discs - 1, spare, to, from)
end

local total = 0
for _ = 1, ... do
  total = total + fib(22) + tak(18, 12, 6) + hanoi(14, "a", "b", "c")
end
return total
