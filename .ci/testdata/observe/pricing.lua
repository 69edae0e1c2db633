local M = {}

local function reserve(name)
  Go.shop.Reserve(name)
end

function M.discount(name)
  reserve(name)
end

return M
