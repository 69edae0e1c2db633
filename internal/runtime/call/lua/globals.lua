-- Which module a global belongs to. A plain module, which returns no table, offers sites the
-- globals that it defined. Several may define the same one, so each keeps its own value.
--
-- Nothing tells of a later assignment. It is noticed when a global is no longer what was known,
-- and changes.lua says whose it is.

---@type Primitives, Host, Part
local engine, host, part = ...
local worlds = part("worlds")
local gmatch = string.gmatch

---@class World
---@field known table<string, any> of the invoke sites' world: the globals that have been accounted for
---@field changes integer counts the times that what plain modules offer may have changed
---@field plain table<Module, true>?
---@field assigner table<string, Module>? for each name, the plain module that assigns it: the one that is running, or else the first
---@field evaluated table<string, true>? the globals that Eval assigns, until that has been noticed
---@field watch Watch? that of the innermost load

---@class Module
---@field set table<string, any>? the globals that it set, with false for one that it has removed
---@field seen table<string, any>? if it is plain: the globals that it names and did not set
---@field required Module[]? the modules that it required as it loaded
---@field is_required true?
---@field computes true? whether it can assign a global that it does not name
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
function M.walk(module, visit, visited)
  if visited[module] then return end
  visited[module] = true
  for _, other in ipairs(module.required or unset) do M.walk(other, visit, visited) end
  visit(module)
end

---Notes any change to a global since it was known, unless a load under way may have made it.
---@param world World
---@param name string
function M.account(world, name)
  local watch, value = world.watch and M.under_way(world), rawget(world[1], name)
  while watch and not watch.all and watch.before[name] == nil do watch = watch.outer end
  if watch or not world.plain or rawequal(value, world.known[name]) or worlds.is_builtin(name) then return end
  world.known[name], world.changes = value, world.changes + 1
  for module in next, part("changes").changers(world, name) do module.set[name] = value or false end
  world.evaluated[name] = nil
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
  world.watch, module.required, module.computes = watch.outer, watch.required, watch.all and true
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
  if not world.plain then world.plain, world.assigner, world.evaluated = setmetatable({}, weak), setmetatable({}, weak), {} end
  world.plain[module] = true
  for name in gmatch(assigns, "[^ ]+") do
    local first = world.assigner[name] or module
    world.assigner[name] = first
    if first ~= module and (set[name] == nil or type(set[name]) == "function") then -- or it is data, which they share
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
  watch.required, module.is_required = watch.required or {}, true
  table.insert(watch.required, module)
end

---Returns the value that a plain module has for a global, by now.
---@param world World
---@param module Module
---@param name string
function M.get(world, module, name)
  M.account(world, name)
  local value = module.set[name]
  if value == nil and module.required then
    M.walk(module, function(other)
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
  M.walk(module, function(other)
    for name, value in next, other.set or unset do offer[name] = value or nil end
  end, {})
  return offer
end

return M
