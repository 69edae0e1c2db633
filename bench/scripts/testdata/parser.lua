-- A scanner that reads a character at a time, a parser, and a walk of its tree.
local Parser = {}
Parser.__index = Parser

function Parser:peek() return self.text:sub(self.at, self.at) end

function Parser:span(first, last)
  local start = self.at
  while self:peek() >= first and self:peek() <= last do self.at = self.at + 1 end
  return self.text:sub(start, self.at - 1)
end

function Parser:advance()
  while self:peek() == " " do self.at = self.at + 1 end
  local c = self:peek()
  if c >= "0" and c <= "9" then
    self.token = { kind = "number", value = tonumber(self:span("0", "9")) }
  elseif c >= "a" and c <= "z" then
    self.token = { kind = "name", value = self:span("a", "z") }
  else
    self.token, self.at = { kind = c }, self.at + 1
  end
end

local precedence = { ["+"] = 1, ["-"] = 1, ["*"] = 2, ["%"] = 2 }

function Parser:expression(least)
  local left = self.token
  self:advance()
  if left.kind == "(" then
    left = self:expression(1)
    self:advance()
  end
  while (precedence[self.token.kind] or 0) >= least do
    local kind = self.token.kind
    self:advance()
    local right = self:expression(precedence[kind] + 1)
    left = { kind = kind, left = left, right = right }
  end
  return left
end

local function evaluate(node, names)
  local kind = node.kind
  if kind == "number" then return node.value end
  if kind == "name" then return names[node.value] end
  local a, b = evaluate(node.left, names), evaluate(node.right, names)
  if kind == "+" then return a + b elseif kind == "-" then return a - b elseif kind == "*" then return a * b end
  return a % b
end

local text, total = ("(width * 12 + height) % 97 - (depth + 345) * 2 + "):rep(40) .. "1", 0
for round = 1, 5 * ... do
  local parser = setmetatable({ text = text, at = 1 }, Parser)
  parser:advance()
  total = total + evaluate(parser:expression(1), { width = round, height = 3, depth = 4 })
end
return total
