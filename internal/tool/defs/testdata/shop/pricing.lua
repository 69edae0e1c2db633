local luaweave = require "luaweave"

local M = {}

---@type shop.Discount
function M.discount(order)
  if order.id == luaweave.int64("9007199254740993") then return nil, "blocked since " .. order["placed-at"] end
  local cart = Go.shop.Cart { Owner = Go.strings.ToUpper(Go.shop.Currency) }
  for _, item in ipairs(order.items) do cart:Add(item) end
  cart:Add { sku = "gift" }
  if order.private then return { cents = order.Size.W > 1 and 1 or 0, note = cart.Owner } end
  return { cents = order.cents + Go.shop.Tax(cart:Count()) }
end

---@type shop.Each
M.each = function(_, page, visit, last, ...)
  for _, item in ipairs(luaweave.array(page.Items)) do
    if visit(item) then coroutine.yield(item.qty + last + select("#", ...)) end
  end
end

---@type shop.NewPlugin
function M.plugin()
  ---@type shop.Plugin
  return {
    onCheckout = function(_, cart)
      if cart:Count() == 0 then return "the cart is empty" end
    end,
  }
end

function M.ship()
  local at = Go.shop.Vec(1, 2) + Go.shop.Vec { X = 3 }
  for cart in Go.shop.Carts() do
    local tracking, why = Go.shop.Ship(at.X > cart:Count() and "Large" or Go.shop.Size.Small, "90s")
    if not tracking then return nil, why end
  end
  return require("luaweave.json").encode(luaweave.keep("shipped", { at = at }))
end

return M
