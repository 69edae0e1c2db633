-- Lua functions that Go ranges over.

---@type Primitives
local engine = ...
local unpack = table.unpack or unpack

---Makes a coroutine of f. The function that it returns gives true and what f
---yields; or at the end false, nil and anything that f gave after nil or false.
---@param f function
---@return fun(stop: boolean?): boolean, any, any
local function iterate(f, ...)
  local arguments, count, world = { ... }, select("#", ...), engine.current()
  local thread = coroutine.create(function()
    local first, reason = f(unpack(arguments, 1, count))
    return not first and reason or nil
  end)
  return function(stop)
    engine.enter(world)
    if stop then return coroutine.close and coroutine.status(thread) == "suspended" and coroutine.close(thread) end
    local _, value, reason = engine.resume(thread)
    world = engine.current() -- a run enters its own
    if coroutine.status(thread) == "dead" then return false, nil, value end
    return true, value, reason
  end
end

return { iterate = iterate }
