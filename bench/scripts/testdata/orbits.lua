-- Float fields: bodies that attract each other.
local sqrt = math.sqrt

local bodies = {}
for i = 1, 6 do
  bodies[i] = { x = i * 1.5, y = i % 3 - 1, z = i % 2 * 0.25, vx = 0, vy = 1 / i, vz = 0.01 * i, mass = 7 - i }
end

local function advance(dt)
  for i = 1, #bodies do
    local a = bodies[i]
    for j = i + 1, #bodies do
      local b = bodies[j]
      local dx, dy, dz = a.x - b.x, a.y - b.y, a.z - b.z
      local squared = dx * dx + dy * dy + dz * dz + 0.5
      local pull = dt / (squared * sqrt(squared))
      a.vx = a.vx - dx * b.mass * pull
      a.vy = a.vy - dy * b.mass * pull
      a.vz = a.vz - dz * b.mass * pull
      b.vx = b.vx + dx * a.mass * pull
      b.vy = b.vy + dy * a.mass * pull
      b.vz = b.vz + dz * a.mass * pull
    end
  end
  for _, body in ipairs(bodies) do
    body.x = body.x + dt * body.vx
    body.y = body.y + dt * body.vy
    body.z = body.z + dt * body.vz
  end
end

for _ = 1, 1000 * ... do advance(0.001) end
return math.floor(bodies[1].x * 1e6)
