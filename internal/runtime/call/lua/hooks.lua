-- The usual hooks, which are looked up at each call. Passing on variable arguments costs as
-- much as the rest of such a call, so Go also compiles this file with named ones in their place.

local rawget = rawget

local M = {}

---Follows a module's field.
---@param module table
---@param name string
---@param missing function
---@return function
function M.field(module, name, missing)
  return function(...) return (module[name] or missing)(...) end
end

---Follows a global of a plain module.
---@param world World
---@param name string
---@param look fun(): function
---@return function
function M.global(world, name, look)
  local globals, f, value, changes = world[1], nil, nil, nil
  local function again(...)
    f = look()
    value, changes = rawget(globals, name), world.changes
    return f(...)
  end
  return function(...) return (rawget(globals, name) == value and world.changes == changes and f or again)(...) end
end

return M
