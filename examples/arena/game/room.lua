-- A room's players and their commands. Each room has its own copy of this module.

local luaweave = require "luaweave"
local quests = require "quests"
local terrain = require "terrain"

---@class Player
---@field name string
---@field client main.Client
---@field x integer
---@field y integer
---@field quests integer how many they have finished
local Player = {}
Player.__index = Player

---@param format string
function Player:tell(format, ...) self.client:Send(format:format(...)) end

---@return string
function Player:describe()
  return ("%s at %d,%d with %d quests"):format(self.name, self.x, self.y, self.quests)
end

-- A reload keeps this very table, so a quest that is under way still changes the
-- same players. They only need the new version's class.
---@type table<string, Player>
local players = luaweave.keep("players", {}, function(kept)
  for _, player in pairs(kept) do setmetatable(player, Player) end
end)

local land = terrain.new(room_name)

---@param format string
local function announce(format, ...)
  for _, player in pairs(players) do player:tell(format, ...) end
end

---@type table<string, fun(player: Player, rest: string)>
local commands = {}

function commands.help(player) player:tell("try who, say, route or quest") end

function commands.say(player, text) announce("%s says: %s", player.name, text) end

function commands.who(player)
  local lines = {}
  for _, other in pairs(players) do lines[#lines + 1] = other:describe() end
  table.sort(lines)
  player:tell("%s", table.concat(lines, "; "))
end

function commands.route(player, goal)
  local x, y = goal:match("^(%d+)[ ,](%d+)$")
  x, y = tonumber(x or 0), tonumber(y or 0)
  if not land:at(x, y) then return player:tell("say where, from 1,1 to %d,%d", land.size, land.size) end
  local steps, effort = land:route(player.x, player.y, x, y)
  player:tell("%d steps, for an effort of %d", #steps, effort)
end

function commands.quest(player, name)
  local quest = quests[name]
  if not quest then return player:tell("the quests are hoard and well") end
  quest(player, land)
  player.quests = player.quests + 1
  announce("%s has finished the %s quest", player.name, name)
end

local M = {}

---@param client main.Client
---@return boolean admitted
function M.join(client)
  local name = client.name
  if players[name] then
    client:Send(name .. " is here already")
    return false
  end
  players[name] = setmetatable({ name = name, client = client, x = 1, y = 1, quests = 0 }, Player)
  announce("%s enters the %s", name, room_name)
  return true
end

---@param name string
---@param line string
function M.play(name, line)
  local verb, rest = line:match("^%s*(%S*)%s*(.*)$")
  local command = commands[verb] or commands.help
  command(players[name], rest)
end

---@param name string
function M.leave(name)
  players[name] = nil
  announce("%s leaves", name)
end

return M
