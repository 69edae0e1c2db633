-- require, the package table and module, of which each world has its own.

---@type Primitives, Host, Part
local engine, host, part = ...
local worlds, modules = part("worlds"), part("modules")
local format = string.format

local M = {}

---The real one, which only a trusted VM has.
local real = engine.globals.package

---Lua 5.1 begins each line of a searcher's message, and Lua 5.4 joins them itself.
local line = setfenv and "\n\t" or ""

---The modules that luaweave brings. A script of the same name comes first.
---@type table<string, fun(world: World): table>
local brought = {
  bit = engine.bit,
  ["luaweave.json"] = function() return part("luaweave").new_json() end,
}

---@param world World
---@return (fun(name: string): function|string?, any)[]
local function new_searchers(world)
  local searchers = {}

  searchers[1] = function(name)
    local loader = world.package and world.package.preload[name]
    return loader or format("%sno field package.preload['%s']", line, name), loader and ":preload:"
  end

  searchers[2] = function(name)
    local script, tried = modules.find(world.version, name)
    if script then
      return function()
        -- A script that clears its entry in package.loaded wants it run again.
        local module = world.modules[script]
        if module and module.names and module.names[name] then world.modules[script] = nil end
        module = modules.load(world, script, name)
        modules.list(world, module, name)
        return module.value
      end, script.path
    end
    if brought[name] then return function() return brought[name]() end end
    if not tried[1] then return line .. "no script can have that name" end
    return line .. "no script '" .. table.concat(tried, "'\n\tno script '") .. "'"
  end

  local on_disk = real and (real.searchers or real.loaders) or {}
  for i = real and real.preload and 2 or 1, #on_disk do -- past the one for the real package.preload
    searchers[#searchers + 1] = function(name)
      local paths, path, cpath = world.package or real, real.path, real.cpath
      real.path, real.cpath = paths.path, paths.cpath -- where it looks for them
      local ok, loader, data = pcall(on_disk[i], name)
      real.path, real.cpath = path, cpath
      if not ok then error(loader, 0) end
      if type(loader) == "function" then worlds.provide(world, worlds.needs_of(nil)) end
      return loader, data
    end
  end
  return searchers
end

---Returns a module, or nil and what the searchers said.
---@param world World
---@param name string
---@return any, string?
function M.search(world, name)
  local loaded, script = modules.loaded_in(world), world.version.scripts[name]
  if script then modules.forget_failure(world, script) end
  if loaded[name] then
    if script and world.modules[script] then modules.load(world, script, name) end -- to note the use
    return loaded[name]
  end
  if name == "_G" or name == "package" then
    worlds.provide(world, worlds.needs_of(nil))
    return loaded[name]
  end
  if name == "luaweave" then
    loaded[name] = part("luaweave").new(world)
    return loaded[name]
  end
  if worlds.is_library(name) and not world.package then return worlds.library(world, name) end

  local package, tried = world.package, ""
  local searchers = package and (package.searchers or package.loaders) or new_searchers(world)
  for _, searcher in ipairs(searchers) do
    local loader, data = searcher(name)
    if type(loader) == "function" then
      local value
      if setfenv then value = loader(name) else value = loader(name, data) end
      if value ~= nil then loaded[name] = value elseif loaded[name] == nil then loaded[name] = true end
      return loaded[name]
    end
    if type(loader) == "string" then tried = tried .. (setfenv and "" or "\n\t") .. loader end
  end
  return nil, tried
end

---@param world World
function M.require(world)
  return function(name)
    if type(name) ~= "string" then
      host.complain(format("bad argument #1 to 'require' (string expected, got %s)", type(name)))
    end
    local value, tried = M.search(world, name)
    if value == nil then host.complain(format("module '%s' not found:%s", name, tried or "")) end
    return value
  end
end

---@param world World
function M.package(world)
  local package = real and engine.copy(real) or { path = "", cpath = "", config = "/\n;\n?\n!\n-" }
  package.loaded, package.preload = modules.loaded_in(world), {}
  package[setfenv and "loaders" or "searchers"] = new_searchers(world)
  if setfenv and package.searchers then package.searchers = package.loaders end
  package.loaded._G, package.loaded.package, world.package = world[1], package, package
  for name in next, engine.globals do
    if worlds.is_library(name) then package.loaded[name] = worlds.library(world, name) end
  end
  if setfenv then
    function package.seeall(module)
      local metatable = getmetatable(module) or {}
      metatable.__index = world[1]
      setmetatable(module, metatable)
    end
  end
  return package
end

---Lua 5.1's way to define a module.
---@param world World
function M.module(world)
  return function(name, ...)
    local loaded = modules.loaded_in(world)
    if type(loaded[name]) ~= "table" then
      local scope = world[1]
      for piece in string.gmatch(name, "[^.]+") do
        if rawget(scope, piece) == nil then scope[piece] = {} end
        if type(scope[piece]) ~= "table" then host.complain(format("name conflict for module '%s'", name)) end
        scope = scope[piece]
      end
      loaded[name] = scope
    end
    local module = loaded[name]
    module._M, module._NAME, module._PACKAGE = module, name, string.match(name, "^(.*%.)") or ""
    setfenv(2, module)
    for i = 1, select("#", ...) do select(i, ...)(module) end
  end
end

return M
