-- A room of the model test. It does what its plans say.
local luaweave, stress = require "luaweave", Go.stress
local world, keeps = _G.world, _G.keeps

local purse = { gold = 0, id = world:Number() }
if keeps then purse = luaweave.keep("purse", purse) end

local load, unloaded = world:Number(), false
luaweave.on_unload(function()
  unloaded = true
  world:Unloaded(load)
  world:Save(purse.id, purse.gold)
end)
assert(world:Loads(load), "the database is down")

local M = {}

local account = {}
function account:follow(plan) return M.follow(plan) end

function M.account() return account end

---An update is lost if a stranger comes between its reading and its writing.
function M.follow(plan)
  for i = 1, plan:Len() do
    local step = plan:Step(i)
    if step:Parks() then
      pcall(stress.Park, step)
    else
      local before, own = purse.gold, step:Booked(purse.id)
      pcall(stress.Work, step, M.follow, account, { run = account.follow })
      purse.gold = before + step:Book(purse.id) - own
      if unloaded and not keeps then world:Save(purse.id, purse.gold) end
    end
  end
end

return M
