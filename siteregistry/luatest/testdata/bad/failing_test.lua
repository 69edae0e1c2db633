local basket = require "basket"
local tests = {}

function tests.scalars(t)
  t:equal(0.1 + 0.2, 0.3, "the sum")
end

function tests.tables(t)
  t:log("about to compare", { 1, k = "v" })
  t:equal({ items = { { qty = 3 }, "extra" }, ["odd key"] = true }, { items = { { qty = 4 } }, owner = { name = "ada" } })
end

function tests.long_strings(t)
  t:equal(("x"):rep(300) .. "a", ("x"):rep(300) .. "b")
end

function tests.many_differences(t)
  local got = {}
  for i = 1, 1000 do got[i] = i end
  t:equal(got, {})
end

function tests.error_in_a_script()
  basket.add(-1)
end

function tests.plain_assert()
  assert(false)
end

function tests.no_error(t)
  t:raises(function() end)
end

function tests.another_error(t)
  t:raises(function() error("this", 0) end, "that")
end

function tests.failure_inside_raises(t)
  t:raises(function() t:equal(1, 2) end)
end

function tests.dot(t)
  t.equal(1, 1)
end

function tests.misspelt(t)
  t:equals(1, 1)
end

function tests.endless()
  while true do end
end

function tests.skipped(t)
  t:skip("not today")
end

function tests.passing() end

return tests
