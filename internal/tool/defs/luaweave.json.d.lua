---@meta luaweave.json

---@class luaweave.json
local json = {}

---What a null in a list decodes to.
---@type luaweave.null
json.null = nil

---Returns a value's JSON. An empty table is `{}`, unless it is a `luaweave.array`.
---@param value any
---@return string
function json.encode(value) end

---Returns the value of some JSON, or raises.
---@param text string
---@return any
function json.decode(text) end

return json
