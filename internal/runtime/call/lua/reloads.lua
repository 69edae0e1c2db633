-- luaweave.keep and luaweave.on_unload, whose state Go has.

---@type Primitives, Host
local _, host = ...

local M = {}

---@param world World
---@param name string the function's
---@return integer
local function version_of(world, name)
  if world ~= world.version.main then host.complain("luaweave." .. name .. ": a run has fresh globals, and no state that lasts") end
  return world.version.id
end

---@param name string the function's
---@param position integer
local function check(name, position, value, want)
  if type(value) ~= want then
    host.complain(string.format("luaweave.%s: argument %d: got %s, want %s", name, position, type(value), want))
  end
end

---@param world World
---@param name string
---@param t table
---@param upgrade fun(t: table)?
---@return table
function M.keep(world, name, t, upgrade)
  local version = version_of(world, "keep")
  check("keep", 1, name, "string")
  check("keep", 2, t, "table")
  if upgrade ~= nil then check("keep", 3, upgrade, "function") end
  local found = host.kept(name)
  t = found or t
  host.keep(version, name, t, found ~= nil, upgrade and function() upgrade(t) end)
  return t
end

---@param world World
---@param f function
function M.on_unload(world, f)
  local version = version_of(world, "on_unload")
  check("on_unload", 1, f, "function")
  if not host.on_unload(version, f) then return f() end
end

return M
