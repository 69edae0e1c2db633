-- What outlasts a reload, and what is told of one.

---@type Primitives, Host
local engine, host = ...

---@class Kept
---@field table table
---@field number integer of the last version that made or upgraded it
---@field trial Version? the version that made it, until one that is live has it

---@class Version
---@field keeps table<string, table>?
---@field upgrades function[]? that wait for it to go live
---@field unloads function[]?

---@type table<string, Kept>
local kept = {}

local M = {}

---@param world World
---@param name string the function's
---@return Version
local function version_of(world, name)
  if world ~= world.version.main then host.complain("luaweave." .. name .. ": a run has fresh globals, and no state that lasts") end
  return world.version
end

---@param name string the function's
---@param position integer
local function check(name, position, value, want)
  if type(value) ~= want then
    host.complain(string.format("luaweave.%s: argument %d: got %s, want %s", name, position, type(value), want))
  end
end

---@param version Version
---@param entry Kept
---@param upgrade fun(t: table)?
local function take_over(version, entry, upgrade)
  entry.trial = nil
  if upgrade and entry.number < version.number then
    upgrade(entry.table)
    entry.number = version.number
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
  local stage, entry = host.begin_state(true, version.number), kept[name]
  if not entry or stage == "pending" and entry.trial and entry.trial ~= version then
    entry = { table = t, number = version.number, trial = stage == "pending" and version or nil }
    kept[name] = entry
  end
  if stage == "pending" then
    version.upgrades = version.upgrades or {}
    table.insert(version.upgrades, function() take_over(version, entry, upgrade) end)
  elseif stage == "live" then
    take_over(version, entry, upgrade)
  end
  return entry.table
end

---@param world World
---@param f function
function M.on_unload(world, f)
  local version = version_of(world, "on_unload")
  check("on_unload", 1, f, "function")
  if host.begin_state(false, version.number) == "over" then return f() end
  version.unloads = version.unloads or {}
  table.insert(version.unloads, f)
end

---@param version Version
---@param handlers function[]?
---@return function?
local function pop(version, handlers)
  if not handlers or not handlers[1] then return nil end
  engine.enter(version.main)
  return table.remove(handlers, 1)
end

---Returns the next upgrade of a version that has been accepted.
---@param version Version
function M.upgrade_next(version) return pop(version, version.upgrades) end

---Returns the next handler of a version that is over.
---@param version Version
function M.unload_next(version)
  for name, entry in next, kept do
    if entry.trial == version then kept[name] = nil end
  end
  version.upgrades = nil
  return pop(version, version.unloads)
end

return M
