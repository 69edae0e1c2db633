local terrain = require "terrain"

local tests = {}

function tests.a_route_goes_round_rough_ground(t)
  local land = terrain.new("cellar")
  land:at(2, 1).effort, land:at(1, 2).effort, land:at(2, 2).effort = 9, 1, 2
  local steps, effort = land:route(1, 1, 2, 2)
  t:equal(steps, { { x = 1, y = 2, effort = 1 }, { x = 2, y = 2, effort = 2 } })
  t:equal(effort, 3)
end

function tests.staying_takes_no_effort(t)
  t:equal({ terrain.new("cellar"):route(5, 5, 5, 5) }, { {}, 0 })
end

return tests
