-- The prelude runs once in each VM, in the subset of Lua that every engine has.
-- Scripts can change any global and any string method, so it keeps its own.

---@class Primitives What the engine provides.
---@field globals table<string, any> the pristine globals, which no script sees
---@field objects table the metatable of every Go object
---@field enter fun(world: World) until the call from Go ends
---@field current fun(): World
---@field copy fun(t: table): table shallow and raw
---@field array fun(t: table): table marks t as an array
---@field is_array fun(t: table): boolean
---@field guard fun(t: table, key: any, f: function, ...): ... calls f while t[key] is true
---@field resume fun(thread: thread): true, any, any resumes it; an error goes on, with the frames of the coroutine

---@class Host What Go provides.
---@field find fun(module: string): string?, string?, (fun(globals: table): function)? path, name and code; or nil and why; or nothing
---@field words fun(module: string): table<string, true>
---@field no_module fun(module: string) raises ErrNotFound
---@field no_function fun(message: string, name: string, candidates: string[]) raises ErrNotFound
---@field complain fun(message: string) raises at the position of the script
---@field export fun(package: string, name: string?): any, userdata?
---@field index fun(object: userdata, key: any): any
---@field store fun(object: userdata, key: any): fun(object: userdata, key: any, value: any): userdata?
---@field length fun(object: userdata): integer
---@field keys fun(object: userdata): any[]?
---@field text fun(object: userdata, joining: boolean?): string
---@field bits fun(object: userdata): string? the memory of one that is a copy
---@field is_error fun(object: userdata): boolean
---@field compare fun(a: any, b: any): integer
---@field arithmetic fun(a: any, b: any)
---@field check_type fun(object: userdata): boolean whether the type has no field to set
---@field copy fun(object: userdata): any
---@field int64 fun(digits: string|number): userdata|integer
---@field typeof fun(value: any): userdata|string
---@field null userdata

---@type Primitives, Host
local engine, host = ...

local builtins, copy, enter = engine.globals, engine.copy, engine.enter
local error, next, rawget, rawset, select, tostring, type = error, next, rawget, rawset, select, tostring, type
local getmetatable, rawequal, setmetatable, setfenv = getmetatable, rawequal, setmetatable, setfenv
local coroutine, concat, format, gmatch, match, sort =
  coroutine, table.concat, string.format, string.gmatch, string.match, table.sort
local unpack = table.unpack or unpack

-- Lua 5.1's getfenv would otherwise lead from the prelude to the pristine globals.
if setfenv then setfenv(1, {}) end

