local basket = require "basket"
local tests = {}

function tests.reaches_scripts_and_exports(t)
  t:equal(basket.add(100), { count = 1, tax = 20 })
  leaked = true
end

function tests.has_no_state_from_another_test(t)
  t:equal(basket.add(0).count, 1)
  t:equal(leaked, nil)
  t:equal(currency, "EUR")
end

function tests.compares_objects_by_their_entries(t)
  local cart = Go.shop.NewCart():Add({ name = "tea", cents = 3 })
  t:equal(cart.Items, { { name = "tea", cents = 3 } })
end

function tests.compares_cycles_and_nan(t)
  local a, b = { 0 / 0 }, { 0 / 0 }
  a.next, b.next = a, b
  t:equal(a, b)
end

function tests.catches_errors(t)
  t:raises(function() basket.add(-1) end, "cannot be negative")
  t:raises(function() Go.shop.Reserve("tea") end, "tea: sold out")
  t:equal(t:raises(function() error { code = 7 } end), { code = 7 })
end

function tests.may_replace_builtins(t)
  pairs, tostring, string.format, table.sort = nil, nil, nil, nil
  t:equal({ a = { 1 } }, { a = { 1 } })
end

return tests
