-- Takes away trailing spaces and empty last lines. It has one hook, as a method.

local Trim = {}

---@param buffer main.Buffer
function Trim:onSave(buffer)
  local lines = buffer.lines
  for i, line in ipairs(lines) do lines[i] = line:gsub("%s+$", "") end
  while lines[#lines] == "" do table.remove(lines) end
end

return Trim
