-- Resolving an invoke site to a plain function, so that every call is the same to Go.

---@type Primitives, Host, Part
local _, host, part = ...
local worlds, modules, globals = part("worlds"), part("modules"), part("globals")

local M = {}

---Returns a function that calls value, or nil if it cannot be called.
---@param value any
---@return function?
function M.callable(value)
  if type(value) == "function" then return value end
  local metatable = getmetatable(value)
  if type(metatable) == "table" and rawget(metatable, "__call") then
    return function(...) return value(...) end
  end
end

---Raises ErrNotFound, with the functions that owner does have.
---@param message string
---@param name string
---@param owner any
function M.no_function(message, name, owner)
  local candidates = {}
  for key, value in next, type(owner) == "table" and owner or {} do
    if type(key) == "string" and (type(value) == "function" or type(value) == "table") then
      candidates[#candidates + 1] = key
    end
  end
  host.no_function(message, name, candidates)
end

---Returns what a module offers to sites: its table, or the globals that it defined.
---@param version Version
---@param name string|Script
---@param anywhere boolean? whether it may be a module that is not among the scripts
---@return table offer, string path, Module?
function M.offer_of(version, name, anywhere)
  local main = worlds.main(version)
  local script = type(name) == "table" and name or modules.find(version, name)
  if script then
    local module = modules.load(main, script, script == name and script.name or name)
    local taken = main.loaded[name] ~= nil or worlds.is_library(name) or name == "luaweave" or name == "package" or name == "_G"
    if name == script.name and not taken and not (module.names and module.names[name]) then
      modules.list(main, module, name) -- as require would
    end
    return type(module.value) == "table" and module.value or globals.offer(module), script.path, module
  end
  local value = anywhere and part("require").search(main, name)
  if type(value) ~= "table" then host.no_module(name) end
  return value, name
end

---@param version Version
---@param name string|Script
---@param path string[] the keys that lead to the function
---@param self boolean
---@param fixed boolean whether the program, and not its input, names the module
---@param has_hooks boolean? whether any site needs to know which module assigns a global
---@param hook string? if each call is to look the function up, as a script would: the part for that
---@return function
function M.invoker(version, name, path, self, fixed, has_hooks, hook)
  local offer, file, module = M.offer_of(version, name, fixed)
  local world, first, plain = version.main, path[1], module and module.seen

  ---@return function f, any owner
  local function find()
    local owner, key, value = offer, first, nil
    if not plain then
      value = offer[first]
    else
      value = globals.get(world, module, first)
      -- `Game = Game or {}` adds to a table that another module defined.
      if value == nil and path[2] and not worlds.is_builtin(first) then value = plain[first] end
    end
    for i = 2, #path do
      if type(value) ~= "table" and type(value) ~= "userdata" then
        value = nil
        break
      end
      owner, key = value, path[i]
      value = owner[key]
    end
    if type(value) == "function" then return value, owner end
    if plain and rawequal(owner, offer) then owner = globals.offer(module) end -- as it is by now
    return M.callable(value) or M.no_function(string.format("%s has no function %q", file, table.concat(path, ".")), key, owner), owner
  end

  local f, owner = find()
  if not hook and not (has_hooks and plain and module.contested) then
    if not self then return f end
    return function(...) return f(owner, ...) end
  end
  local function call(...)
    if hook then f, owner = find() end
    if plain and module.contested then
      if self then return part("changes").call(world, module, f, owner, ...) end
      return part("changes").call(world, module, f, ...)
    end
    if self then return f(owner, ...) end
    return f(...)
  end
  if not hook or self or path[2] then return call end
  if not plain then return part(hook).field(offer, first, call) end
  return part(hook).global(world, first, function() return module.contested and call or (find()) end)
end

return M
