-- The metatable of Go's objects.

---@type Primitives, Host, Part
local engine, host, part = ...
local objects = engine.objects

local M = {}

---The iterator of ipairs.
---@param list userdata
---@param i integer
function M.next_item(list, i)
  local item = list[i + 1]
  if item ~= nil then return i + 1, item end
end

---The iterator of pairs for a list, which may have gaps.
---@param list userdata
---@param last integer
function M.next_present(list, last)
  local i, item = last + 1, list[last + 1]
  while item == nil and i < #list do
    i = i + 1
    item = list[i]
  end
  if item ~= nil then return i, item end
  return nil
end

---Returns a function of the string library as a method of what has a text.
---@param name string
---@return function?
function M.text_method(name)
  local f = string[name]
  return f and function(self, ...) return f(tostring(self), ...) end
end

---@param operator string
local function operate(operator, a, b)
  local result, method, swapped = host.operate(operator, a, b)
  if not method then return result end
  if swapped then return (method(b, a)) end
  return (method(a, b))
end

---@param operand any
---@return string|number
local function joinable(operand)
  local kind = type(operand)
  if kind == "userdata" then return host.text(operand, true) end
  if kind ~= "string" and kind ~= "number" then host.complain("attempt to concatenate a " .. kind .. " value") end
  return operand
end

objects.__metatable = false
objects.__index, objects.__newindex, objects.__len = host.index, host.assign, host.length

for operator in string.gmatch("eq add sub mul div mod pow unm idiv", "%a+") do
  objects["__" .. operator] = function(a, b) return operate(operator, a, b) end
end

function objects.__lt(a, b) return operate("compare", a, b) < 0 end
function objects.__le(a, b) return operate("compare", a, b) <= 0 end
function objects.__tostring(object) return host.text(object) end
function objects.__concat(a, b) return joinable(a) .. joinable(b) end
function objects.__ipairs(list) return M.next_item, list, 0 end

function objects.__call(object, ...)
  if host.is_sequence(object) then return part("sequences").call(object, ...) end
  return host.construct(object, ...)
end

function objects.__pairs(object)
  local keys, i = host.keys(object), 0
  if not keys then return M.next_present, object, 0 end
  return function()
    while i < #keys do
      i = i + 1
      local value = object[keys[i]]
      if value ~= nil then return keys[i], value end
    end
  end, object, nil
end

function engine.hooks.library(name, ...) return part("library").call(name, ...) end

return M
