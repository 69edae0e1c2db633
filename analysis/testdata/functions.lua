-- Prints "module path parameters" for each public Lua function of the modules
-- named as arguments, and of the tables in them. It needs LuaJIT's debug.getinfo.

---@param module string
---@param t table
---@param prefix string
local function list(module, t, prefix)
  for key, value in pairs(t) do
    if type(key) == "string" and key:match("^%a[%w_]*$") then
      if type(value) == "function" then
        print(module, prefix .. key, debug.getinfo(value, "u").nparams)
      elseif type(value) == "table" and prefix == "" then
        list(module, value, key .. ".")
      end
    end
  end
end

for _, module in ipairs(arg) do
  local value = require(module)
  if type(value) == "table" then list(module, value, "") end
end
