-- Debian's Penlight: classes, lists, sets, copies, strings and the pretty printer.
local class, List, Set = require "pl.class", require "pl.List", require "pl.Set"
local pretty, stringx, tablex = require "pl.pretty", require "pl.stringx", require "pl.tablex"

local Item = class()
function Item:_init(name, price) self.name = name; self.price = price end
local Book = class(Item)
function Book:_init(name, price) self:super(name, price); self.tags = stringx.split(name, " ") end

local total = 0
for _ = 1, ... do
  local books = List.range(1, 100):map(function(i) return Book("the book of " .. i % 17, i) end)
  local dear = books:filter(function(book) return book.price > 30 and book:is_a(Item) end)
  local names = Set(dear:map(function(book) return stringx.title(book.name) end))
  local plain = tablex.imap(function(book) return { name = book.name, price = book.price } end, dear)
  assert(tablex.deepcompare(tablex.deepcopy(plain), plain, true))
  total = total + Set.len(names) + #pretty.write(plain) + dear:map(function(book) return book.price end):reduce("+")
end
return total
