local M = {}

---@param p { Pos: { X: integer } }
---@param steps integer
---@return integer
function M.walk(p, steps)
  p.Pos.X = 0
  for _ = 1, steps do p.Pos.X = p.Pos.X + 1 end
  return p.Pos.X
end

---@param f fun(n: integer): integer
---@return integer
function M.apply(f) return f(1) end

---@param n integer
---@return fun(): integer
function M.constant(n) return function() return n end end

---@param counts table<string, integer>
---@return table<string, integer>
function M.same(counts) return counts end

return M
