local M = {}

---@param order { cents: integer }
---@return { cents: integer }
function M.discount(order)
  return { cents = order.cents - 100 }
end

return M
