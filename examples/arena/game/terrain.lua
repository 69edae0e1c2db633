-- A square of rough ground, and the easiest way across it.

local heap = require "heap"

---@class Step
---@field x integer
---@field y integer
---@field effort integer what it takes to step here, from 1 to 9

---@class Terrain
---@field size integer
---@field cells Step[][] by x, then y
local Terrain = { size = 32 }
Terrain.__index = Terrain

---Makes the same ground for the same name, on every engine.
---@param name string
---@return Terrain
function Terrain.new(name)
  local seed = 1
  local function roll(salt)
    seed = (seed * 16807 + salt) % 2147483647
    return seed % 9 + 1
  end
  for i = 1, #name do roll(name:byte(i)) end

  local cells = {}
  for x = 1, Terrain.size do
    cells[x] = {}
    for y = 1, Terrain.size do cells[x][y] = { x = x, y = y, effort = roll(0) } end
  end
  return setmetatable({ cells = cells }, Terrain)
end

---@param x integer
---@param y integer
---@return Step?
function Terrain:at(x, y) return self.cells[x] and self.cells[x][y] end

local directions = { { 1, 0 }, { 0, 1 }, { -1, 0 }, { 0, -1 } }

---Finds the way of least effort, by Dijkstra's search. Most of the game's processor
---time goes here.
---@param from_x integer
---@param from_y integer
---@param to_x integer
---@param to_y integer
---@return Step[] steps
---@return integer effort
function Terrain:route(from_x, from_y, to_x, to_y)
  local start, goal = self.cells[from_x][from_y], self.cells[to_x][to_y]
  local effort, came_from, frontier = { [start] = 0 }, {}, heap.new()
  local here = start
  while here ~= goal do
    for _, direction in ipairs(directions) do
      local there = self:at(here.x + direction[1], here.y + direction[2])
      -- A cell costs the same from every side, so the first way to it is the best.
      if there and not effort[there] then
        effort[there], came_from[there] = effort[here] + there.effort, here
        frontier:push(there, effort[there])
      end
    end
    here = frontier:pop()
  end

  local steps = {}
  while here ~= start do
    table.insert(steps, 1, here)
    here = came_from[here]
  end
  return steps, effort[goal]
end

return Terrain
