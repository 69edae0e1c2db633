-- Nests at random all that catches errors, switches threads or calls Go, so that
-- a deadline or a lack of memory may strike anywhere.

local engine, go, seed = ...
math.randomseed(seed)

local random, kept = math.random, {}

---@type (fun(depth: integer): ...)[]
local deeds

---@param depth integer
local function any(depth)
  if depth > 12 then return depth end
  return deeds[random(#deeds)](depth + 1)
end

deeds = {
  function(depth) return pcall(any, depth) end,
  function(depth) return pcall(coroutine.yield, depth) end,
  function(depth) any(depth) any(depth) return any(depth) end,
  function(depth) return engine.guard(kept, "key", any, depth) end,
  function(depth) return go(function() return any(depth) end, { 1, { depth }, "s" .. depth }) end,
  function(depth) return setmetatable({}, { __index = function() return any(depth) end }).key end,
  function() return load("return {" .. ("1,"):rep(random(100)) .. "}")() end,
  function() engine.enter { _G, { __index = string } } return getmetatable("") end,
  function(depth)
    return xpcall(function() any(depth) error({}) end, function() any(depth) return debug.traceback() end)
  end,
  function(depth)
    return coroutine.wrap(function(...) any(depth) coroutine.yield(...) any(depth) end)(1, 2, 3)
  end,
  function(depth)
    local thread = coroutine.create(any)
    kept[random(50)] = thread
    return coroutine.resume(thread, depth)
  end,
  function(depth)
    local thread = kept[random(50)]
    if type(thread) == "thread" then return coroutine.resume(thread, depth), debug.traceback(thread) end
  end,
  function(depth)
    return ("abc"):rep(random(300)):gsub("b", function() return random(100) == 1 and any(depth) and "xx" end)
  end,
  function()
    local items = {}
    for i = 1, random(500) do items[i] = { i, tostring(i):sub(2) .. i } end
    kept[random(50)] = items
  end,
  function()
    local numbers = {}
    for i = 1, 300 do numbers[i] = random(1000) end
    table.sort(numbers)
    return table.concat(numbers, ",")
  end,
  function(depth)
    local function descend(n)
      if n == 0 then return any(depth) end
      return n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, (descend(n - 1))
    end
    return (descend(random(200)))
  end,
}

for _ = 1, 60 do pcall(any, 0) end
