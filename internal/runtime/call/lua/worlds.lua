-- A world is a set of globals, libraries and modules. The invoke sites of a version
-- share one, and each run has its own.
--
-- A world must be cheap, so it gets only the builtins that its scripts name. They
-- cannot tell, unless they name a way to reach a global by a computed name, and
-- then they get them all.

---@type Primitives, Host, Part
local engine, host, part = ...
local builtins, copy, gmatch = engine.globals, engine.copy, string.gmatch

---@class Version One reading of the scripts, on this VM.
---@field id integer
---@field find fun(module: string): string?, string?, any, string?, function? as for a Script; or nil and why; or nil, nil and the paths that were tried
---@field prelude string Options.Prelude
---@field has_globals boolean whether Options.Globals has any
---@field scripts table<string, Script> by module name and by path
---@field main World? that of the invoke sites

---@class World
---@field [1] table<string, any> the globals
---@field [2] table the metatable of strings
---@field version Version
---@field given table<string, true> builtins that it has been given, even if it has removed them since
---@field ready boolean? whether the host's set-up has run to its end
---@field libraries table<string, table>? its copies of the libraries
---@field loaded table<string, any>? package.loaded
---@field package table?
---@field modules table<Script, Module>?
---@field loading table<string, true>? by a call's ID and a path
---@field begun table<string, string>? by name: scripts that are loading, or failed to, and had no entry in loaded

---@class Needs The builtins that a script can reach.
---@field names string[]
---@field set table<string, true>
---@field strings boolean? whether it can reach the string library or metatable

local M = {}

---The builtins that are not among the pristine globals, or not as they are there.
local own = { _G = true, Go = true, require = true, package = true, module = setfenv and true }

---@param name any
---@return boolean
function M.is_builtin(name) return own[name] or builtins[name] ~= nil end

---@param name string
---@return boolean
function M.is_library(name) return not own[name] and type(builtins[name]) == "table" end

---Returns a world's copy of a library.
---@param world World
---@param name string
---@return table
function M.library(world, name)
  local copies = world.libraries or {}
  world.libraries = copies
  copies[name] = copies[name] or copy(builtins[name])
  return copies[name]
end

---@param world World
---@param name string
local function builtin(world, name)
  if name == "_G" then return world[1] end
  if name == "Go" then return part("exports").new() end
  if own[name] then return part("require")[name](world) end
  if type(builtins[name]) == "table" then return M.library(world, name) end
  return builtins[name]
end

---The names by which a script can reach a global that it does not name. Those
---that are true are also how scripts set one.
M.reflective = {
  _G = true, _ENV = true, dofile = true, getfenv = true, load = true, loadfile = true, loadstring = true,
  module = true, setfenv = true, debug = false, package = false,
}

---@type Needs?
local everything

---@param words string? those of a script, or nil for every builtin
---@return Needs
function M.needs_of(words)
  local names, set = {}, {}
  if words then
    for word in gmatch(words, "[^ ]+") do
      if own[word] or builtins[word] ~= nil or word == "_ENV" then
        if M.reflective[word] ~= nil then return M.needs_of(nil) end
        names[#names + 1], set[word] = word, true
      end
    end
    return { names = names, set = set, strings = set.string or set.getmetatable or set.require }
  end
  if not everything then
    for _, source in next, { builtins, own } do
      for name in next, source do
        if not set[name] then names[#names + 1], set[name] = name, true end
      end
    end
    everything = { names = names, set = set, strings = true }
  end
  return everything
end

---Gives a world what one more script needs.
---@param world World
---@param needs Needs
function M.provide(world, needs)
  local globals, names, shared = world[1], needs.names, world.given
  if shared == needs.set then return end
  for i = 1, #names do
    local name = names[i]
    if not shared[name] then
      if world.given == shared then world.given = copy(shared) end
      world.given[name] = true
      if rawget(globals, name) == nil then rawset(globals, name, builtin(world, name)) end
    end
  end
  if needs == everything then world.given = needs.set end
end

---@param version Version
---@param needs Needs
---@return World
function M.new(version, needs)
  if engine.setup then needs = M.needs_of(nil) end
  local globals, names = {}, needs.names
  local world = { globals, part("base").strings, version = version, given = needs.set }
  if needs.strings or version.prelude ~= "" then
    world[2] = copy(world[2])
    world[2].__index = M.library(world, "string")
  end
  for i = 1, #names do
    globals[names[i]] = builtin(world, names[i])
  end
  return world
end

---Enters a new world, and gives it what the host has for every one.
---@param world World
---@param names string[]? of more globals, which the host's prelude may read
---@param values any[]?
function M.prepare(world, names, values)
  local version, globals = world.version, world[1]
  engine.enter(world)
  if engine.setup then engine.setup() end
  if version.has_globals then
    for name, value in next, host.globals() do rawset(globals, name, value) end
  end
  for i = 1, names and #names or 0 do rawset(globals, names[i], values[i]) end
  if version.prelude ~= "" then part("modules").load_prelude(world) end
  world.ready = true
end

---The calls that are preparing a world for the invoke sites.
---@type table<string, true>
local preparing = {}

---Enters the world of the invoke sites. One whose set-up failed is made anew.
---@param version Version
---@return World
function M.main(version)
  local world = version.main
  local key = not (world and world.ready) and host.call_id() .. ":" .. version.id
  if key and not (world and preparing[key]) then
    world = M.new(version, { names = {}, set = {}, strings = true })
    version.main, world.known, world.changes = world, {}, 0
    if engine.setup or version.has_globals or version.prelude ~= "" then
      host.begin_load(key, version.id)
      engine.guard(preparing, key, M.prepare, world)
      host.end_load(key, true)
      world.known = copy(world[1])
    end
    world.ready = true
  end
  engine.enter(world)
  return world
end

---@return Version
function M.new_version(id, prelude, has_globals, find)
  return { id = id, find = find, prelude = prelude, has_globals = has_globals, scripts = {} }
end

return M
