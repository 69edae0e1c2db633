-- Exercises the debug library.
local up = 1

local function fields(info)
  print(info.what, info.short_src, info.currentline, info.linedefined, info.name, info.namewhat, info.nups)
end

local object = {}
function object:method(a)
  do local gone end
  local b = up
  fields(debug.getinfo(1))
  fields(debug.getinfo(0))
  fields(debug.getinfo(2, "Sl"))
  for i = 1, 3 do print(i, (debug.getlocal(1, i))) end
  print(debug.setlocal(1, 2, "changed"), a, b)
end
object:method(5)
fields(debug.getinfo(fields))
print(debug.getinfo(100), debug.getinfo(1, "f").func == nil, pcall(debug.getlocal, 100, 1))
print(debug.setupvalue(object.method, 1, 2), up, debug.getupvalue(object.method, 1))
print(debug.getupvalue(object.method, 9))
print(debug.getfenv(debug.setfenv(function() end, object)) == object, debug.getfenv(1), debug.gethook())
print(debug.getmetatable(setmetatable({}, { __metatable = 1 })).__metatable, type(debug.getregistry()))

debug.setmetatable(0, { __index = math, __len = function(n) return n end })
print((2.5):floor(), #7, debug.setmetatable(0, nil))

local function recurse(n)
  if n == 0 then coroutine.yield(debug.traceback("here")) error("end") end
  if n == 1 then return recurse(0) end
  recurse(n - 1)
end
for _, depth in ipairs { 3, 19, 20, 21, 22, 40 } do
  local co = coroutine.create(recurse)
  print(coroutine.resume(co, depth))
  print(debug.traceback(co))
  print(coroutine.resume(co))
  print(debug.traceback(co, "dead", 1))
end
print(debug.traceback(object) == object, debug.traceback(nil))
print(coroutine.wrap(function() return xpcall(function() object.missing() end, debug.traceback) end)())

local module = {}
package.seeall(module)
print(module.print == print)
