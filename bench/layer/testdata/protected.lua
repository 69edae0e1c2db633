local function check(n)
  if n % 10 == 0 then error("multiple of ten") end
  return n
end

local passed = 0
for i = 1, 5000 do
  if pcall(check, i) then passed = passed + 1 end
end
return passed
