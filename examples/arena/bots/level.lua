local M = {}

---Each yield is an element of Go's iter.Seq.
---@param width integer
function M.coins(width)
  for cell = 1, width, 2 do
    coroutine.yield(cell)
  end
end

return M
