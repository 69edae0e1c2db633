-- The functions are globals, as hand-written glue looks them up by name.

---@param a integer
---@param b integer
---@return integer
function add(a, b) return a + b end

---@param o { customer: string, items: { sku: string, qty: integer, cents: integer }[] }
---@return { subtotal: integer, discount: integer, total: integer, note: string }
function order(o)
  local subtotal = 0
  for _, item in ipairs(o.items) do
    subtotal = subtotal + item.qty * item.cents
  end
  local discount = subtotal > 10000 and 500 or 0
  return { subtotal = subtotal, discount = discount, total = subtotal - discount, note = o.customer }
end

---@param items table[]
---@return table[]
function echo(items) return items end

---@param n integer
---@return integer
function sum_with(n)
  local sum = 0
  for i = 1, n do sum = Go.calls.Plus(sum, i) end
  return sum
end

---@param n integer
---@return integer
local function fibonacci(n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end
fib = fibonacci
