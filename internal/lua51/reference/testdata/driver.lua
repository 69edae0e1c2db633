-- Runs a batch of programs, each in its own globals, and prints what they show.
-- The batch is a file of programs that each follow a line with their length.
-- The second argument, if any, is a Go module's function that returns its arguments.
local path, share = ...
share = share or function(...) return ... end

local function describe(v, depth)
  local kind = type(v)
  if kind == "string" then
    return string.format("%q", v)
  elseif kind == "number" then
    return v ~= v and "nan" or string.format("%.17g", v)
  elseif kind == "table" and depth < 2 then
    local entries = {}
    for key, value in next, v do
      entries[#entries + 1] = describe(key, depth + 1) .. "=" .. describe(value, depth + 1)
    end
    table.sort(entries)
    return "{" .. table.concat(entries, ",") .. "}"
  elseif kind == "nil" or kind == "boolean" then
    return tostring(v)
  end
  return kind
end

local function show(...)
  local values = { share(...) }
  for i = 1, select("#", ...) do
    values[i] = describe(values[i], 0)
  end
  print(table.concat(values, " "))
  return ...
end

local given = {}

-- lua5.1 cannot yield across a protected call, so its ypcall and yxpcall are
-- coroutines themselves, which pass yields on.
if coroutine.wrap(function() return pcall(coroutine.yield, true) end)() == false then
  local function relay(thread, handler, ok, ...)
    if not ok then return false, (handler(...)) end
    if coroutine.status(thread) == "dead" then return true, ... end
    return relay(thread, handler, coroutine.resume(thread, coroutine.yield(...)))
  end
  local function protected(handler, f, ...)
    local thread = coroutine.create(function(...) return f(...) end)
    return relay(thread, handler, coroutine.resume(thread, ...))
  end
  local function mayYield(f) return coroutine.running() and (type(f) == "function" or getmetatable(f)) end
  function given.pcall(f, ...)
    if mayYield(f) then return protected(function(e) return e end, f, ...) end
    return pcall(f, ...)
  end
  function given.xpcall(f, handler)
    if mayYield(f) then return protected(handler, f) end
    return xpcall(f, handler)
  end
end

local batch = assert(io.open(path, "rb"))
for length in batch:lines() do
  local program, problem = loadstring(batch:read(tonumber(length)), "=program")
  if program then
    local globals = setmetatable({ show = show, share = share }, { __index = _G })
    globals.ypcall, globals.yxpcall = given.pcall or pcall, given.xpcall or xpcall
    show(pcall(setfenv(program, globals), 1, "two", nil))
    debug.sethook()
  else
    show(problem)
  end
  print("--- end of program ---")
end
batch:close()
