-- A line on which a statement begins ends with how often that runs, or + for at least once.
local M = {} --> 1
local unset
local none = nil

local function twice(x)
  return 2 * x --> 7
end

local function never(a)
  local b = a + 1 --> 0
  return b --> 0
end

function M.short() return 1 end --> 0
M.other = function() return 2 end --> 1

local function sum(...)
  local total = 0 --> 2
  for _, n in ipairs { ... } do --> 7
    total = total + n --> 5
  end
  return total --> 2
end

local spread = sum(twice(1), --> 1
  twice(2),
  3)

local text = [==[ --> 1
  if this were code then ]] end
]==] .. "end \
  function" .. 'it\'s' --[[ function
end ]]

for i = 1, 3 do --> 4
  if i == 1 then --> 3
    twice(i) --> 1
  elseif i == 2 and --> 2
      spread > 0 then
    twice(i) --> 1
  else
    M.other() --> 1
  end
end

local n = 0 --> 1
while true do
  n = n + 1 --> 3
  if n == 3 then --> 3
    break
  end
end

repeat
  n = n - twice(0.5) --> 3
until n < 1 --> 3

while n < 2 do --> 3
  n = n + 1 --> 2
end

for _ = 1, 3 do n = n + 1e-1 end --> +

local ticks = coroutine.wrap(function() --> 1
  while true do
    coroutine.yield(1) --> 3
  end
end)
ticks() ticks() ticks() --> 1

local handlers = { --> 1
  used = function()
    return sum(1, 2) --> 1
  end,
  unused = function()
    return 0 --> 0
  end,
}
handlers.used() --> 1

local caught = pcall(function() --> 1
  error("stop") --> 1
  n = 0 --> 0
end)

do
  goto past
  n = 0 --> 0
  ::past::
end

local function countdown(from)
  if from == 0 then --> 4
    return --> 1
  end
  return countdown(from - 1) --> 3
end
countdown(3) --> 1

if caught or unset or none or not text then --> 1
  never(1) --> 0
end
