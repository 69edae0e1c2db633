-- Exercises Debian's lua-penlight, lua-dkjson, lua-inspect and lua-argparse.

-- Package lua51 leaves require to its embedder.
if not require then
  package.loaded = { _G = _G, string = string, table = table, math = math, io = io, os = os, debug = debug }
  function require(name)
    if package.loaded[name] == nil then
      local chunk = package.loaders[1](name)
      assert(type(chunk) == "function", chunk)
      package.loaded[name] = chunk(name) or true
    end
    return package.loaded[name]
  end
end

local inspect = require "inspect"
local function show(...) print(inspect({ ... }, { newline = " ", indent = "" })) end

local cycle = { 1, 2.5, "three\n\0", [10] = 1e100, [true] = print, nested = { a = {}, ["b c"] = -0.1 } }
cycle.self = cycle
print(inspect(setmetatable(cycle, { __index = {} })))

local json = require "dkjson"
local document = [[{"id":12345678,"price":1234567.5,"tiny":1e-7,"text":"caf\u00e9 \ud83d\ude00 \"q\"","list":[1,[],{},null,true]}]]
local decoded = json.decode(document, 1, json.null)
print(json.encode(decoded, { indent = true, keyorder = { "id", "price", "tiny", "text", "list" } }))
show(json.decode('{"a": [1, 2'))
show(json.decode("[1e2, -0.5, 010]"))
show(json.encode({ 1 / 0, 0.1 + 0.2, 2 ^ 53, "\1\127\226\128\168", { [1] = 1, [3] = 3 } }))
local rows = {}
for i = 1, 3000 do rows[i] = { i / 7, "row " .. i } end
show(#json.encode(rows), json.decode(json.encode(rows))[2999])

local class, List, Set, OrderedMap = require "pl.class", require "pl.List", require "pl.Set", require "pl.OrderedMap"
local Animal = class()
function Animal:_init(name) self.name = name end
function Animal:__tostring() return self.name .. " says " .. self:speak() end
local Cat = class(Animal)
function Cat:_init(name) self:super(name) end
function Cat:speak() return "meow" end
show(tostring(Cat "Felix"), Cat("x"):is_a(Animal))
local list = List.range(1, 20, 3):map("|x| x * x"):filter(function(x) return x % 2 == 0 end):reverse()
show(tostring(list .. List { "end" }), tostring(list:slice(-2)), list:reduce "+", list == list:clone())
show(tostring(List(Set.values(Set { 1, 2, 3 } * Set { 2, 3, 4 } + Set { 9 })):sort()), Set { 1 } < Set { 1, 2 })
show(tostring(OrderedMap { { z = 1 }, { a = 2 }, { m = 3.5 } }))

local stringx, tablex, pretty, seq = require "pl.stringx", require "pl.tablex", require "pl.pretty", require "pl.seq"
show(table.concat(stringx.split(" a  b,c "), "|"), stringx.title("hello wORLD"), stringx.center("x", 6, "*"), stringx.rfind("abcabc", "bc"))
show(stringx.expandtabs("a\tbc\td", 4), stringx.quote_string('a]]"\n'), stringx.shorten("abcdefghij", 7), stringx.partition("k=v", "="))
show(tablex.deepcompare(tablex.deepcopy(decoded.list), decoded.list), tablex.zip({ 1, 2 }, { 3, 4 }), tablex.range(1, 2, 0.25))
show(pretty.write({ 1, { 2, "x" }, key = 1e15 }, ""), pretty.read("{1, a = {b = 'c'}}"), pretty.number(1234567.891), pretty.number(2 ^ 31, "M"))
show(table.concat(seq.copy(seq.map("|x| x / 3", seq.range(1, 4))), " "), seq.sum(seq.list { 1, 2, 3.5 }))

show(require("pl.template").substitute("# for i = 1, 3 do\n$(i) * $(n) = $(i * n)\n# end\n", { n = 1.1 }))
show(require("pl.text").Template("$a and ${b}"):substitute { a = 1, b = "two" })
show(require("pl.comprehension").new()("x * y for x = 1, 3 for y = 1, 3 if x ~= y")())
for kind, token in require("pl.lexer").lua("local s = 'a\\'b' .. 0x1F + 1e3 -- done") do show(kind, token) end
for order in require("pl.permute").iter { "a", "b", "c" } do show(order) end
local xml = require "pl.xml"
show(xml.tostring(xml.parse("<a x='1'><b>t &amp; u</b><c/></a>", false, true), "", " "))
local result = {}
show(require("pl.sip").match("$v=$q ($d)", "name='value' (42)", result), result)
show(require("pl.url").quote("a b/é&"), require("pl.array2d").product("*", { 1, 2 }, { 0.5, 3 }))
local stringio = require "pl.stringio"
show(require("pl.config").read(stringio.open("[s]\nport = 0080\nlist = 1,2.5,x\n")))
show(require("pl.data").read(stringio.open("x,y\n1,2.5\n3,4\n")):copy_select("y where x > 1")[1])

local parser = require "argparse"("tool", "Does things.")
parser:argument("input", "Input file.")
parser:option("-n --count", "How many.", "3"):convert(tonumber)
parser:flag("-v --verbose"):count "*"
print(parser:get_help())
show(parser:pparse { "in.txt", "-vv", "--count=1e2" })
show(parser:pparse { "--cuont" })
