---@meta

-- The globals that the server gives each room, for lua-language-server.

---@type main.Store
store = nil

---How long a step on easy ground takes, in nanoseconds.
---@type integer
pace = nil

---@type string
room_name = nil
