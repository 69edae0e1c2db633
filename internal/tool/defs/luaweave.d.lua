---@meta luaweave

---A 64-bit integer that a Lua number cannot hold. It has equality and order among
---its kind, `tostring` and `..`, and can be a table key. Arithmetic on it raises.
---@class luaweave.int64
---@operator concat(string|number|luaweave.int64): string

---The type of `luaweave.null`.
---@class luaweave.null

---The Go type of an object. Calling it makes a new one.
---@class luaweave.Type
---@field [string] any
---@overload fun(value?: any): any

---@class luaweave
local luaweave = {}

---Stands for nil where nil would leave a hole in a list. Go gets it as nil.
---@type luaweave.null
luaweave.null = nil

---Marks a table as an array, so that it is one in Go even when it is empty.
---@generic T
---@param items? T[]
---@return T[]
function luaweave.array(items) end

---Makes an exact 64-bit integer.
---@param digits string|integer
---@return luaweave.int64|integer
function luaweave.int64(digits) end

---Returns the Go type of an object, or the name of any other value's Lua type.
---@param value any
---@return luaweave.Type|string
function luaweave.typeof(value) end

---Makes a plain table of an object or a view, or a shallow copy of a table.
---@generic T
---@param value T
---@return T
function luaweave.copy(value) end

return luaweave
