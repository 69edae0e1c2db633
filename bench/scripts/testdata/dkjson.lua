-- Debian's dkjson encodes and decodes a list of orders.
local json = require "dkjson"

local orders = {}
for i = 1, 60 do
  orders[i] = {
    id = i, customer = 'Customer "' .. i .. '"', paid = i % 2 == 0, total = i * 1.25,
    lines = { { sku = "A-" .. i, count = 2 }, { sku = "B-" .. i, count = 1, notes = { "gift", "fragile" } } },
  }
end

local total = 0
for _ = 1, ... do
  local text = json.encode(orders)
  total = total + #text + json.decode(text)[60].total
end
return total
