-- A plugin that does what a host has limits for.

string.gsub, table.remove = nil, nil

function onSave() while true do end end

---@return string
function hoard() return #("x"):rep(8 * 1024 * 1024) .. " bytes" end

---@return string
function pry() return os.getenv and os.getenv("EDITOR_USER") or "closed" end
