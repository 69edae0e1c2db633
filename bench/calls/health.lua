---@type { status: { conditions: { type: string, status: string, message: string }[] } }
local obj = obj

for _, condition in ipairs(obj.status.conditions) do
  if condition.status ~= "True" then
    return string.format("%s: %s", condition.type, condition.message)
  end
end
return "Healthy"
