-- Tables that implement Go's interfaces.

---@type Primitives, Host, Part
local _, host, part = ...
local invoke = part("invoke")

---@alias Method [string, string, boolean] its two names, and whether it is optional

local M = {}

---Returns a function that calls a method of self, looking it up each time as a
---script would; or nil if self has none by either name.
---@param self table
---@param method Method
---@param bare boolean? whether the method takes no self
---@return function?
local function bind(self, method, bare)
  local key = self[method[1]] ~= nil and method[1] or method[2]
  if bare then return invoke.callable(self[key]) end
  if invoke.callable(self[key]) then
    return function(...) return self[key](self, ...) end
  end
end

---@param name string
---@return string
local function squashed(name) return string.lower((string.gsub(name, "_", ""))) end

---Reports whether self does without an optional method. It refuses one under a name
---such as on_save, which would silently never be called.
---@param self table
---@param method Method
---@param owner string what messages call self
---@return boolean
local function is_left_out(self, method, owner)
  local key = self[method[1]] ~= nil and method[1] or method[2]
  if self[key] ~= nil then
    if invoke.callable(self[key]) then return false end
    host.no_function(string.format("%s has a %s as %q, where it needs a function", owner, type(self[key]), key), "", {})
  end
  if not method[3] then return false end
  for name, value in next, self do
    if type(name) == "string" and type(value) == "function" and squashed(name) == squashed(key) then
      host.no_function(string.format("%s has the function %q, which must be named %q or %q to be called", owner, name, method[1], method[2]), "", {})
    end
  end
  return true
end

---@param version Version
---@param name string a module
---@param method Method
---@return function? nil for one that is optional and absent
function M.method(version, name, method)
  local offer, file, module = invoke.offer_of(version, name)
  for i = 1, module.seen and 2 or 0 do offer[method[i]] = part("globals").get(version.main, module, method[i]) end
  if is_left_out(offer, method, file) then return nil end
  return bind(offer, method, offer ~= module.value)
    or invoke.no_function(string.format("%s has no method %q or %q", file, method[1], method[2]), method[2], offer)
end

---Binds a method anew, since the table may have changed.
---@param self table
---@param method Method
---@return function? nil for one that is optional and absent
function M.bind(self, method)
  if is_left_out(self, method, "the table") then return nil end
  return bind(self, method) or host.no_function(string.format("the table has no method %q or %q", method[1], method[2]), "", {})
end

---The tables that stand for Go's values, and the other way round.
---@type table<userdata, table>, table<table, userdata>
local tables, origins = setmetatable({}, { __mode = "v" }), setmetatable({}, { __mode = "k" })

---@param self table
---@param ... Method
---@return userdata? origin, function|false ...
function M.implement(self, ...)
  local methods, missing = { ... }, {}
  for i = 1, #methods do
    local method = methods[i]
    methods[i] = bind(self, method) or false
    if not methods[i] and not is_left_out(self, method, "the table") then
      missing[#missing + 1] = string.format("%q or %q", method[1], method[2])
    end
  end
  if missing[1] then host.no_function("the table has no method " .. table.concat(missing, ", and no "), "", {}) end
  return origins[self], (table.unpack or unpack)(methods)
end

---Returns the table that stands for a Go value.
---@param origin userdata
---@param ... Method|function each method, and then its function
---@return table
function M.table_of(origin, ...)
  local t = tables[origin]
  if not t then
    t = {}
    for i = 1, select("#", ...), 2 do
      local method, f = select(i, ...)
      t[method[1]], t[method[2]] = f, f
    end
    tables[origin], origins[t] = t, origin
  end
  return t
end

return M
