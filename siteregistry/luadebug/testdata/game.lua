local M = {}
local rate = 3
level = 7

local function scale(n)
  local scaled = n * rate --@scale
  return scaled --@scaled
end

function M.total(cart, ...) --@header
  local sum, note = 0, "a \"quoted\"\nline"
  for _, item in ipairs(cart.Items) do --@loop
    sum = sum + scale(item.cents) --@add
  end
  local nested = { 10, 20, name = "box", inner = setmetatable({ deep = true }, { __index = error }) } --@after
  return sum, nested, note, ... --@result
end

function M.tail(n)
  if n > 0 then --@branch
    return scale(n) --@tail
  end
end

function M.outer()
  local first = M.tail(1) --@outer
  return first --@back
end

function M.through(each)
  local resumed = coroutine.wrap(function(base)
    each(function(n)
      base = base + n --@callback
    end)
    coroutine.yield(base) --@yield
  end)
  local got = resumed(40) --@resume
  return got --@resumed
end

function M.fail(how)
  local caught = pcall(error, "caught")
  local function broken(divisor)
    local absent
    return divisor + absent.field --@broken
  end
  if how == "coroutine" then
    coroutine.wrap(broken)(2)
  elseif how == "export" then
    Go.shop.Reserve("tea") --@export
  elseif how == "module" then
    pcall(require, "faulty")
  else
    broken(1)
  end
  return caught
end

function M.spin(begun)
  local turns = 0
  begun()
  while not stop do
    turns = turns + 1
  end
  return turns
end

function M.patient(alive)
  local before = 1 --@patient
  return alive() and before
end

function M.forever()
  local n = 0 --@forever
  while true do n = n + 1 end
end

function M.large()
  local list = {}
  for i = 1, 1500 do list[i] = i end
  local list = list
  return list --@large
end

return M
