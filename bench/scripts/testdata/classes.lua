-- Methods that are inherited through three levels, called at polymorphic sites.
local function class(parent)
  local made = setmetatable({}, { __index = parent })
  made.__index = made
  function made.new(...)
    local self = setmetatable({}, made)
    self:init(...)
    return self
  end
  return made
end

local Account = class()
function Account:init(owner, balance) self.owner = owner; self.balance = balance; self.entries = 0 end
function Account:fee() return 1 end
function Account:limit() return 0 end
function Account:post(amount) self.balance = self.balance + amount; self.entries = self.entries + 1 end
function Account:canPay(amount) return self.balance - amount - self:fee() >= self:limit() end
function Account:pay(other, amount)
  if not self:canPay(amount) then return false end
  self:post(-amount - self:fee())
  other:post(amount)
  return true
end
function Account:close() end

local Savings = class(Account)
function Savings:init(owner, balance) Account.init(self, owner, balance); self.rate = 2 end
function Savings:fee() return 3 end
function Savings:close() self:post(self.rate) end

local Credit = class(Account)
function Credit:limit() return -500 end

local Premium = class(Credit)
function Premium:fee() return 0 end
function Premium:limit() return Credit.limit(self) * 4 end

local kinds, paid = { Account, Savings, Credit, Premium }, 0
for _ = 1, ... do
  local accounts = {}
  for i = 1, 100 do accounts[i] = kinds[i % 4 + 1].new(i, 1000) end
  for day = 1, 80 do
    for i = 1, #accounts do
      if accounts[i]:pay(accounts[(i * day) % #accounts + 1], day + i) then paid = paid + 1 end
      accounts[i]:close()
    end
  end
end
return paid
