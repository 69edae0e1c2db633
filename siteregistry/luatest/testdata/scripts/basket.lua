local M = { count = 0 }

function M.add(cents)
  if cents < 0 then error("a price cannot be negative") end
  M.count = M.count + 1
  return { count = M.count, tax = Go.shop.Tax(cents) }
end

return M
