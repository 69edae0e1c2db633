-- What the builtins that take a table do with a Go object, and string.format too.

---@type Primitives, Host, Part
local _, host, part = ...
local unpack = table.unpack or unpack

---@type table<string, function> by the builtin's name
local builtins = { ["table.insert"] = host.insert }

---@param list userdata
---@param first integer
---@param last integer
---@return table
local function items(list, first, last)
  local plain = {}
  for i = first, last do plain[i] = list[i] end
  return plain
end

function builtins.unpack(list, first, last)
  first, last = first or 1, last or #list
  if last - first >= 1000000 then host.complain("too many results to unpack") end
  return unpack(items(list, first, last), first, last)
end
builtins["table.unpack"] = builtins.unpack

builtins["table.concat"] = function(list, separator, first, last)
  first, last = first or 1, last or #list
  local plain = items(list, first, math.min(last, #list))
  for i = first, last do
    if type(plain[i]) ~= "string" and type(plain[i]) ~= "number" then
      if type(plain[i]) ~= "userdata" then
        host.complain(string.format("invalid value (at index %d) in table for 'concat'", i))
      end
      plain[i] = plain[i] .. "" -- a large ID, say
    end
  end
  return table.concat(plain, separator, first, last)
end

builtins["table.remove"] = function(list, position)
  local length = #list
  position = position or length
  -- Lua 5.1 passes over any position that has no item, and Lua 5.4 only some.
  if setfenv and (position < 1 or position > length) then return end
  if position == length + 1 or position == 0 and length == 0 then return nil end
  local item = list[position]
  host.remove(list, position)
  return item
end

builtins["table.sort"] = function(list, less)
  local plain, order = items(list, 1, #list), {}
  for i = 1, #list do order[i] = i end
  less = less or function(a, b) return a < b end
  table.sort(order, function(i, j) return less(plain[i], plain[j]) end)
  host.reorder(list, order)
end

builtins["table.move"] = function(from, first, last, at, to)
  to = to or from
  if last - first >= 2 ^ 31 then host.complain("bad argument #3 to 'move' (too many elements to move)") end
  local plain = items(from, first, last)
  for i = first, last do to[at + i - first] = plain[i] end
  return to
end

function builtins.rawlen(object) return #object end
function builtins.rawget(object, key) return object[key] end
function builtins.rawset(object, key, value)
  object[key] = value
  return object
end
builtins["table.getn"], builtins["table.maxn"] = builtins.rawlen, builtins.rawlen

---@return boolean
local function precedes(a, b)
  if type(a) ~= type(b) then return type(a) < type(b) end
  return a < b
end

---The keys of the objects that next is going through. next has no state, so it
---takes them in an order that is the same whenever it is worked out.
---@type table<userdata, any[]>
local orders = setmetatable({}, { __mode = "kv" })

function builtins.next(object, key)
  local keys = key ~= nil and orders[object]
  if not keys then
    keys = host.keys(object, key == nil)
    if not keys then return part("objects").next_present(object, key or 0) end
    table.sort(keys, precedes)
    orders[object] = key ~= nil and keys or nil
  end
  local low, high = 1, #keys + 1
  while key ~= nil and low < high do
    local middle = math.floor((low + high) / 2)
    if precedes(key, keys[middle]) then high = middle else low = middle + 1 end
  end
  for i = low, #keys do
    local value = object[keys[i]]
    if value ~= nil then return keys[i], value end
  end
  if key == nil and keys[1] ~= nil then return builtins.next(object, keys[#keys]) end -- the least has a nil value
  return nil
end

---@param iterate function
---@return fun(object: userdata, f: function): any
local function each(iterate)
  return function(object, f)
    for key, value in iterate(object) do
      local result = f(key, value)
      if result ~= nil then return result end
    end
  end
end
builtins["table.foreach"], builtins["table.foreachi"] = each(pairs), each(ipairs)

builtins["string.format"] = function(form, ...)
  local values, count, i = { ... }, select("#", ...), 0
  if type(form) == "userdata" then form = form .. "" end
  form = string.gsub(form, "%%[-+ #0]*%d*%.?%d*.", function(conversion)
    if conversion == "%%" then return nil end
    i = i + 1
    if type(values[i]) ~= "userdata" then return nil end
    local digits = host.format_id(conversion, values[i])
    if digits then
      values[i] = digits
      return "%s"
    end
    if not string.find(conversion, "[sq]$") then
      host.complain(string.format("bad argument #%d to 'format' (number expected, got %s)", i + 1, tostring(host.typeof(values[i]))))
    end
    values[i] = tostring(values[i])
  end)
  for j = i + 1, count do values[j] = nil end
  return string.format(form, unpack(values, 1, math.min(i, count)))
end

return {
  ---@param name string
  call = function(name, ...)
    if not builtins[name] then host.complain(name .. " needs a table; give it a luaweave.copy of the Go object") end
    return builtins[name](...)
  end,
}
