local text = ("GET /shop/items?id=1234&sort=price HTTP/1.1 status=200 bytes=5120\n"):rep(50)
local total = 0
for line in text:gmatch("[^\n]+") do
  local method, path = line:match("^(%u+) (%S+)")
  total = total + #method + #path + line:find("status=%d+")
  for key, value in line:gmatch("(%w+)=(%w+)") do total = total + #key + #value end
end
return total + #text:gsub("%d+", "<%0>") + #text:gsub("%a+", string.upper)
