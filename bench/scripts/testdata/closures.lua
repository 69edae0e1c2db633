-- Closures that are made, passed and called: lazy sequences and counters.
local function range(last)
  local i = 0
  return function()
    i = i + 1
    if i <= last then return i end
  end
end

local function map(source, f)
  return function()
    local item = source()
    return item and f(item)
  end
end

local function filter(source, wanted)
  return function()
    for item in source do
      if wanted(item) then return item end
    end
  end
end

local function adder(n) return function(x) return x + n end end
local function compose(f, g) return function(x) return f(g(x)) end end

local total = 0
for _ = 1, ... do
  for step = 1, 400 do
    local odd = filter(range(30), function(x) return (x + step) % 2 == 1 end)
    for item in map(odd, function(x) return compose(adder(x), adder(step))(1) end) do total = total + item end
  end
end
return total
