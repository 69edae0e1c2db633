-- Building text with .., format and concat, and taking it apart with patterns.
local words = { "alpha", "beta", "gamma", "delta", "<epsilon>", "zeta & eta" }
local escapes = { ["<"] = "&lt;", [">"] = "&gt;", ["&"] = "&amp;" }

local total = 0
for _ = 1, ... do
  local rows = {}
  for i = 1, 500 do
    local cells = ""
    for k = 1, 3 do cells = cells .. "<td>" .. words[(i + k) % #words + 1]:gsub("[<>&]", escapes) .. "</td>" end
    rows[#rows + 1] = string.format('<tr id="%d" class="%s">%s%5.2f</tr>', i, words[i % 4 + 1]:upper(), cells, i / 7)
  end
  local page, counts = table.concat(rows, "\n"), {}
  for word in page:gmatch("%a+") do counts[word] = (counts[word] or 0) + 1 end
  for line in page:gmatch("[^\n]+") do total = total + tonumber(line:match('id="(%d+)"')) + line:find("</tr>", 1, true) end
  total = total + counts.td + #page
end
return total
