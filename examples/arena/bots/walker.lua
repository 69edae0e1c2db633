local Walker = { watching = false }

---@return string
function Walker:name() return "walker" end

---Walks right and grabs blindly, since pcall catches the Go error.
---@param me main.Player
---@param world main.World
function Walker:turn(me, world)
  if not self.watching then
    self.watching = true
    world:OnTake(function(cell) print("a coin left cell " .. cell) end)
  end
  me.at = me.at + 1
  pcall(world.Take, world, me)
end

return Walker
