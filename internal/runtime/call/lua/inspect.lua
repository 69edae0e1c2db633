-- The debugger's view of a call that is paused. Only evaluate and holds run any of the
-- script's code.

---@type Primitives, Host, Part
local engine, host, part = ...
local worlds, variable = part("worlds"), engine.variable
local format = string.format

---@alias VariableKind "local"|"vararg"|"upvalue"|"environment"

---@class Shown A value as the debugger lists it.
---@field name string?
---@field type string
---@field text string
---@field handle integer? if it has entries
---@field count integer? of those

---@class Listing
---@field count integer
---@field entry fun(i: integer): string, any

local M = {}

local max_text, max_preview = 4096, 5

---What the client may ask for the entries of, until the call goes on.
---@type (fun(): Listing)[]
local handles = {}

function M.release()
  handles = {}
  return true
end

local escapes = { ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t", ['"'] = '\\"', ["\\"] = "\\\\" }

---@param c string
---@return string
local function escape(c) return escapes[c] or format("\\%03d", string.byte(c)) end

---@param value any
---@return boolean
local function is_object(value) return type(value) == "userdata" and type(host.typeof(value)) == "userdata" end

---Returns a value's text, without looking into it.
---@param value any
---@param limit integer of a string's bytes
---@return string
local function brief(value, limit)
  local kind = type(value)
  if kind == "string" then
    local quoted = '"' .. string.gsub(string.sub(value, 1, limit), '[%c"\\]', escape) .. '"'
    return #value > limit and format("%s... (%d bytes)", quoted, #value) or quoted
  end
  if kind == "number" and tonumber(tostring(value)) ~= value then return format("%.17g", value) end
  if kind == "table" then return next(value) == nil and "{}" or "{...}" end
  if kind == "function" or kind == "thread" then return kind end
  if is_object(value) then return host.typeof(value).name end
  if kind == "userdata" or kind == "cdata" then
    local ok, text = pcall(host.text, value)
    return ok and text or kind
  end
  return tostring(value)
end

---@param key any
---@return string
local function label(key)
  return type(key) == "string" and string.find(key, "^[%a_][%w_]*$") and key or "[" .. brief(key, 60) .. "]"
end

---@param keys any[]
---@return any[]
local function sorted(keys)
  table.sort(keys, function(a, b)
    if type(a) ~= type(b) then return type(a) < type(b) end
    return (type(a) == "number" or type(a) == "string") and a < b
  end)
  return keys
end

---@param t table
---@param hidden (fun(key: any): boolean)?
---@return Listing
local function list_table(t, hidden)
  local keys, metatable = {}, getmetatable(t)
  for key in next, t do
    if not hidden or not hidden(key) then keys[#keys + 1] = key end
  end
  sorted(keys)
  return {
    count = #keys + (type(metatable) == "table" and 1 or 0),
    entry = function(i)
      if i > #keys then return "(metatable)", metatable end
      return label(keys[i]), rawget(t, keys[i])
    end,
  }
end

---@param object userdata
---@return Listing
local function list_object(object)
  local keys = host.keys(object)
  if keys and pcall(host.length, object) then sorted(keys) end -- a struct's fields keep their order
  return {
    count = keys and #keys or #object,
    entry = function(i)
      local key = i
      if keys then key = keys[i] end
      return label(key), (select(2, pcall(host.index, object, key)))
    end,
  }
end

---Returns a table's first few entries as a line, and how many it has.
---@param t table
---@return string, integer
local function preview(t)
  local keys, count = {}, 0
  for key in next, t do
    count = count + 1
    if count <= 100 then keys[count] = key end
  end
  local parts = {}
  for i, key in ipairs(sorted(keys)) do
    if i <= max_preview then parts[i] = (key == i and "" or label(key) .. " = ") .. brief(rawget(t, key), 30) end
  end
  if count > max_preview then parts[#parts + 1] = "..." end
  return count == 0 and "{}" or "{ " .. table.concat(parts, ", ") .. " }", count
end

---@param name string?
---@param value any
---@return Shown
local function show(name, value)
  ---@type Shown
  local shown, list = { name = name, type = type(value), text = brief(value, max_text) }, nil
  if type(value) == "table" then
    shown.text, shown.count = preview(value)
    if type(getmetatable(value)) == "table" then shown.count = shown.count + 1 end
    list = list_table
  elseif is_object(value) then
    local ok, listing = pcall(list_object, value)
    shown.type, shown.count, list = shown.text, ok and listing.count or 0, list_object
    if pcall(host.length, value) then
      shown.text = format("%s of %d", shown.type, shown.count)
    elseif shown.count == 0 then -- such as a time
      shown.text = tostring((select(2, pcall(host.text, value))))
    end
  end
  if list and shown.count > 0 then
    handles[#handles + 1] = function() return list(value) end
    shown.handle = #handles
  end
  return shown
end

---Returns the number of the variable that a name means in a function, if it has one.
---@param level integer
---@param kind VariableKind
---@param wanted string
---@return integer?
local function find(level, kind, wanted)
  local found
  for n = 1, math.huge do
    local name = variable(level, kind, n)
    if not name then return found end
    if name == wanted then found = n end
  end
end

---@param level integer
---@param name string
---@return VariableKind?, integer?
local function resolve(level, name)
  local n = find(level, "local", name)
  if n then return "local", n end
  n = find(level, "upvalue", name)
  return n and "upvalue" or nil, n
end

---@param level integer
---@return table
local function globals_of(level)
  local kind, n = "environment", 1
  if not setfenv then kind, n = resolve(level, "_ENV") end
  local globals = kind and select(2, variable(level, kind, n))
  return type(globals) == "table" and globals or engine.paused()[1]
end

---@param level integer
---@return table list, integer length
local function varargs_of(level)
  local list = {}
  for n = 1, math.huge do
    local name, value = variable(level, "vararg", n)
    if not name then return list, n - 1 end
    list[n] = value
  end
end

---@param level integer
---@param kind "local"|"upvalue"
---@return Listing
local function list_variables(level, kind)
  local names, values = {}, {}
  for n = 1, math.huge do
    local name, value = variable(level, kind, n)
    if not name then break end
    if string.find(name, "^[^(]") and name ~= "_ENV" then
      if find(level, kind, name) ~= n then name = name .. " (shadowed)" end
      names[#names + 1], values[#names + 1] = name, value
    end
  end
  local varargs, length = varargs_of(level)
  if kind == "local" and length > 0 then names[#names + 1], values[#names + 1] = "...", varargs end
  return { count = #names, entry = function(i) return names[i], values[i] end }
end

---@param level integer
---@return integer[] handles of the locals, the upvalues and the globals
function M.scopes(level)
  local first = #handles + 1
  handles[first] = function() return list_variables(level, "local") end
  handles[first + 1] = function() return list_variables(level, "upvalue") end
  handles[first + 2] = function() return list_table(globals_of(level), worlds.is_builtin) end
  return { first, first + 1, first + 2 }
end

---@param handle integer
---@param skipped integer
---@param most integer
---@return { entries: Shown[], left: integer }
function M.entries(handle, skipped, most)
  local listing, entries = assert(handles[handle], "no value has that reference")(), {}
  for i = skipped + 1, math.min(skipped + most, listing.count) do entries[#entries + 1] = show(listing.entry(i)) end
  return { entries = entries, left = math.max(listing.count - skipped - most, 0) }
end

---Runs a chunk as if it stood where a function is paused.
---@param level integer
---@param instantiate fun(globals: table): function
---@param words string as for a Script
---@return ...
local function run(level, instantiate, words)
  local world, globals, during = engine.paused(), globals_of(level), handles
  if world.given then worlds.provide(world, worlds.needs_of(words)) end
  engine.enter(world)
  -- A function that the chunk makes may outlast the pause, and then has only the globals.
  local function resolve_now(name)
    if handles == during then return resolve(level, name) end
  end
  local scope = setmetatable({}, {
    __index = function(_, name)
      local kind, n = resolve_now(name)
      if kind then return (select(2, variable(level, kind, n))) end
      local value = globals[name]
      if value == nil then return rawget(world[1], name) end
      return value
    end,
    __newindex = function(_, name, value)
      local kind, n = resolve_now(name)
      if kind then variable(level, kind, n, value) else globals[name] = value end
    end,
  })
  local varargs, length = varargs_of(level)
  return instantiate(scope)((unpack or table.unpack)(varargs, 1, length))
end

---@return Shown[]
local function show_all(...)
  local values, all = { ... }, {}
  for i = 1, select("#", ...) do all[i] = show(nil, values[i]) end
  return all
end

---@return Shown[]
function M.evaluate(level, instantiate, words) return show_all(run(level, instantiate, words)) end

---@return boolean
function M.holds(level, instantiate, words) return run(level, instantiate, words) and true or false end

---@return string
function M.raised()
  local _, raised = engine.paused()
  return type(raised) == "string" and string.sub(raised, 1, max_text) or show(nil, raised).text
end

return M
