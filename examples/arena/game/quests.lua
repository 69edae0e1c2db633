-- Quests are plain functions. Sleep and the store's Deposit are exported with
-- -async, so the room carries on while a quest waits for either.

local sleep = Go.time.Sleep

---Takes a player to a place by the easiest way. Rough ground is slower.
---@param player Player
---@param land Terrain
---@param x integer
---@param y integer
local function walk(player, land, x, y)
  for _, step in ipairs((land:route(player.x, player.y, x, y))) do
    sleep(step.effort * pace)
    player.x, player.y = step.x, step.y
  end
end

---@param player Player
---@param gold integer
local function reward(player, gold)
  local total = store:Deposit(player.name, gold)
  player:tell("you earn %d gold, and have %d", gold, total)
end

---@type table<string, fun(player: Player, land: Terrain)>
local quests = {}

function quests.well(player, land)
  player:tell("you set out for the well")
  walk(player, land, 3, 3)
  reward(player, 5)
end

function quests.hoard(player, land)
  player:tell("you set out for the dragon's hoard")
  walk(player, land, land.size, land.size)
  player:tell("you wait for the dragon to doze")
  sleep(50 * pace)
  walk(player, land, 1, 1)
  reward(player, 100)
end

return quests
