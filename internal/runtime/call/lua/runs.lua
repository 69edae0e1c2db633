-- Scripts that run whole: in fresh globals, as a config file, or for Eval.

---@type Primitives, Host, Part
local engine, host, part = ...
local worlds = part("worlds")
local new_world, prepare = worlds.new, worlds.prepare

local M = {}

---Runs a config file, and returns what it returns, or else the globals that it set.
---@param world World
---@param instantiate fun(globals: table): function
local function configure(world, instantiate)
  local globals = world[1]
  local before = engine.copy(globals)
  -- The file may set a global to the value that the host gave it, or one that a
  -- strict prelude has not declared. Either is a setting.
  local scope = setmetatable({}, {
    __metatable = false,
    __index = globals,
    __newindex = function(_, name, value)
      before[name] = nil
      rawset(globals, name, value)
    end,
  })
  local result, reason = instantiate(scope)()
  if result ~= nil or reason ~= nil then return result, reason end
  local set = engine.copy(scope) -- it has whatever the file set raw
  for name, value in next, globals do
    if not rawequal(value, before[name]) then set[name] = value end
  end
  return set
end

---@param version Version
---@param path string
---@param instantiate fun(globals: table): function
---@param words string
---@param function_name string empty for a bare chunk
---@param params string[] the globals that a bare chunk's arguments become
---@param config boolean
---@param verify boolean whether to look for the function now
---@return function
function M.runner(version, path, _, instantiate, words, function_name, params, config, verify)
  local needs = worlds.needs_of(not config and words or nil)
  if function_name == "" then
    return function(...)
      local world = new_world(version, needs)
      prepare(world, params, { ... })
      if config then return configure(world, instantiate) end
      return instantiate(world[1])()
    end
  end

  local invoke = part("invoke")
  local function load_function()
    local world = new_world(version, needs)
    prepare(world)
    local before = rawget(world[1], function_name)
    instantiate(world[1])()
    local value = rawget(world[1], function_name)
    local f = not rawequal(value, before) and invoke.callable(value)
    return f or invoke.no_function(string.format("%s has no function %q", path, function_name), function_name, world[1])
  end
  if verify then
    local outside = engine.current()
    load_function()
    engine.enter(outside)
  end
  return function(...) return load_function()(...) end
end

---@param version Version
---@param instantiate fun(globals: table): function
---@param words string
---@return function
function M.evaluator(version, _, _, instantiate, words)
  local main = worlds.main(version)
  if main.plain then part("changes").expect(main, (host.own_globals())) end
  worlds.provide(main, worlds.needs_of(words))
  return instantiate(main[1])
end

return M
