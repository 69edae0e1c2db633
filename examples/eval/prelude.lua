-- Runs before each script, in its globals, and gives it what Redis would.

---The connection's own commands, which are a parameter of Run.
---@type fun(...: string): string?
local command = call
call = nil

local unpack = unpack or table.unpack

redis = {}

---@param ... string|number
---@return string|false
function redis.call(...)
  local words = { ... }
  for i, word in ipairs(words) do words[i] = tostring(word) end
  return command(unpack(words)) or false
end

---@param ... string|number
---@return string|false|{ err: string }
function redis.pcall(...)
  local ok, reply = pcall(redis.call, ...)
  if ok then return reply end
  return { err = tostring(reply) }
end

cjson = require "luaweave.json"
bit = require "bit"

setmetatable(_G, {
  __index = function(_, name) error("no global is named " .. tostring(name), 2) end,
  __newindex = function(_, name) error("a script may not make the global " .. tostring(name), 2) end,
})
