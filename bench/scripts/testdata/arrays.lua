-- Arrays: a sieve, a product of matrices and an edit distance.
local function primes(limit)
  local composite, count = {}, 0
  for i = 1, limit do composite[i] = false end
  for i = 2, limit do
    if not composite[i] then
      count = count + 1
      for multiple = i + i, limit, i do composite[multiple] = true end
    end
  end
  return count
end

local function squared(n)
  local m, product = {}, {}
  for i = 1, n do
    m[i] = {}
    for j = 1, n do m[i][j] = (i * j) % 7 end
  end
  for i = 1, n do
    local row, result = m[i], {}
    for j = 1, n do
      local sum = 0
      for k = 1, n do sum = sum + row[k] * m[k][j] end
      result[j] = sum
    end
    product[i] = result
  end
  return product[n][n]
end

local function distance(n)
  local above = {}
  for j = 0, n do above[j] = j end
  for i = 1, n do
    local row = { [0] = i }
    for j = 1, n do
      local best = above[j - 1] + (i % 5 == j % 7 and 0 or 1)
      if above[j] + 1 < best then best = above[j] + 1 end
      if row[j - 1] + 1 < best then best = row[j - 1] + 1 end
      row[j] = best
    end
    above = row
  end
  return above[n]
end

local total = 0
for _ = 1, ... do total = total + primes(30000) + squared(40) + distance(150) end
return total
