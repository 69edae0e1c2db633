-- Which plain modules a change to a global counts for: the one whose functions assign that name.
-- If several do, their sites say which is running.

---@type Primitives, Host, Part
local _, _, part = ...
local walk, account = part("globals").walk, part("globals").account

local M = {}

---Returns the modules whose functions assign a global; or without any, those that compute names.
---@param world World
---@param name string
---@return table<Module, true>
local function assigners_of(world, name)
  if world.assigner[name] then return { [world.assigner[name]] = true } end
  local naming, computing = {}, {}
  for script, module in next, world.modules do
    local _, assigns = script.globals()
    naming[module] = string.find(" " .. assigns .. " ", " " .. name .. " ", 1, true) and true
    computing[module] = module.computes
  end
  return next(naming) and naming or computing
end

---Returns the plain modules that a change to a global counts for. Of those that assign it, or
---require a module that does, they are the ones that have it, or else all. Anybody may have made
---a change that no module explains.
---@param world World
---@param name string
---@return table<Module, true>
function M.changers(world, name)
  local only = not world.evaluated[name] and world.assigner[name]
  if only and not only.is_required then return { [only] = true } end
  local assigners, able, having = world.evaluated[name] and {} or assigners_of(world, name), {}, {}
  for module in next, world.plain do
    walk(module, function(other) able[module] = able[module] or assigners[other] or not next(assigners) or nil end, {})
    having[module] = (module.set[name] ~= nil or module == world.assigner[name] or nil) and able[module]
  end
  return next(having) and having or able
end

---Comes before Eval runs a script that assigns some globals.
---@param world World
---@param names string
function M.expect(world, names)
  for name in string.gmatch(names, "[^ ]+") do
    account(world, name)
    world.evaluated[name] = true
  end
end

---Makes a module the one that assigns a global, and the global its own function if it has one.
---So what it does to that is seen, and is seen as its doing.
---@param world World
---@param name string
---@param module Module?
local function hand_over(world, name, module)
  account(world, name)
  local own = module and module.set[name]
  if type(own) == "function" then
    rawset(world[1], name, own)
    world.known[name] = own
  end
  world.assigner[name] = module
end

---@param world World
---@param before table<string, Module|false>
local function leave(world, before, ...)
  for name, module in next, before do hand_over(world, name, module or nil) end
  return ...
end

---Calls a function of a module that has contested names. If that fails, they stay the module's.
---@param world World
---@param module Module
---@param f function
function M.call(world, module, f, ...)
  local before = {}
  for name in next, module.contested do
    before[name] = world.assigner[name] or false
    hand_over(world, name, module)
  end
  return leave(world, before, f(...))
end

return M
