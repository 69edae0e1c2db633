-- Finding scripts, and running each once in a world.

---@type Primitives, Host, Part
local engine, host, part = ...
local worlds = part("worlds")

---@class Script
---@field path string
---@field name string its require name
---@field instantiate fun(globals: table): function
---@field words string every global that it can name, with spaces between
---@field needs Needs?
---@field unlisted boolean? whether only Go can reach it
---@field module Module? if it is unlisted, so that the two are freed together

---@class Module A script that a world has loaded.
---@field value any what it returned
---@field names table<string, true>? those that package.loaded has had it under
---@field set table<string, any>? the globals that it set
---@field seen table<string, any>? the globals that it names and did not set, if it returned no table
---@field required Module[]? those of the modules that it required which set globals

---@class Watch What tells which globals a module sets while it loads.
---@field before table<string, any> the values that those which it names had
---@field all table<string, any>? or those of all globals, if it computes names
---@field required Module[]?
---@field key string that is in world.loading while it loads
---@field call integer
---@field outer Watch?

local M = {}

---The IDs of the calls that are loading a module.
---@type table<integer, true>
local loading = {}

---@param call integer
---@return boolean
function M.is_loading(call) return loading[call] or false end

---@return Script
function M.unlisted(path, name, instantiate, words)
  return { path = path, name = name, instantiate = instantiate, words = words, unlisted = true }
end

---@param version Version
---@param name string
---@return Script? script, string[]? tried
function M.find(version, name)
  local scripts = version.scripts
  if scripts[name] then return scripts[name] end
  local path, detail, instantiate, words = host.find(name, version.number)
  if detail and not path then error(detail, 0) end
  if not path then return nil, instantiate end
  scripts[path] = scripts[path] or { path = path, name = detail, instantiate = instantiate, words = words }
  scripts[name] = scripts[path]
  return scripts[name]
end

---@param world World
---@return table<string, any>
function M.loaded_in(world)
  if not world.loaded then world.loaded, world.modules, world.loading, world.begun = {}, {}, {}, {} end
  return world.loaded
end

local unset = {}

---Has a watch cover the globals that a script can set.
---@param watch Watch
---@param globals table<string, any>
---@param script Script
local function extend(watch, globals, script)
  local before = watch.before
  for word in string.gmatch(script.words, "[^ ]+") do
    if worlds.reflective[word] and not watch.all then watch.all = engine.copy(globals) end
    if before[word] == nil then
      local value = rawget(globals, word)
      if value == nil then before[word] = unset else before[word] = value end
    end
  end
end

---Records what a module did to the globals.
---@param module Module
---@param watch Watch
---@param globals table<string, any>
local function capture(module, watch, globals)
  local set, seen = {}, type(module.value) ~= "table" and {} or nil
  for name, old in next, watch.before do
    local value = rawget(globals, name)
    if seen and rawequal(value, old) then seen[name] = value end
    if not rawequal(value, old) then set[name] = value end
  end
  for name, value in next, watch.all and globals or unset do
    if not rawequal(value, watch.all[name]) then set[name] = value end
  end
  module.set, module.seen, module.required = next(set) and set, seen, watch.required
end

---Returns the watch of the module that this call is loading in the world, if any.
---@param world World
---@return Watch?
local function current_watch(world)
  local watch = world.watch
  while watch and not world.loading[watch.key] do watch = watch.outer end
  world.watch = watch
  return watch and watch.call == host.begin_load() and watch or nil
end

---Drops what a script put in package.loaded for itself, if it then failed.
---@param world World
---@param script Script
function M.forget_failure(world, script)
  local key = world.begun[script.name]
  if key and not world.loading[key] then world.begun[script.name], world.loaded[script.name] = nil, nil end
end

---@param world World
---@param script Script
---@param name string
---@param call integer
---@return Module
local function run(world, script, name, call)
  local key, loaded, globals = call .. ":" .. script.path, world.loaded, world[1]
  if script.unlisted then key, loaded = key .. ":", {} end
  if world.loading[key] then host.complain(string.format("module '%s' requires itself", name)) end
  M.forget_failure(world, script)
  local held, watch = loaded[script.name], nil
  if held == nil and not script.unlisted then world.begun[script.name] = key end
  if world == world.version.main then
    worlds.provide(world, worlds.needs_of(script.words))
    watch = { before = {}, key = key, call = call, outer = current_watch(world) }
    extend(watch, globals, script)
    world.watch = watch
  else
    script.needs = script.needs or worlds.needs_of(script.words)
    worlds.provide(world, script.needs)
  end

  local value
  if setfenv then
    value = engine.guard(world.loading, key, script.instantiate(globals), script.name)
  else
    value = engine.guard(world.loading, key, script.instantiate(globals), script.name, script.path)
  end
  if not script.unlisted then world.begun[script.name] = nil end
  if value == nil and loaded[script.name] ~= held then value = loaded[script.name] end
  if value == nil then value = true end
  local module = { value = value }
  if watch then
    capture(module, watch, globals)
    world.watch = watch.outer
  end
  return module
end

---Returns a script's module, having run it if the world has not. A load that
---fails leaves nothing behind, so it is tried again.
---@param world World
---@param script Script
---@param name string
---@return Module
function M.load(world, script, name)
  M.loaded_in(world)
  local module = script.module or world.modules[script]
  if not module then
    local call = host.begin_load()
    if loading[call] then
      module = run(world, script, name, call)
    else
      module = engine.guard(loading, call, run, world, script, name, call)
    end
    if script.unlisted then script.module = module else world.modules[script] = module end
  end
  local watch = world.watch and current_watch(world)
  if watch then -- the functions of this module may set globals for the one that is loading
    extend(watch, world[1], script)
    if module.set or module.required then
      watch.required = watch.required or {}
      watch.required[#watch.required + 1] = module
    end
  end
  return module
end

---Puts a module in package.loaded.
---@param world World
---@param module Module
---@param name string
function M.list(world, module, name)
  module.names = module.names or {}
  module.names[name], world.loaded[name] = true, module.value
end

---@param world World
function M.load_prelude(world)
  local name = world.version.prelude
  local script = M.find(world.version, name)
  if not script then error(string.format("Options.Prelude: no script has the module %q", name), 0) end
  M.list(world, M.load(world, script, name), name)
end

return M
