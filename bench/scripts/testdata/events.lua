-- A scheduler: coroutines that wait for events, protected handlers and varargs.
local handlers, handled = {}, { count = 0 }

local function on(name, handler)
  handlers[name] = handlers[name] or {}
  table.insert(handlers[name], handler)
end

local function emit(name, ...)
  for _, handler in ipairs(handlers[name]) do
    if pcall(handler, ...) then handled.count = handled.count + select("#", ...) end
  end
end

on("move", function(actor, dx, dy) actor.x, actor.y = actor.x + dx, actor.y + dy end)
on("move", function(actor) if actor.x % 50 == 0 then error("blocked") end end)
on("say", function(actor, ...) actor.said = { ... } end)

local function behave(actor)
  for step = 1, 40 do
    coroutine.yield("move", actor, 1, step % 3)
    if step % 4 == 0 then coroutine.yield("say", actor, "at", actor.x, actor.y) end
  end
end

local function dispatch(_, name, ...)
  if name then emit(name, ...) end
  return name ~= nil
end

for _ = 1, ... do
  local tasks = {}
  for i = 1, 100 do tasks[i] = { thread = coroutine.create(behave), actor = { x = i, y = 0 } } end
  while #tasks > 0 do
    for i = #tasks, 1, -1 do
      if not dispatch(coroutine.resume(tasks[i].thread, tasks[i].actor)) then table.remove(tasks, i) end
    end
  end
end
return handled.count
