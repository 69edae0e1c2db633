---@type luaweave.Patch
return {
  ["shop.Cart.Count"] = function(orig, cart) return orig(cart) + #cart.items end,
}
