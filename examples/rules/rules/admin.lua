---@type { method: string, path: string, headers: table<string, string[]> }
local req = req

local roles = req.headers["X-Role"] or {}
if roles[1] ~= "admin" then
  return { status = 403, body = "admins only" }
end
return { status = 200, body = req.method .. " " .. req.path }
