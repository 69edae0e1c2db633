-- Runs a batch of programs, each in its own globals, and prints what they show.
-- The batch is a file of programs that each follow a line with their length.
local path = ...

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
  local values = { ... }
  for i = 1, select("#", ...) do
    values[i] = describe(values[i], 0)
  end
  print(table.concat(values, " "))
  return ...
end

local batch = assert(io.open(path, "rb"))
for length in batch:lines() do
  local program, problem = loadstring(batch:read(tonumber(length)), "=program")
  if program then
    show(pcall(setfenv(program, setmetatable({ show = show }, { __index = _G })), 1, "two", nil))
  else
    show(problem)
  end
  print("--- end of program ---")
end
batch:close()
