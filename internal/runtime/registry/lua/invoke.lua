-- Resolving an invoke site to a plain function, so that every call is the same to Go.

---@type Primitives, Host, Part
local _, host, part = ...
local worlds, modules = part("worlds"), part("modules")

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

---Adds the globals that a module set, and those that the modules it required did.
---@param defined table<string, any>
---@param module Module
---@param visited table<Module, true>
---@return table<string, any> defined
local function gather(defined, module, visited)
  if visited[module] then return defined end
  visited[module] = true
  for _, other in ipairs(module.required or {}) do gather(defined, other, visited) end
  for name, value in next, module.set or {} do defined[name] = value end
  return defined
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
    if type(module.value) == "table" then return module.value, script.path, module end
    return module.required and gather({}, module, {}) or module.set or {}, script.path, module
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
---@return function
function M.invoker(version, name, path, self, fixed)
  local value, file, module = M.offer_of(version, name, fixed)
  -- `Game = Game or {}` adds to a table that another module defined.
  if #path > 1 and module and module.seen and value[path[1]] == nil and not worlds.is_builtin(path[1]) then
    value = module.seen
  end
  local owner, key
  for i = 1, #path do
    if type(value) ~= "table" and type(value) ~= "userdata" then
      value = nil
      break
    end
    owner, key = value, path[i]
    value = owner[key]
  end
  local f = M.callable(value)
  if not f then M.no_function(string.format("%s has no function %q", file, table.concat(path, ".")), key, owner) end
  if not self then return f end
  return function(...) return f(owner, ...) end
end

return M
