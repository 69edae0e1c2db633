-- The prelude is the run time's own Lua, in the subset that every engine has. This
-- file runs once in each VM, and loads each of the others when it is first needed.
-- Their globals are the pristine ones, which no script sees or can change. They do
-- not call methods on strings, since those are the current world's.

---@class Primitives What the engine provides.
---@field globals table<string, any> the pristine globals
---@field objects table the metatable of every Go object
---@field hooks { contents: (fun(t: table): table)?, library: (fun(name: string, ...): ...)?, failed: fun(key: string)? } what the engine calls for proxies, objects and guard
---@field enter fun(world: World) until the call from Go ends
---@field current fun(): World
---@field copy fun(t: table): table shallow and raw
---@field array fun(t: table): table marks t as an array
---@field mark_like fun(copy: table, original: table): table gives it the other's mark or note
---@field guard fun(t: table, key: any, f: function, ...): ... calls f while t[key] is true, and tells hooks.failed of an error
---@field resume fun(thread: thread): true, any, any resumes it; an error goes on, with the frames of the coroutine
---@field looping fun(iterator: any, thread: thread?): integer, thread counts the for loops that it is the iterator of
---@field paused fun(): World, any during an event: the world of its call, and the error if it has one
---@field variable fun(level: integer, kind: VariableKind, n: integer, ...): string?, any during an event: a name and a value, or nothing past the last; a fourth argument is assigned to it
---@field bit fun(): table
---@field setup fun()? runs Options.Setup on the current world

---@class Host What Go provides.
---@field part fun(name: string): fun(globals: table): function
---@field globals fun(): table<string, any> Options.Globals
---@field no_module fun(module: string) raises ErrNotFound
---@field no_function fun(message: string, name: string, candidates: string[]) raises ErrNotFound
---@field complain fun(message: string) raises at the position of the script
---@field call_id fun(): integer
---@field begin_load fun(key: string, version: integer?) with a version for its set-up
---@field end_load fun(key: string, succeeded: boolean)
---@field own_globals fun(): string, string as Script.globals, for the one that the call was given
---@field kept fun(name: string): table?
---@field keep fun(version: integer, name: string, t: table, found: boolean, upgrade: function?)
---@field on_unload fun(version: integer, f: function): boolean false if the version is over
---@field export fun(package: string, name: string?): any, userdata?
---@field index fun(object: userdata, key: any): any
---@field assign fun(object: userdata, key: any, value: any)
---@field construct fun(class: userdata, ...): userdata
---@field length fun(object: userdata): integer
---@field keys fun(object: userdata, least: boolean?): any[]? nil for a list
---@field text fun(object: userdata, joining: boolean?): string
---@field operate fun(operator: string, a: any, b: any): any, function?, boolean?
---@field insert fun(list: userdata, ...)
---@field remove fun(list: userdata, position: integer)
---@field reorder fun(list: userdata, positions: integer[])
---@field format_id fun(conversion: string, value: any): string?
---@field is_sequence fun(object: userdata): boolean
---@field pull fun(sequence: userdata, by_hand: boolean?): userdata, integer
---@field step fun(pull: userdata): ...
---@field stop fun(pull: userdata)
---@field null fun(): userdata
---@field copy fun(object: userdata): any
---@field int64 fun(digits: string|number): userdata|number
---@field typeof fun(value: any): userdata|string
---@field encode fun(value: any): string? nil if it has an object in it
---@field decode fun(text: string): any

---@alias Part fun(name: string): table what a file of the prelude returns

---@type Primitives, fun(name: string): function
local engine, find_host = ...

---@type Host
local host = setmetatable({}, {
  __index = function(known, name)
    known[name] = find_host(name)
    return known[name]
  end,
})

local parts = { base = { strings = getmetatable(""), identity = function(...) return ... end } }

---@type Part
local function part(name)
  parts[name] = parts[name] or host.part(name)(engine.globals)(engine, host, part)
  return parts[name]
end

function engine.hooks.contents(t) return part("tables").contents(t) end

function engine.hooks.failed(key)
  if engine.current().watch then part("globals").under_way(engine.current()) end
  host.end_load(key, false)
end

-- What Go holds of the prelude belongs to this world, which has nothing to give away.
engine.enter({ {}, {} })

---@param file string
---@param name string
---@return function
return function(file, name) return part(file)[name] end
