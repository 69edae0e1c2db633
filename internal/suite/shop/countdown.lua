local M = {}

---@param n integer
---@return integer
function M.step(n)
  if n == 0 then return 0 end
  return 1 + Go.shop.Countdown(n - 1)
end

return M
