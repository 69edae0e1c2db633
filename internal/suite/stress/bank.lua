local ledger = require("luaweave").keep("ledger", { debits = 0, credits = 0 })
local stress = Go.stress

local M = {}

---An update is lost if anything comes between its reading and its writing.
---@param cents integer
local function book(cents)
  local debits, credits = ledger.debits, ledger.credits
  ledger.debits = debits + cents
  for _ = 1, 100 do end
  ledger.credits = credits + cents
end

---Each gives the amount to book.
---@type (fun(cents: integer): integer)[]
local routes = {
  stress.Net,
  function(cents)
    stress.Pause(cents)
    return stress.Net(cents)
  end,
  function(cents)
    return coroutine.wrap(function()
      assert(pcall(stress.Pause, cents))
      return stress.Net(cents)
    end)()
  end,
  function(cents)
    local net
    stress.Together(function() stress.Pause(cents) end, function() net = stress.Net(cents) end)
    return net or error("context: the callback did not run")
  end,
}

---@param cents integer
---@param route integer
function M.deposit(cents, route)
  if not routes[route] then return stress.Forward(cents) end
  book(routes[route](cents))
end

---@return integer, integer
function M.totals() return ledger.debits, ledger.credits end

return M
