-- Prints what library functions give for many arguments, one line for each call.

local seed = 12345
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local function word(pieces, most)
  local s = ""
  for _ = 2, random(most + 1) do s = s .. pieces[random(#pieces)] end
  return s
end

local function show(...)
  local s = ""
  for i = 1, select("#", ...) do
    local value = select(i, ...)
    local kind = type(value)
    if kind == "table" then
      s = s .. "{" .. show(value[0], value[1], value[2], value[3], value[4], value[5], value[6]) .. "} "
    elseif kind == "function" or kind == "thread" then
      s = s .. kind .. " "
    else
      s = s .. tostring(value):gsub("%c", "?") .. " "
    end
  end
  return s
end

-- Messages agree but for how they describe a bad argument.
local function outcome(ok, ...)
  if ok then return show(...) end
  if type((...)) ~= "string" then return "raised " .. show(...) end
  return "error " .. (...):gsub("^(bad argument).*", "%1"):gsub(" in replacement string", "")
end

local function try(name, f, ...)
  print(name, show(...), outcome(pcall(f, ...)), show(...))
end

local function all(...)
  local s = ""
  for a, b in string.gmatch(...) do s = s .. show(a, b) end
  return s
end

local letters = { "a", "a", "b", "B", "1", " ", "(", ")", "-", "]", "^", "%", "\200" }
local items = {
  "a", "a", "b", ".", ".", "%a", "%d", "%S", "%W", "%p", "%u", "%l", "%x", "%g", "%c", "%z", "%%", "%-", "\200",
  "*", "*", "+", "-", "-", "?", "(", ")", "()", "(a*)", "(.-)", "(.)", "^", "$", "%1", "%2", "%0", "%b()", "%baa", "%b",
  "%f[%w]", "%f[^a]", "%f", "[ab]", "[^a]", "[a-z]", "[]]", "[^]]", "[a-]", "[%a-]", "[%]a]", "[", "]", "%",
}
local replacements = {
  "x", "", "%0", "<%1>", "%2", "%%", "%x", "%", 7, { a = "A", b = false, B = {} },
  function(a, b) return b or a == "a" and 1 end,
}
for _ = 1, 12000 do
  local s, p, init = word(letters, 8), word(items, 5), random(24) - 12
  try("find", string.find, s, p, random(2) == 1 and init or nil, random(8) == 1)
  try("match", string.match, s, p, random(4) == 1 and init or nil)
  try("gmatch", all, s, p, random(4) == 1 and init or nil)
  try("gsub", string.gsub, s, p, replacements[random(#replacements)], random(4) == 1 and random(4) - 2 or nil)
end
try("captures", string.match, ("a"):rep(40), ("(a)"):rep(32))
try("captures", string.match, ("a"):rep(40), ("(a)"):rep(33))
try("numbers", string.gsub, 1231, 1, 5)
try("unchanged", string.gsub, 123, "x", "")
try("long", string.gsub, ("ab"):rep(500), "a", "%0%0")
try("bad", string.gsub, "a", "a", true)

for n = -1, 5 do
  for _, s in ipairs { "", "a", "abc" } do
    try("rep", string.rep, s, n)
    try("rep", string.rep, s, n, ", ")
  end
  try("concat", table.concat, { 1, "b", 2.5 }, "-", n)
  try("concat", table.concat, { "a", "b", {} }, nil, 1, n)
  try("insert", table.insert, { 1, 2, 3 }, n, "x")
  try("remove", table.remove, { 1, 2, 3 }, n)
  try("remove", table.remove, {}, n)
  for to = 0, 4 do
    try("move", table.move, { 1, 2, 3 }, 2, n, to)
    try("move", table.move, { 1, 2, 3 }, 1, n, to, {})
  end
end
try("rep", string.rep, "a", 2.5)
try("insert", table.insert, {}, 1)
try("insert", table.insert, {})
try("insert", table.insert, "s", 1)
try("remove", table.remove, { 1, 2 })
try("concat", table.concat, nil)

local numbers = {}
for i = 1, 1000 do numbers[i] = random(1e6) end
try("sort", table.sort, numbers)
numbers[500] = "x"
print((pcall(table.sort, numbers)))

local co = coroutine.create(function(...) error(show(coroutine.yield(...)), 0) end)
for _ = 1, 3 do try("resume", coroutine.resume, co, 1, nil, 3) end
local wrapped = coroutine.wrap(function(...) coroutine.yield(pcall(coroutine.yield, ...)) error({ 1 }) end)
for _ = 1, 4 do try("wrap", wrapped, "a", nil) end
try("wrap", function() coroutine.wrap(function() error("inside") end)() end)
try("wrap", coroutine.wrap, 1)
try("resume", coroutine.resume, 1)
try("running", coroutine.running)
try("running", coroutine.wrap(function() return coroutine.resume((coroutine.running())) end))
if coroutine.close then
  local closing = load [[local x <close> = setmetatable({}, { __close = function(_, e) error("closed " .. tostring(e), 0) end })
    coroutine.yield() error("first", 0)]]
  co = coroutine.create(closing)
  coroutine.resume(co)
  for _ = 1, 2 do try("close", coroutine.close, co) end
  try("close", coroutine.close, (coroutine.running()))
  co = coroutine.create(closing)
  for _ = 1, 2 do coroutine.resume(co) end
  try("close", coroutine.close, co)
  wrapped = coroutine.wrap(closing)
  for _ = 1, 3 do try("wrap", wrapped) end
end
