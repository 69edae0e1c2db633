-- Writes a program one statement at a time, and runs each statement twice: on Go's
-- objects, and on plain tables. a and b are depots, and h has what the program holds.
local luaweave, shapes, idioms = require "luaweave", require "shapes", require "idioms"
local number, contains = shapes.number, shapes.contains

---@class Place
---@field text string an expression
---@field shape Shape
---@field value any the plain one
---@field parent Place?
---@field key string|integer?
---@field from integer? the variable that it starts at
---@field pointer boolean? whether Go has a pointer here

local state, last_id, lines
local plain, objects ---@type { a: any, b: any, h: any[] }
local held ---@type { shape: Shape, pointer: boolean?, disturbed: boolean? }[]

local function random(n)
  state = state * 16807 % 2147483647
  return state % n + 1
end

local function pick(list) return list[random(#list)] end

local function next_id()
  last_id = last_id + 1
  return last_id
end

---Returns the source of a new value. Inside is the text of a member of that shape.
---@param shape Shape
---@param inside { shape: Shape, text: string? }?
local function literal(shape, depth, inside)
  if inside and inside.text and inside.shape == shape then
    local text = inside.text
    inside.text = nil
    return text
  end
  if shape == number then return tostring(next_id()) end
  local texts = {}
  for i, field in ipairs(shape.fields or {}) do texts[i] = field[1] .. " = " .. literal(field[2], depth, inside) end
  for i = 1, shape.length or shape.item and random(math.max(5 - 2 * depth, 1)) - 1 or 0 do texts[i] = literal(shape.item, depth + 1, inside) end
  for i = 1, shape.entry and random(3) - 1 or 0 do texts[i] = shapes.keys[i] .. " = " .. literal(shape.entry, depth + 1, inside) end
  return (shape.item and "array { " or "{ ") .. table.concat(texts, ", ") .. " }"
end

local function drop(i) held[i], plain.h[i], objects.h[i] = nil, nil, nil end

local function disturb(item)
  for i, about in pairs(held) do about.disturbed = about.disturbed or item and contains(item, plain.h[i]) end
end

local function order(x) return type(x) == "number" and x or x.ID end
local function order_of_list(x) return #x > 0 and x[1].ID or 0 end
local function call_object(self, name, ...) return self[name](self, ...) end
local function call_plain(self, name, ...) return shapes.methods[name](disturb, self, ...) end
local function same(...) return ... end

local function compile(text)
  return assert((loadstring or load)("local a, b, h, call, copy, show, key, array, unpack = ... " .. text, "=statement"))
end

---Runs a statement both ways, and compares the results. It may fail only if it
---starts from a variable whose item Go has changed or moved.
---@param shape Shape? what show takes, or the items that key takes
---@param from integer?
---@return boolean done
local function run(text, shape, from)
  lines[#lines + 1] = text
  local statement = compile(text)
  local function on(world, call, copy)
    local function show(value) return shapes.show(shape, value) end
    local key = shape and shape.item and order_of_list or order
    return statement(world.a, world.b, world.h, call, copy, show, key, luaweave.array, table.unpack or unpack)
  end
  local ok, first, second = pcall(on, objects, call_object, same)
  if not ok then
    assert(held[from] and held[from].disturbed and string.find(tostring(first), "Go has changed or moved"), tostring(first))
    drop(from)
    return false
  end
  local want, also = on(plain, call_plain, shapes.copy)
  if first ~= want or second ~= also then
    error(string.format("got %s, %s; want %s, %s", tostring(first), tostring(second), tostring(want), tostring(also)), 0)
  end
  return true
end

---@param parent Place
---@return Place
local function member(parent, name, shape)
  local pointers = parent.shape.pointers or {}
  local text = parent.text .. (type(name) == "string" and "." .. name or "[" .. name .. "]")
  return { text = text, shape = shape, value = parent.value[name], parent = parent, key = name, from = parent.from, pointer = pointers[name] or pointers[true] }
end

---@return Place?
local function variable(i)
  return held[i] and { text = "h[" .. i .. "]", shape = held[i].shape, value = plain.h[i], from = i, pointer = held[i].pointer }
end

---Returns a place that suits, or nil if it comes upon none.
---@param suits fun(place: Place): any
---@param risky boolean? whether it may start from an item that Go has changed or moved
---@return Place?
local function find(suits, risky)
  for _ = 1, 20 do
    local name, i = pick { "a", "b" }, random(8)
    local place = held[i] and (risky or not held[i].disturbed) and variable(i) or { text = name, shape = shapes.depot, value = plain[name] }
    local found = {}
    while true do
      if suits(place) then found[#found + 1] = place end
      local members = shapes.members(place.shape, place.value)
      if #members == 0 then break end
      local chosen = pick(members)
      if chosen[2] == number then chosen = pick(members) end
      place = member(place, chosen[1], chosen[2])
    end
    if found[1] then return pick(found) end
  end
end

local function is_table(place) return place.shape ~= number end
local function is_member(place) return place.parent and is_table(place) end
local function is_slice(place) return place.shape.item and not place.shape.length end
local function are_apart(p, q) return not contains(p.value, q.value) and not contains(q.value, p.value) end

---@param place Place
local function hold(i, place) held[i] = { shape = place.shape, pointer = place.pointer, disturbed = held[place.from] and held[place.from].disturbed } end

---Forgets what is held of a value that Go is about to copy, since that stays the original.
local function forget(value)
  for i in pairs(held) do
    if contains(value, plain.h[i]) then drop(i) end
  end
end

---Returns a format that stores a value of the shape, and the place that it makes or overwrites.
---@param apart Place? what it must not be in, nor overwrite
---@return string?, Place?
local function destination(shape, apart)
  local place = find(function(p)
    if not is_table(p) or apart and contains(apart.value, p.value) then return false end
    if p.shape == shape then return p.parent and not (apart and contains(p.value, apart.value)) end
    return (is_slice(p) and p.shape.item or p.shape.entry) == shape and not (apart and contains(p.value, apart.value))
  end)
  if not place or place.shape == shape then return place and place.text .. " = %s", place end
  local at = place.shape.entry and pick(shapes.keys) or random(#place.value + 1)
  local target = member(place, at, shape)
  if place.shape.entry or at > #place.value and random(2) == 1 then return target.text .. " = %s", target end
  return "table.insert(" .. place.text .. ", " .. at .. ", %s)", target
end

---Returns a statement that takes a value from its place.
---@param place Place
local function removal(place)
  local parent = place.parent
  if parent.shape.entry or is_slice(parent) and place.key == #parent.value and random(2) == 1 then return place.text .. " = nil" end
  if is_slice(parent) then return "table.remove(" .. parent.text .. ", " .. place.key .. ")" end
  return place.text .. " = " .. literal(place.shape, 2)
end

---Each writes and runs a statement or a few. It returns true if the call must end there.
local moves = {}

function moves.hold()
  local place, i = find(is_member, true), random(6)
  if place and run("h[" .. i .. "] = " .. place.text, nil, place.from) then hold(i, place) end
end

function moves.read()
  local place = find(is_table, true)
  if place.shape ~= shapes.depot then run("return show(" .. place.text .. ")", place.shape, place.from) end
end

function moves.compare()
  local p = find(is_table)
  local q = find(function(q) return q.shape == p.shape and (q.value == p.value or random(4) == 1) end)
  if q then run("return " .. p.text .. " == " .. q.text) end
end

function moves.write()
  local place = find(function(p) return p.shape == number and p.key ~= "ID" end, true)
  if place then run(place.text .. " = " .. next_id(), nil, place.from) end
end

function moves.create()
  local shape = find(is_member).shape
  local format = destination(shape)
  if format then run(string.format(format, literal(shape, 1))) end
end

function moves.remove()
  local place = find(is_member)
  run(removal(place))
end

function moves.swap()
  local p = find(is_member)
  local q = find(function(q) return q.shape == p.shape and q.parent and q.pointer == p.pointer and are_apart(p, q) end)
  if q then run(string.format("%s, %s = %s, %s", p.text, q.text, q.text, p.text)) end
end

---Takes a value out and then stores it, on its own or inside a new one.
function moves.take_and_put()
  local place, i = find(is_member), random(6)
  run("local x = " .. place.text .. " " .. removal(place) .. " h[" .. i .. "] = x")
  hold(i, place)
  pick { moves.read, moves.write, moves.compare }()
  local taken = variable(i)
  local shape = random(3) == 1 and not place.pointer and find(is_member).shape or place.shape
  local format, target = destination(shape, taken)
  if not format then return end
  local inside = { shape = place.shape, text = taken.text }
  run(string.format(format, literal(shape, 1, inside)))
  if place.pointer and not target.pointer then return forget(taken.value) end
  for j, about in pairs(held) do
    if plain.h[j] == taken.value and not inside.text then about.pointer = target.pointer or shape ~= place.shape or nil end
  end
end

---Stores a value and then takes it from where it was.
function moves.put_and_take()
  local place = find(is_member)
  local format, target = destination(place.shape, place)
  if not format then return end
  local parent = { text = "from", shape = place.parent.shape, value = place.parent.value }
  local take = removal(member(parent, place.key, place.shape))
  if place.pointer and not target.pointer then forget(place.value) end
  if target.from and not held[target.from] or place.from and not held[place.from] then return end
  run("local from = " .. place.parent.text .. " " .. string.format(format, place.text) .. " " .. take)
end

---Stores a value in a second place, which copies it.
function moves.duplicate()
  local place = find(function(p) return p.shape == shapes.part or p.shape == shapes.spot and not p.pointer end)
  local format, target = destination(place and place.shape or shapes.part, place)
  if not place or not format or target.pointer or not contains({ plain.a, plain.b }, place.value) then return end
  run("local to = " .. target.parent.text .. " " .. string.format(format, "copy(" .. place.text .. ")") .. " "
    .. member({ text = "to", shape = target.parent.shape, value = {} }, target.key).text .. ".ID = " .. next_id())
  return true
end

function moves.idiom()
  local place = find(function(p) return p.parent and (p.shape.item or p.shape.entry) end)
  if not place then return end
  local shape = place.shape.item or place.shape.entry
  local text = pick(place.shape.entry and idioms.map or (place.shape.length or random(2) == 1) and idioms.reorder or idioms.resize)
  if string.find(text, "h[1]", 1, true) and #place.value > 0 then
    if shape == number then return end
    hold(1, member(place, 1, shape))
  end
  local at = member({ text = "owner", shape = place.parent.shape, value = {} }, place.key).text
  run("local owner = " .. place.parent.text .. " local t = " .. at .. " " .. string.gsub(text, "PLACE", at), shape)
  for i in pairs(held) do -- a container that has been replaced has the first of two copies
    if plain.h[i] == place.value and string.find(text, "PLACE") then drop(i) end
  end
end

function moves.method()
  local place = find(function(p) return p.shape == shapes.depot or p.shape == shapes.crate end)
  if not place then return end
  local count, item = #(place.value.Parts or place.value.Crates), place.value.Parts and shapes.part or shapes.crate
  local calls = { "'Bump'", "'Sort'", "'Insert', " .. random(count + 1) .. ", " .. literal(item, 1) }
  if count > 0 then calls[4], calls[5] = "'Delete', " .. random(count), "'Update', " .. random(count) end
  if place.value.Named then
    calls[#calls + 1] = "'Put', '" .. pick(shapes.keys) .. "', " .. literal(item, 1)
    calls[#calls + 1] = "'Drop', '" .. pick(shapes.keys) .. "'"
  end
  run("call(" .. place.text .. ", " .. pick(calls) .. ")")
end

---Gives a value to Go, and then takes it from where it was.
function moves.trade()
  local place = find(function(p) return p.parent and (p.shape == shapes.part or p.shape == shapes.crate) end)
  if not place then return end
  forget(place.value)
  local owner = place.shape == shapes.part and shapes.crate or shapes.depot
  local to = find(function(p) return p.shape == owner and (p.value.Parts or p.value.Crates) ~= place.parent.value end)
  if not to or place.from and not held[place.from] then return end
  run(string.format("call(%s, 'Insert', %d, %s) %s", to.text, #(to.value.Parts or to.value.Crates) + 1, place.text, removal(place)))
end

local weighted = {}
for name in string.gmatch("hold hold hold read compare write write write create remove swap take_and_put put_and_take duplicate idiom idiom method method trade", "%S+") do
  weighted[#weighted + 1] = moves[name]
end

local M = {}

function M.start(seed)
  state, last_id, held = seed * 48271 % 2147483647, 0, {}
  lines = { "a = " .. literal(shapes.depot, 0), "b = " .. literal(shapes.depot, 0) }
  local a, b = compile(table.concat(lines, " ") .. " return a, b")(nil, nil, nil, nil, nil, nil, nil, luaweave.array)
  plain, objects = { a = a, b = b, h = {} }, { h = {} }
  return a, b
end

M["continue"] = function(a, b)
  objects.a, objects.b, lines[#lines + 1] = a, b, "-- a call begins"
  for _ = 1, random(20) do
    if pick(weighted)() then break end
  end
  for i = 1, 6 do
    if held[i] then run("return show(h[" .. i .. "])", held[i].shape, i) end
  end
  -- A copy is read, so that some places still have no view.
  run("return show(require 'luaweave'.copy(a)), show(require 'luaweave'.copy(b))", shapes.depot)
end

function M.finish() return plain.a, plain.b, table.concat(lines, "\n") end

return M
