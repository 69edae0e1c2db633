-- Operators on small objects, each of which makes another: rays that meet spheres.
local Vector = {}
Vector.__index = Vector

local function vector(x, y, z) return setmetatable({ x = x, y = y, z = z }, Vector) end
function Vector.__add(a, b) return vector(a.x + b.x, a.y + b.y, a.z + b.z) end
function Vector.__sub(a, b) return vector(a.x - b.x, a.y - b.y, a.z - b.z) end
function Vector.__mul(a, k) return vector(a.x * k, a.y * k, a.z * k) end
function Vector:dot(b) return self.x * b.x + self.y * b.y + self.z * b.z end
function Vector:unit() return self * (1 / math.sqrt(self:dot(self))) end

local spheres = {}
for i = 1, 5 do spheres[i] = { centre = vector(i - 3, i % 2, 5 + i), radius = 0.9 } end
local eye, light = vector(0, 0, 0), vector(1, 1, -1):unit()

local function shade(direction)
  local nearest, distance = nil, 1e9
  for _, sphere in ipairs(spheres) do
    local offset = sphere.centre - eye
    local along = offset:dot(direction)
    local inside = sphere.radius * sphere.radius - offset:dot(offset) + along * along
    if inside > 0 and along - math.sqrt(inside) < distance then
      nearest = sphere
      distance = along - math.sqrt(inside)
    end
  end
  if not nearest then return 0 end
  return math.max(0, (eye + direction * distance - nearest.centre):unit():dot(light))
end

local brightness = 0
for _ = 1, ... do
  for row = -20, 20 do
    for column = -20, 20 do brightness = brightness + shade(vector(column / 50, row / 50, 1):unit()) end
  end
end
return math.floor(brightness)
