-- Patches; see package hotfix.

---@type Primitives, Host, Part
local _, _, part = ...
local invoke = part("invoke")
local unpack = table.unpack or unpack

local M = {}

---Loads a patch, and returns the names of its targets.
---@param version Version
---@param name string
---@return string[]
function M.targets(version, name)
  local offer, file, module = invoke.offer_of(version, name)
  if offer ~= module.value then error(file .. " must return a table of functions, by the names of their targets", 0) end
  local targets = {}
  for target, f in next, offer do
    if type(target) ~= "string" then error(string.format("%s: the key %s is not a name", file, tostring(target)), 0) end
    if type(f) ~= "function" then error(string.format("%s: %q is a %s, not a function", file, target, type(f)), 0) end
    targets[#targets + 1] = target
  end
  table.sort(targets)
  return targets
end

---Reports whether a value is the very one that was given. A table never counts,
---since it is a copy that may have been changed.
---@return boolean
local function is_given(value, given)
  if type(value) ~= "number" or type(given) ~= "number" then return type(value) ~= "table" and rawequal(value, given) end
  return value == given and 1 / value == 1 / given or value ~= value and given ~= given
end

---Returns the values, with the call in place of each that is the one which Go gave
---in that position. Go then takes its own variable, with the type that it has.
---@param call userdata
---@param given { count: integer }?
---@param results boolean whether nil and false must stay, since they may signal a failure
local function passed_on(call, given, results, ...)
  if not given then return ... end
  local values, count = { ... }, select("#", ...)
  for i = 1, math.min(count, given.count) do
    if (values[i] or not results) and is_given(values[i], given[i]) then values[i] = call end
  end
  return unpack(values, 1, count)
end

local function pack(...) return { count = select("#", ...), ... } end

---@param version Version
---@param name string a patch
---@param target string
---@param body fun(call: userdata, ...): ... the Go one
---@return fun(call: userdata, ...): ...
function M.bind(version, name, target, body)
  local f = invoke.invoker(version, name, { target }, false, false)
  return function(call, ...)
    local arguments, results = pack(...), nil
    local function orig(...)
      results = nil
      results = pack(body(call, passed_on(call, arguments, false, ...)))
      return unpack(results, 1, results.count)
    end
    local function finish(...) return passed_on(call, results, true, ...) end
    return finish(f(orig, ...))
  end
end

return M
