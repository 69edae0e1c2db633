-- Which module a global belongs to. A plain module, which returns no table, offers sites the
-- globals that it defined. Several may define the same one, so each keeps its own value.
--
-- Nothing tells of an assignment. It is noticed when a global is no longer what was known, and
-- counts for the module whose functions assign that name. If several do, their sites say which is running.

---@type Primitives, Host, Part
local engine, host, part = ...
local worlds = part("worlds")
local gmatch = string.gmatch

---@class World
---@field known table<string, any> of the invoke sites' world: the globals that have been accounted for
---@field changes integer counts the times that what plain modules offer may have changed
---@field plain table<Module, true>?
---@field assigner table<string, Module>? the first plain module that assigns each name
---@field watch Watch? that of the innermost load

---@class Module
---@field set table<string, any>? the globals that it set, with false for one that it has removed
---@field seen table<string, any>? if it is plain: the globals that it names and did not set
---@field required Module[]? those of the modules that it required which set globals
---@field contested table<string, true>? if it is plain: the globals that its functions assign, and another's too

---@class Watch What tells which globals a module sets while it loads.
---@field before table<string, any> the values that those which it names had
---@field all table<string, any>? or those of all globals, if it computes names
---@field required Module[]?
---@field key string that is in world.loading while it loads
---@field call integer
---@field outer Watch?

local M = {}

local unset, weak = {}, { __mode = "kv" }

---Returns the globals that have changed under a watch, and takes them as known.
---@param world World
---@param watch Watch
---@return table<string, any>
local function changes(world, watch)
  local globals, set = world[1], {}
  world.changes = world.changes + 1
  for name, old in next, watch.before do
    local value = rawget(globals, name)
    if not rawequal(value, old) and (value ~= nil or not rawequal(old, unset)) then set[name], world.known[name] = value, value end
  end
  for name, value in next, watch.all and globals or unset do
    if not rawequal(value, watch.all[name]) then set[name], world.known[name] = value, value end
  end
  return set
end

---Returns the watch of the innermost load that is under way. What failed loads set is nobody's.
---@param world World
---@return Watch?
function M.under_way(world)
  local watch = world.watch
  while watch and not world.loading[watch.key] do
    changes(world, watch)
    watch = watch.outer
  end
  world.watch = watch
  return watch
end

---Calls visit with a module, after those that it required.
---@param module Module
---@param visit fun(module: Module)
---@param visited table<Module, true>
local function walk(module, visit, visited)
  if visited[module] then return end
  visited[module] = true
  for _, other in ipairs(module.required or unset) do walk(other, visit, visited) end
  visit(module)
end

---Returns the plain modules that a change to a global counts for: the first that assigns it, with
---those that have it and may have asked that one to. Without any, it is all that have it, or else all.
---@param world World
---@param name string
---@return table<Module, true>
local function changers(world, name)
  local assigner, found = world.assigner[name], {}
  for module in next, world.plain do
    if module.set[name] ~= nil then
      walk(module, function(other) found[module] = found[module] or not assigner or other == assigner or nil end, {})
    end
  end
  if assigner then found[assigner] = true end
  return next(found) and found or world.plain
end

---Notes any change to a global since it was known, unless a load under way may have made it.
---@param world World
---@param name string
---@param by Module? that is known to have made it
function M.account(world, name, by)
  local watch, value = world.watch and M.under_way(world), rawget(world[1], name)
  while watch and not watch.all and watch.before[name] == nil do watch = watch.outer end
  if watch or not world.plain or rawequal(value, world.known[name]) or worlds.is_builtin(name) then return end
  world.known[name], world.changes = value, world.changes + 1
  for module in next, by and { [by] = true } or changers(world, name) do module.set[name] = value or false end
end

---Has a watch cover the globals that a script can set.
---@param watch Watch
---@param globals table<string, any>
---@param script Script
local function extend(watch, globals, script)
  local before = watch.before
  for word in gmatch(script.words, "[^ ]+") do
    if worlds.reflective[word] and not watch.all then watch.all = engine.copy(globals) end
    if before[word] == nil then
      local value = rawget(globals, word)
      if value == nil then before[word] = unset else before[word] = value end
    end
  end
end

---Returns the watch of the module that this call is loading, if any.
---@param world World
---@return Watch?
local function own_watch(world)
  local watch = world.watch and M.under_way(world)
  return watch and watch.call == host.call_id() and watch or nil
end

---Comes before a script is run as a module.
---@param world World
---@param script Script
---@param key string
---@param call integer
---@return Watch
function M.watch(world, script, key, call)
  for word in gmatch(world.plain and script.words or "", "[^ ]+") do -- or it could overwrite what has not been noticed
    M.account(world, word)
  end
  local watch = { before = {}, key = key, call = call, outer = own_watch(world) }
  extend(watch, world[1], script)
  world.watch = watch
  return watch
end

---Records what a module did to the globals as it loaded.
---@param world World
---@param script Script
---@param watch Watch
---@param module Module
function M.capture(world, script, watch, module)
  local globals, set = world[1], changes(world, watch)
  world.watch, module.required = watch.outer, watch.required
  if type(module.value) == "table" then
    module.set = next(set) and set
    return
  end
  local defines, assigns = script.globals()
  for name in gmatch(defines, "[^ ]+") do -- it may have given one the value that it had
    if set[name] == nil and not worlds.is_builtin(name) then set[name] = rawget(globals, name) end
  end
  module.set, module.seen = set, {}
  for name, old in next, watch.before do
    if set[name] == nil and rawequal(rawget(globals, name), old) then module.seen[name] = old end
  end
  if not world.plain then world.plain, world.assigner = setmetatable({}, weak), setmetatable({}, weak) end
  world.plain[module] = true
  for name in gmatch(assigns, "[^ ]+") do
    local first = world.assigner[name] or module
    world.assigner[name] = first
    if first ~= module then
      first.contested, module.contested = first.contested or {}, module.contested or {}
      first.contested[name], module.contested[name] = true, true
    end
  end
end

---Follows a require. The functions of that module may set globals for the one that is loading.
---@param world World
---@param script Script
---@param module Module
function M.note_use(world, script, module)
  local watch = own_watch(world)
  if not watch then return end
  extend(watch, world[1], script)
  if module.set or module.required then
    watch.required = watch.required or {}
    table.insert(watch.required, module)
  end
end

---Returns the value that a plain module has for a global, by now.
---@param world World
---@param module Module
---@param name string
function M.get(world, module, name)
  M.account(world, name)
  local value = module.set[name]
  if value == nil and module.required then
    walk(module, function(other)
      if other.set and other.set[name] ~= nil then value = other.set[name] end
    end, {})
  end
  return value or nil
end

---Returns all that a plain module offers.
---@param module Module
---@return table<string, any>
function M.offer(module)
  local offer = {}
  walk(module, function(other)
    for name, value in next, other.set or unset do offer[name] = value or nil end
  end, {})
  return offer
end

---@param world World
---@param module Module
---@param others table<string, any> the values that its own have stood in for
local function leave(world, module, others, ...)
  for name in next, module.contested do
    M.account(world, name, module)
    if others[name] ~= nil then
      rawset(world[1], name, others[name] or nil)
      world.known[name] = others[name] or nil
    end
  end
  return ...
end

---Calls a function of a module that has contested names. Meanwhile those globals are its own
---functions, so that what it does to them is seen, and is seen as its doing.
---@param world World
---@param module Module
---@param f function
function M.call(world, module, f, ...)
  local globals, others = world[1], unset
  for name in next, module.contested do
    M.account(world, name)
    local own, value = module.set[name], rawget(globals, name)
    if type(own) == "function" and own ~= value then
      if others == unset then others = {} end
      others[name], world.known[name] = value or false, own
      rawset(globals, name, own)
    end
  end
  return leave(world, module, others, f(...))
end

return M
