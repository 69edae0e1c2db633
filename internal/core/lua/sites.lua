-- The functions that Go calls. Most of them resolve a site to a plain function,
-- so that every call is the same to Go.

---Returns a function that calls value, or nil if it cannot be called.
---@param value any
---@return function?
local function callable(value)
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
local function no_function(message, name, owner)
  local candidates = {}
  for key, value in next, type(owner) == "table" and owner or {} do
    if type(key) == "string" and (type(value) == "function" or type(value) == "table") then
      candidates[#candidates + 1] = key
    end
  end
  host.no_function(message, name, candidates)
end

---Returns what a module offers to sites: its table, or the globals that it defined.
---@param name string
---@param anywhere boolean? whether it may be a module that is not among the scripts
---@return table offer, string path, Module?
local function offer_of(name, anywhere)
  local script = find(name)
  if script then
    local module = load_module(main, script, name)
    if name == script.name and main.loaded[name] == nil and not module.names[name] then
      module.names[name], main.loaded[name] = true, module.value -- as require would
    end
    return type(module.value) == "table" and module.value or module.defined, script.path, module
  end
  local value = anywhere and require_in(main, name)
  if type(value) ~= "table" then host.no_module(name) end
  return value, name
end

---@param name string
---@param path string[] the keys that lead to the function
---@param self boolean
---@param fixed boolean whether the program, and not its input, names the module
---@return function
local function invoker(name, path, self, fixed)
  local value, file, module = offer_of(name, fixed)
  -- `Game = Game or {}` adds to a table that another module defined.
  if #path > 1 and module and value == module.defined and value[path[1]] == nil and not makers[path[1]] then
    value = module.globals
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
  local f = callable(value)
  if not f then no_function(format("%s has no function %q", file, concat(path, ".")), key, owner) end
  if not self then return f end
  return function(...) return f(owner, ...) end
end

---@param name string
---@param function_name string empty for a bare chunk
---@param params string[] the globals that a bare chunk's arguments become
---@param verify boolean whether to look for the function now
---@return function
local function runner(name, function_name, params, verify)
  local script = find(name) or host.no_module(name)
  local needs, instantiate = script_needs(script, name), script.instantiate
  if function_name == "" then
    return function(...)
      local world, arguments = new_world(needs), { ... }
      local globals = world[1]
      for i = 1, #params do globals[params[i]] = arguments[i] end
      enter(world)
      return instantiate(globals)()
    end
  end

  local function load_function()
    local world = new_world(needs)
    enter(world)
    instantiate(world[1])()
    local value = rawget(world[1], function_name)
    local f = value ~= builtins[function_name] and callable(value)
    return f or no_function(format("%s has no function %q", script.path, function_name), function_name, world[1])
  end
  if verify then
    load_function()
    enter(main)
  end
  return function(...) return load_function()(...) end
end

---Returns a function that calls a method of self, looking it up each time as a
---script would; or nil if self has none by either name.
---@param self table
---@param names string[]
---@return function?
local function bind_method(self, names)
  local key = self[names[1]] ~= nil and names[1] or names[2]
  if callable(self[key]) then
    return function(...) return self[key](self, ...) end
  end
end

---@param name string a module
---@param names string[] a method's two names
---@return function
local function method(name, names)
  local offer, file = offer_of(name)
  return bind_method(offer, names)
    or no_function(format("%s has no method %q or %q", file, names[1], names[2]), names[2], offer)
end

---@param self table
---@param ... string[] each method's two names
---@return function ...
local function implement(self, ...)
  local methods, missing = { ... }, {}
  for i = 1, #methods do
    local names = methods[i]
    methods[i] = bind_method(self, names) or false
    if not methods[i] then missing[#missing + 1] = format("%q or %q", names[1], names[2]) end
  end
  if missing[1] then host.no_function("the table has no method " .. concat(missing, ", and no "), "", {}) end
  return unpack(methods)
end

---Reports whether Go would take a value that follows nil for a failure.
---@param value any
---@return boolean
local function is_reason(value)
  if type(value) == "userdata" then return host.is_error(value) end
  return type(value) == "string" or type(value) == "table"
end

---Makes a coroutine of f. The function that it returns gives true and the next
---element; or at the end false, nil and any reason that f gave after nil.
---@param f function
---@return fun(stop: boolean?): boolean, any, any
local function iterate(f, ...)
  local arguments, count, world = { ... }, select("#", ...), engine.current()
  local thread = coroutine.create(function()
    local first, reason = f(unpack(arguments, 1, count))
    return not first and reason or nil
  end)
  return function(stop)
    enter(world)
    if stop then return coroutine.close and coroutine.close(thread) end
    local ok, value, reason = engine.resume(thread)
    world = engine.current() -- a run enters its own
    if coroutine.status(thread) == "dead" then return false, nil, value end
    if value ~= nil or not is_reason(reason) then return ok, value end
    if coroutine.close then coroutine.close(thread) end
    return false, nil, reason
  end
end

---@param raised table an error
---@return string? message, table raised
local function describe(raised)
  local metatable = getmetatable(raised)
  if type(metatable) == "table" and rawget(metatable, "__tostring") then return tostring(raised), raised end
  for key in gmatch("message msg err error", "%a+") do
    if type(rawget(raised, key)) == "string" then return raised[key], raised end
  end
  return nil, raised
end
