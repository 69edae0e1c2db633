local Seeker = {}

---@return string
function Seeker:name() return "seeker" end

---Steps towards the last coin, and takes it on arrival.
---@param me main.Player
---@param world main.World
function Seeker:turn(me, world)
  local goal = world.coins[#world.coins]
  if goal == me.at then
    world:Take(me)
  elseif goal then
    me.at = me.at + (goal > me.at and 1 or -1)
  end
end

return Seeker
