---@meta luaweave

---A 64-bit integer that a Lua number cannot hold. It has equality, order, `tostring`,
---`..` and `%d`, and can be a table key. Its arithmetic is exact, or raises.
---@class luaweave.int64
---@operator add(integer|luaweave.int64): integer|luaweave.int64
---@operator sub(integer|luaweave.int64): integer|luaweave.int64
---@operator mul(integer|luaweave.int64): integer|luaweave.int64
---@operator div(integer|luaweave.int64): integer|luaweave.int64
---@operator mod(integer|luaweave.int64): integer|luaweave.int64
---@operator unm: integer|luaweave.int64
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

---Makes an exact 64-bit integer: a number, if a number can hold it.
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

---Returns the very table that the last version of the scripts kept under a name, or
---else this one. `upgrade` gets a kept table once the reload has succeeded.
---@generic T: table
---@param name string
---@param initial T
---@param upgrade? fun(kept: T)
---@return T
function luaweave.keep(name, initial, upgrade) end

---Calls f once, when this version of the scripts is replaced, rejected or closed.
---@param f fun()
function luaweave.on_unload(f) end

return luaweave
