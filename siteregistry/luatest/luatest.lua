-- What a test is given as t. This runs before the test's file, and keeps the builtins
-- that it needs, since a test may replace them.

local error, next, pairs, pcall, print, rawequal, select, setmetatable, tonumber, tostring, type =
    error, next, pairs, pcall, print, rawequal, select, setmetatable, tonumber, tostring, type
local concat, sort = table.concat, table.sort
local byte, find, format, gsub, sub = string.byte, string.find, string.format, string.gsub, string.sub
local copy = require("luaweave").copy

local max_differences, max_items, max_text = 20, 8, 200

---@param verdict "fail"|"skip"
---@param message string
---@param note any? the test's own words, which come first
local function stop(verdict, message, note)
  if note ~= nil then message = tostring(note) .. ": " .. message end
  error({ luatest = verdict, message = message })
end

local escapes = { ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t", ['"'] = '\\"', ["\\"] = "\\\\" }

---@param text string
---@return string
local function quote(text)
  return '"' .. gsub(text, '[%c"\\]', function(c) return escapes[c] or format("\\%03d", byte(c)) end) .. '"'
end

---Returns the entries of a table or a Go object, or nil for any other value.
---@param value any
---@return table?
local function entries(value)
  if type(value) == "userdata" then value = select(2, pcall(copy, value)) end
  if type(value) ~= "table" then return nil end
  local all = {}
  for key, item in pairs(value) do all[key] = item end
  return all
end

---Returns the keys of some tables, numbers first, in order.
---@param ... table
---@return any[]
local function keys_of(...)
  local keys, seen = {}, {}
  for _, t in next, { ... } do
    for key in next, t do
      if not seen[key] then keys[#keys + 1], seen[key] = key, true end
    end
  end
  sort(keys, function(a, b)
    if type(a) ~= type(b) then return type(a) < type(b) end
    if type(a) == "number" then return a < b end
    return tostring(a) < tostring(b)
  end)
  return keys
end

---@param key any
---@return boolean
local function is_name(key) return type(key) == "string" and find(key, "^[%a_][%w_]*$") ~= nil end

---Returns a value as one short line.
---@param value any
---@param depth integer?
---@return string
local function show(value, depth)
  if type(value) == "string" then
    return #value > max_text and quote(sub(value, 1, max_text)) .. "..." or quote(value)
  end
  if type(value) == "number" and tonumber(tostring(value)) ~= value then return format("%.17g", value) end
  local all = entries(value)
  if not all then return tostring(value) end
  if next(all) == nil then return "{}" end
  if depth == 2 then return "{...}" end
  local parts = {}
  for i, key in pairs(keys_of(all)) do
    if i <= max_items then
      local label = key == i and "" or is_name(key) and key .. " = " or "[" .. show(key, 2) .. "] = "
      parts[i] = label .. show(all[key], (depth or 0) + 1)
    else
      parts[max_items + 1] = "..."
    end
  end
  return "{ " .. concat(parts, ", ") .. " }"
end

---@param got any
---@param want any
---@return string
local function contrast(got, want)
  if type(got) ~= "string" or type(want) ~= "string" or #got <= max_text and #want <= max_text then
    return format("got %s, want %s", show(got), show(want))
  end
  local at = 1
  while byte(got, at) == byte(want, at) do at = at + 1 end
  return format("from byte %d: got %s, want %s", at, show(sub(got, at)), show(sub(want, at)))
end

---Adds a line to found for each place where two values differ.
---@param got any
---@param want any
---@param path string
---@param found string[]
---@param seen table<any, table<any, true>> the pairs that have been compared, so that a cycle ends
local function compare(got, want, path, found, seen)
  if got == want or got ~= got and want ~= want then return end
  local a, b = entries(got), entries(want)
  if not a or not b then
    found[#found + 1] = (path == "" and "" or path .. ": ") .. contrast(got, want)
    return
  end
  seen[got] = seen[got] or {}
  if seen[got][want] then return end
  seen[got][want] = true
  local keys = keys_of(a, b)
  for i = 1, #keys do
    local key = keys[i]
    compare(a[key], b[key], path .. (is_name(key) and "." .. key or "[" .. show(key, 2) .. "]"), found, seen)
  end
end

---@class luatest.T
local T = {}

---@param self any
---@param method string
local function check_self(self, method)
  if not rawequal(self, T) then stop("fail", format("call it with a colon, as t:%s(...)", method)) end
end

---Ends the test unless two values are equal. Tables and Go objects are compared by their entries.
---@param got any
---@param want any
---@param note any?
function T:equal(got, want, note)
  check_self(self, "equal")
  local found = {}
  compare(got, want, "", found, {})
  if #found == 0 then return end
  if not entries(got) or not entries(want) then stop("fail", found[1], note) end
  local listed = concat(found, "\n    ", 1, #found < max_differences and #found or max_differences)
  if #found > max_differences then listed = format("%s\n    and %d more", listed, #found - max_differences) end
  stop("fail", "the tables differ:\n    " .. listed, note)
end

---Ends the test unless a function raises an error, which it returns.
---@param f function
---@param text string? that the error's message must contain
---@return any
function T:raises(f, text)
  check_self(self, "raises")
  if type(f) ~= "function" then stop("fail", format("t:raises: got %s, want a function", show(f))) end
  local ok, raised = pcall(f)
  if ok then stop("fail", "got no error" .. (text and ", want one with " .. quote(text) or "")) end
  if type(raised) == "table" and raised.luatest then error(raised) end
  local message = tostring(type(raised) == "table" and raised.message or raised)
  if text and not find(message, text, 1, true) then
    stop("fail", format("got the error %s, want one with %s", show(message), quote(text)))
  end
  return raised
end

---Adds a line to the test's output, with tables spelt out.
function T:log(...)
  check_self(self, "log")
  local parts = { ... }
  for i = 1, select("#", ...) do parts[i] = type(parts[i]) == "string" and parts[i] or show(parts[i]) end
  print(concat(parts, " "))
end

---Ends the test, which neither passes nor fails.
---@param why string?
function T:skip(why)
  check_self(self, "skip")
  stop("skip", tostring(why or "skipped"))
end

setmetatable(T, {
  __index = function(_, name) stop("fail", format("t has no method %s; it has equal, raises, log and skip", show(name))) end,
})

local M = {}

---@param tests any what a file has returned
---@return string[]
function M.list(tests)
  local names = {}
  for name, test in pairs(type(tests) == "table" and tests or {}) do
    if type(test) == "function" then
      if type(name) ~= "string" then stop("fail", format("the test at [%s] has no name", show(name))) end
      names[#names + 1] = name
    end
  end
  return names
end

---@param tests table<string, fun(t: luatest.T)>
---@param name string
function M.run(tests, name) tests[name](T) end

return M
