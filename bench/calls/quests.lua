local calls = Go.calls

local M = {}

---@param wait fun(): boolean whether to go on
function M.quest(wait)
  repeat
    local more = calls.Wait(wait)
    for i = 1, 10 do calls.Plus(i, 1) end
  until not more
end

---@param stall number
function M.report(stall) calls.Query(stall) end

return M
