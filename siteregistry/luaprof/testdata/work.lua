local M = {}

local function heavy(n)
  n = (n * 31 + 7) % 1009 n = (n * 31 + 7) % 1009 n = (n * 31 + 7) % 1009 n = (n * 31 + 7) % 1009
  n = (n * 31 + 7) % 1009 n = (n * 31 + 7) % 1009 n = (n * 31 + 7) % 1009 n = (n * 31 + 7) % 1009
  n = (n * 31 + 7) % 1009 n = (n * 31 + 7) % 1009 n = (n * 31 + 7) % 1009 n = (n * 31 + 7) % 1009
  return n
end

local function light(n)
  return n + 1
end

function M.compute(times)
  local n = 0
  for _ = 1, times do
    n = light(heavy(n))
  end
  return n
end

function M.forever(begun)
  begun()
  coroutine.wrap(function()
    while true do M.compute(1000) end
  end)()
end

function M.export(times)
  for _ = 1, times do
    Go.shop.Tax(times)
  end
end

local function search(text)
  local found = text:find("%d")
  return found
end

function M.builtin()
  search(M.text)
  M.compute(10)
end

M.text = ("x"):rep(100000)

function M.wait(f)
  f(M.compute)
  M.compute(1)
end

return M
