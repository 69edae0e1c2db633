-- A world is a set of globals, libraries and modules. The invoke sites share one,
-- and each run has its own.
--
-- A run must be cheap, so its world gets only the builtins that its scripts name.
-- They cannot tell, unless they name a way to reach a global by a computed name,
-- and then they get them all.

---@class World
---@field [1] table<string, any> the globals
---@field [2] table the metatable of strings
---@field given table<string, true>? builtins that it has been given, even if it has removed them since
---@field libraries table<string, table>? its copies of the libraries
---@field loaded table<string, any>? package.loaded
---@field package table?
---@field modules table<string, Module>? by path
---@field loading table<string, true>? by path
---@field begun table<string, true>? by name: scripts that are loading, or failed to, and had no entry in loaded

---@class Needs The builtins that a script can reach.
---@field names string[]
---@field set table<string, true>
---@field strings boolean whether it can reach the string library or metatable

local string_metatable = getmetatable("")

---@type table<string, table>
local libraries = { luaweave = luaweave }
for name, value in next, builtins do
  if type(value) == "table" and name ~= "_G" and name ~= "package" then libraries[name] = value end
end

---@param world World
---@param name string
---@return table
local function library(world, name)
  local copies = world.libraries or {}
  world.libraries = copies
  copies[name] = copies[name] or copy(libraries[name])
  return copies[name]
end

---The builtins that each world has its own of; modules.lua adds more.
---@type table<string, fun(world: World, name: string): any>
local makers = {
  _G = function(world) return world[1] end,
  Go = function() return setmetatable({}, namespaces) end,
}
for name in next, libraries do
  if name ~= "luaweave" then makers[name] = library end
end

local reflective = {}
for name in gmatch("_G _ENV debug dofile getfenv load loadfile loadstring module package setfenv", "%S+") do
  reflective[name] = true
end

---@param words table<string, true>? those of a script, or nil for every builtin
---@return Needs
local function needs_of(words)
  for name in next, reflective do
    if words and words[name] then words = nil end
  end
  local needs = { names = {}, set = {}, strings = not words or words.string or words.getmetatable or words.require }
  for _, source in next, { builtins, makers } do
    for name in next, source do
      if not needs.set[name] and (not words or words[name]) then
        needs.set[name], needs.names[#needs.names + 1] = true, name
      end
    end
  end
  return needs
end

---@param world World
---@param name string
local function builtin(world, name)
  local make = makers[name]
  if make then return make(world, name) end
  return builtins[name]
end

---@param needs Needs
---@return World
local function new_world(needs)
  local globals, names = {}, needs.names
  local world = { globals, string_metatable }
  if needs.strings then
    world[2] = copy(string_metatable)
    world[2].__index = library(world, "string")
    world.given = needs.set -- only such a world can load another script
  end
  for i = 1, #names do
    globals[names[i]] = builtin(world, names[i])
  end
  return world
end

---Gives a world what one more script needs.
---@param world World
---@param needs Needs
local function provide(world, needs)
  local globals, names, shared = world[1], needs.names, world.given
  for i = 1, #names do
    local name = names[i]
    if not shared[name] then
      if world.given == shared then world.given = copy(shared) end
      world.given[name] = true
      if rawget(globals, name) == nil then rawset(globals, name, builtin(world, name)) end
    end
  end
end

