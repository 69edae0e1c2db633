---@type integer, integer
local a, b = a, b
return a + b
