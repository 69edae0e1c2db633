local Counter = {}
Counter.__index = Counter
function Counter:add(n) self.total = self.total + n end

local function sum(...) return select("#", ...) + math.max(...) end

local counter = setmetatable({ total = 0 }, Counter)
for i = 1, 5000 do
  counter:add(sum(i, 2))
end
return counter.total
