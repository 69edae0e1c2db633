-- Scripts, require and the package table.

---@class Script
---@field path string
---@field name string its require name
---@field instantiate fun(globals: table): function
---@field needs Needs?

---@class Module A script that a world has loaded.
---@field value any what it returned
---@field used integer when it was last asked for
---@field names table<string, true> those that package.loaded has had it under
---@field defined table<string, any>? the globals that it and the modules it required set
---@field globals table<string, any>? all globals when it finished loading

---@type table<string, Script> by module name and by path
local scripts = {}

---@type World that of the invoke sites
local main

local clock = 0

---@type table what each world's package table is a copy of
local pristine_package = copy(builtins.package or { path = "", cpath = "", config = "/\n;\n?\n!\n-" })

---@param name string
---@return Script?
local function find(name)
  if scripts[name] then return scripts[name] end
  local path, detail, instantiate = host.find(name)
  if not path then return detail and error(detail, 0) end
  scripts[path] = scripts[path] or { path = path, name = detail, instantiate = instantiate }
  scripts[name] = scripts[path]
  return scripts[name]
end

---@param script Script
---@param name string a name that it was found by
---@return Needs
local function script_needs(script, name)
  script.needs = script.needs or needs_of(host.words(name))
  return script.needs
end

---@param world World
---@return table<string, any>
local function loaded_in(world)
  if not world.loaded then world.loaded, world.modules, world.loading, world.begun = {}, {}, {}, {} end
  return world.loaded
end

---Records the globals that a module set, for a module that returns no table.
---@param module Module
---@param before table<string, any> the globals when it began to load
---@param began integer
local function capture(module, before, began)
  module.globals, module.defined = copy(main[1]), {}
  for _, other in next, main.modules do
    if other.used > began then -- it was required, perhaps without being run again
      for name, value in next, other.defined do module.defined[name] = value end
    end
  end
  for name, value in next, module.globals do
    if value ~= before[name] then module.defined[name] = value end
  end
end

---Drops what a script put in package.loaded for itself, if it then failed.
---@param world World
---@param script Script
local function forget_failure(world, script)
  if world.begun[script.name] and not world.loading[script.path] then
    world.begun[script.name], world.loaded[script.name] = nil, nil
  end
end

---Returns a script's module, having run it if the world has not. A load that
---fails leaves nothing behind, so it is tried again.
---@param world World
---@param script Script
---@param name string
---@return Module
local function load_module(world, script, name)
  local loaded, module = loaded_in(world), world.modules[script.path]
  if not module then
    if world.loading[script.path] then host.complain(format("module '%s' requires itself", name)) end
    forget_failure(world, script)
    local before, began, held = world == main and copy(main[1]), clock, loaded[script.name]
    world.begun[script.name] = held == nil or nil
    if not before then provide(world, script_needs(script, name)) end
    local value = engine.guard(world.loading, script.path, script.instantiate(world[1]), script.name)
    world.begun[script.name] = nil
    if value == nil and loaded[script.name] ~= held then value = loaded[script.name] end
    if value == nil then value = true end
    module = { value = value, used = 0, names = {} }
    if before then capture(module, before, began) end
    world.modules[script.path] = module
  end
  clock = clock + 1
  module.used = clock
  return module
end

---Looks on disk and in C libraries, which only a trusted VM can.
---@param world World
---@param name string
---@return function?, any
local function search(world, name)
  local real, own = builtins.package, world.package
  if not real then return end
  local paths = own or pristine_package
  real.path, real.cpath = paths.path, paths.cpath -- where the searchers look for them
  local searchers = own and (own.searchers or own.loaders) or real.searchers or real.loaders
  for i = 1, #searchers do
    local loader, data = searchers[i](name)
    if type(loader) == "function" then
      if world ~= main then provide(world, needs_of(nil)) end
      return loader, data
    end
  end
end

---@param world World
---@param name string
---@return any value nil if there is no such module
local function require_in(world, name)
  local loaded, script = loaded_in(world), scripts[name]
  local module = script and world.modules[script.path]
  if script then forget_failure(world, script) end
  if loaded[name] then
    if module then load_module(world, script, name) end -- to note the use
    return loaded[name]
  end
  if libraries[name] and not world.package then return library(world, name) end
  if name == "_G" then
    provide(world, needs_of(nil))
    return world[1]
  end

  local loader, data = world.package and world.package.preload[name], nil
  script = not loader and find(name)
  if script then
    -- A script that clears its entry in package.loaded wants it run again.
    if module and module.names[name] then world.modules[script.path] = nil end
    module = load_module(world, script, name)
    module.names[name], loaded[name] = true, module.value
    return module.value
  end
  if not loader then loader, data = search(world, name) end
  if not loader then return nil end
  local value = loader(name, data)
  if value ~= nil then loaded[name] = value elseif loaded[name] == nil then loaded[name] = true end
  return loaded[name]
end

function makers.require(world)
  return function(name)
    if type(name) ~= "string" then
      host.complain(format("bad argument #1 to 'require' (string expected, got %s)", type(name)))
    end
    local value = require_in(world, name)
    if value == nil then host.complain(format("module '%s' not found among the scripts", name)) end
    return value
  end
end

function makers.package(world)
  local package = copy(pristine_package)
  package.loaded, package.preload = loaded_in(world), {}
  package.searchers = package.searchers and copy(package.searchers)
  package.loaders = package.loaders and copy(package.loaders)
  package.loaded._G, package.loaded.package, world.package = world[1], package, package
  for name in next, libraries do package.loaded[name] = library(world, name) end
  if setfenv then
    function package.seeall(module)
      local metatable = getmetatable(module) or {}
      metatable.__index = world[1]
      setmetatable(module, metatable)
    end
  end
  return package
end

-- Lua 5.1's way to define a module.
if setfenv then
  function makers.module(world)
    return function(name, ...)
      local loaded = loaded_in(world)
      if type(loaded[name]) ~= "table" then
        local scope = world[1]
        for part in gmatch(name, "[^.]+") do
          if rawget(scope, part) == nil then scope[part] = {} end
          if type(scope[part]) ~= "table" then host.complain(format("name conflict for module '%s'", name)) end
          scope = scope[part]
        end
        loaded[name] = scope
      end
      local module = loaded[name]
      module._M, module._NAME, module._PACKAGE = module, name, match(name, "^(.*%.)") or ""
      setfenv(2, module)
      for i = 1, select("#", ...) do select(i, ...)(module) end
    end
  end
end

main = new_world(needs_of(nil))
enter(main)

