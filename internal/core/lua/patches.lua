-- Patches, and the values that they only pass on; see original.go.

---Loads a patch, and returns the names of its targets.
---@param name string
---@return string[]
local function patch(name)
  local offer, file, module = offer_of(name)
  if offer ~= module.value then error(file .. " must return a table of functions, by the names of their targets", 0) end
  local targets = {}
  for target, f in next, offer do
    if type(target) ~= "string" then error(format("%s: the key %s is not a name", file, tostring(target)), 0) end
    if type(f) ~= "function" then error(format("%s: %q is a %s, not a function", file, target, type(f)), 0) end
    targets[#targets + 1] = target
  end
  sort(targets)
  return targets
end

---Is like rawequal, but finds NaN the same as itself, and 0 unlike -0.
---@return boolean
local function same(a, b)
  if type(a) ~= "number" or type(b) ~= "number" then return rawequal(a, b) end
  return a == b and 1 / a == 1 / b or a ~= a and b ~= b
end

---@alias Snapshot table<table|userdata, table|string> a copy of each table in a value, and the bits of each object

---@param value any as Go made it
---@param snapshot Snapshot
---@return Snapshot
local function record(value, snapshot)
  if type(value) == "userdata" then
    snapshot[value] = host.bits(value)
  elseif type(value) == "table" then
    snapshot[value] = copy(value)
    for _, item in next, value do record(item, snapshot) end
  end
  return snapshot
end

---@param snapshot Snapshot
---@return boolean
local function unchanged(snapshot)
  for value, before in next, snapshot do
    if type(before) == "string" then
      if host.bits(value) ~= before then return false end
    else
      if getmetatable(value) ~= nil then return false end
      for key, item in next, before do
        if not same(rawget(value, key), item) then return false end
      end
      for key in next, value do
        if before[key] == nil then return false end
      end
    end
  end
  return true
end

---@class Given Values that came from Go.
---@field [integer] any
---@field count integer
---@field originals userdata
---@field snapshots Snapshot[]

---@param ... any values, and then their originals
---@return Given
local function receive(...)
  local given = { count = select("#", ...) - 1, snapshots = {}, ... }
  given.originals = given[given.count + 1]
  for i = 1, given.count do given.snapshots[i] = record(given[i], {}) end
  return given
end

---Returns the values, with the originals in place of each that is as it was given.
---@param given Given?
---@param results boolean whether nil and false must stay, since they may signal a failure
local function restore(given, results, ...)
  if not given then return ... end
  local values, count = { ... }, select("#", ...)
  for i = 1, count < given.count and count or given.count do
    if (values[i] or not results) and same(values[i], given[i]) and unchanged(given.snapshots[i]) then
      values[i] = given.originals
    end
  end
  return unpack(values, 1, count)
end

---@param name string a patch
---@param target string
---@param body function the Go one
---@return function
local function bind(name, target, body)
  local f = invoker(name, { target }, false, false)
  return function(...)
    local arguments, results = receive(...), nil
    local function orig(...)
      results = receive(body(restore(arguments, false, ...)))
      return unpack(results, 1, results.count)
    end
    local function finish(...) return restore(results, true, ...) end
    return finish(f(orig, unpack(arguments, 1, arguments.count)))
  end
end

-- The end of the prelude: what Go calls.
return invoker, runner, method, implement, iterate, describe, text_method, patch, bind
