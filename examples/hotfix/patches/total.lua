return {
  ---The Go body counts each line once, so this adds the rest.
  ---@param orig fun(cart: table): integer
  ---@param cart { lines: { Cents: integer, Qty: integer }[] }
  ---@return integer
  ["main.Cart.Total"] = function(orig, cart)
    local total = orig(cart)
    for _, line in ipairs(cart.lines) do
      total = total + line.Cents * (line.Qty - 1)
    end
    return total
  end,
}
