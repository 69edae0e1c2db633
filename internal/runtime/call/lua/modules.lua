-- Finding scripts, and running each once in a world.

---@type Primitives, Host, Part
local engine, host, part = ...
local worlds = part("worlds")

---@class Script
---@field path string
---@field name string its require name
---@field instantiate fun(globals: table): function
---@field words string every global that it can name, with spaces between
---@field globals fun(): string, string those that its top level assigns, and those that its functions do
---@field needs Needs?
---@field unlisted boolean? whether only Go can reach it
---@field module Module? if it is unlisted, so that the two are freed together

---@class Module A script that a world has loaded.
---@field value any what it returned
---@field names table<string, true>? those that package.loaded has had it under

local M = {}

---@return Script
function M.unlisted(path, name, instantiate, words)
  return { path = path, name = name, instantiate = instantiate, words = words, globals = host.own_globals, unlisted = true }
end

---@param version Version
---@param name string
---@return Script? script, string[]? tried
function M.find(version, name)
  local scripts = version.scripts
  if scripts[name] then return scripts[name] end
  local path, detail, instantiate, words, globals = version.find(name)
  if detail and not path then error(detail, 0) end
  if not path then return nil, instantiate end
  scripts[path] = scripts[path] or { path = path, name = detail, instantiate = instantiate, words = words, globals = globals }
  scripts[name] = scripts[path]
  return scripts[name]
end

---@param world World
---@return table<string, any>
function M.loaded_in(world)
  if not world.loaded then world.loaded, world.modules, world.loading, world.begun = {}, {}, {}, {} end
  return world.loaded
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
---@return Module
local function run(world, script, name)
  local call = host.call_id()
  local key, loaded, globals = call .. ":" .. world.version.id .. ":" .. script.path, world.loaded, world[1]
  if script.unlisted then key, loaded = key .. ":", {} end
  if world.loading[key] then host.complain(string.format("module '%s' requires itself", name)) end
  M.forget_failure(world, script)
  local held, watch = loaded[script.name], nil
  if held == nil and not script.unlisted then world.begun[script.name] = key end
  if world == world.version.main then
    worlds.provide(world, worlds.needs_of(script.words))
    watch = part("globals").watch(world, script, key, call)
  else
    script.needs = script.needs or worlds.needs_of(script.words)
    worlds.provide(world, script.needs)
  end

  local chunk, value = script.instantiate(globals), nil
  host.begin_load(key)
  if setfenv then
    value = engine.guard(world.loading, key, chunk, script.name)
  else
    value = engine.guard(world.loading, key, chunk, script.name, script.path)
  end
  host.end_load(key, true)
  if not script.unlisted then world.begun[script.name] = nil end
  if value == nil and loaded[script.name] ~= held then value = loaded[script.name] end
  if value == nil then value = true end
  local module = { value = value }
  if watch then part("globals").capture(world, script, watch, module) end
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
    module = run(world, script, name)
    if script.unlisted then script.module = module else world.modules[script] = module end
  end
  if world.watch then part("globals").note_use(world, script, module) end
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
