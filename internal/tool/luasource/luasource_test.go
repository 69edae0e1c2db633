package luasource_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/luaweave/luaweave/internal/tool/luasource"
)

// find looks for path in source, in which "-- lib --" starts the module lib.
func find(t *testing.T, source, path string) luasource.Finding {
	t.Helper()
	source, lib, _ := strings.Cut(source, "-- lib --")
	root, other := luasource.Parse("m.lua", []byte(source)), luasource.Parse("lib.lua", []byte(lib))
	if root.Err != nil {
		t.Fatal(root.Err)
	}
	resolve := func(module string) *luasource.Script { return map[string]*luasource.Script{"lib": other}[module] }
	return luasource.Read(resolve, root).Method(root, strings.Split(path, "."))
}

// Each of these has the function f(a), and provably no g.
func TestUsualShapes(t *testing.T) {
	for _, source := range []string{
		`local M = {} function M.f(a) end return M`,
		`local M = {} M.f = function(a) end return M`,
		`local M = {} M["f"] = function(a) end local alias = M return alias`,
		`local function f(a) end return { f = f }`,
		`local f function f(a) end return { f = f }`,
		`function f(a) end`,
		`function f(a) end local function g() g = nil end`,
		`_G.f = function(a) end return true`,
		`M = {} function M.f(a) end return M`,
		`local M = {} do local M = {} function M.g() end end function M.f(a) end return M`,
		`local M = {} M.__index = M function M.f(a) return setmetatable({}, M) end return M`,
		`local M = { f = function(a) end } return setmetatable(M, { __call = function() end })`,
		`local setmetatable, base = setmetatable, { f = function(a) end } return setmetatable({}, { __index = base })`,
		`local M = {} function M.f(a) for k in pairs(M) do print(M[k], M) end end return M`,
		`local M = {} local function fill(t) t.f = function(a) end end fill(M) return M`,
		`local function make() return { f = function(a) end } end return make()`,
		`local M = { "positional", [2] = 0 } function M.f(a) return string.upper(a) end return M`,
		`local json = require "absent" return { f = function(a) end }`,
		`return require "lib" -- lib -- return { f = function(a) end }`,
		`local lib = require("lib") return { f = lib.h } -- lib -- return { h = function(a) end, g = print }`,
		`require "luaweave" require "lib" -- lib -- function f(a) end`,
		"\uFEFF#!/usr/bin/lua\r\nfunction f(a) end\r\n",
	} {
		if f := find(t, source, "f").Function; f == nil || fmt.Sprint(f.Params) != "[a]" {
			t.Errorf("%s\n\tf is %+v, want f(a)", source, f)
		}
		if !find(t, source, "g").Missing {
			t.Errorf("%s\n\tg is not missing", source)
		}
	}
}

// Each of these may have a function at the path when it is run.
func TestNoFalseAlarms(t *testing.T) {
	for path, sources := range map[string][]string{
		"f": {
			`local M = {} for _, k in ipairs{"f"} do M[k] = print end return M`,
			`local M = {} rawset(M, "f", print) return M`,
			`local M = {} unknown(M) return M`,
			`local M = {} local ok = pcall(function(t) t.f = print end, M) return M`,
			`local M = {} local function fill(...) (...).f = print end fill(M) return M`,
			`local M = {} local list = { M } list[1].f = print return M`,
			`local M = {} for _, t in pairs{ x = M } do t.f = print end return M`,
			`local M = {} for _, t in next, { x = M } do t.f = print end return M`,
			`local M = {} local box = { x = M } box[key].f = print return M`,
			`local M = {} local function two() return 1, M end local _, t = two() t.f = print return M`,
			`local M = {} unknown(function() return M end) return M`,
			`local M = {} function M:init() self.f = print end return M`,
			`local M = {} local _ = M + mixin return M`,
			`local M = setmetatable({}, { __call = function(t) t.f = print end }) M() return M`,
			`return setmetatable({}, { __index = function() return print end })`,
			`return setmetatable({}, { __index = string })`,
			`return setmetatable({}, unknown)`,
			`local M = setmetatable({}, {}) getmetatable(M).__index = { f = print } return M`,
			`local M = setmetatable({}, { __newindex = function(t) rawset(t, "f", print) end }) M.x = 1 return M`,
			`local M = {} setfenv(1, M) function f() end return M`,
			`local M = {} local _ENV = M function f() end return M`,
			`local M = {} if x then M = { f = print } end return M`,
			`if x then return { f = print } end return {}`,
			`if x then return {} end function f() end`,
			`local M = { f = false } M.f = unknown return M`,
			`return { f = setmetatable({}, { __call = print }) }`,
			`Lib = Lib or {} return Lib`,
			`string = string return string`,
			`return class()`,
			`return require(name)`,
			`return require "absent"`,
			`return require "lib" -- lib -- return 7 // 2`,
			`local M = {} require("lib")(M) return M -- lib -- return function(t) t.f = print end`,
			`module(...) _M.f = print`,
			`package.loaded[...] = { f = print }`,
			`_G[name] = print`,
			`local G = _G rawset(G, "f", print)`,
			`getfenv(1).f = print`,
			`loadstring("function f() end")()`,
			`require "absent"`,
			`pcall(require, "lib") -- lib -- function f() end`,
			`local f = function() f = print end f()`,
			`local M = {} setfenv(1, setmetatable({}, { __newindex = M })) function f() end return M`,
			`local M = {} require("lib").fill(M) return M -- lib -- module(...) function fill(t) t.f = print end`,
			`local M = require "lib" for _, part in ipairs(parts) do require(part) end return M -- lib -- return {}`,
			`local M = require "lib" pcall(require, "extras") return M -- lib -- return {}`,
			`App = {} require("parts." .. name) return App`,
			`App = {} dofile("more.lua") return App`,
			`App = {} require "lib" return App -- lib -- function App.f(n) return n // 2 end`,
		},
		"a.f": {
			`local M = { a = {} } unknown(M) return M`,
			`local M = { a = {} } for _, t in pairs(M) do t.f = print end return M`,
			`local M = {} M.a = M.a or {} function M.a.f() end return M`,
			`a = a or {}`,
			`a = {} require(name)`,
		},
	} {
		for _, source := range sources {
			if found := find(t, source, path); found.Missing {
				t.Errorf("%s\n\t%s is said to be missing: %+v", source, path, found)
			}
		}
	}
}

func TestTableLostInACrowdIsOpen(t *testing.T) {
	source := `local M = {} local function item(t) t.f = print return t end ` + strings.Repeat(`item { name = "x" } `, 5000) + `item(M) return M`
	if found := find(t, source, "f"); found.Missing {
		t.Errorf("got %+v, want nothing", found)
	}
}

func TestTwoDefinitionsGiveNone(t *testing.T) {
	source := `local M = {} if x then function M.f(a) end else function M.f(a, b) end end return M`
	if found := find(t, source, "f"); found.Function != nil || found.Missing {
		t.Errorf("got %+v, want nothing", found)
	}
}

func TestRequires(t *testing.T) {
	for source, guarded := range map[string]bool{
		`require "lib"`: false,
		`local r = require function f() return r("lib") end`: false,
		`if x then require "lib" end require "lib"`:          false,
		`if x then require "lib" end`:                        true,
		`local lib = jit and require "lib"`:                  true,
		`pcall(function() require "lib" end)`:                true,
		`if not jit then return end require "lib"`:           true,
	} {
		root, lib := luasource.Parse("m.lua", []byte(source)), luasource.Parse("lib.lua", []byte(`require "lib"`))
		got := luasource.Read(func(string) *luasource.Script { return lib }, root).Requires(root)
		if len(got) != 1 || got[0].To != lib || got[0].Guarded != guarded {
			t.Errorf("%s\n\tgot %+v, want one with Guarded %t", source, got, guarded)
		}
	}
}

func TestAnnotatedTypes(t *testing.T) {
	const (
		n, b, i, s, tbl, f = luasource.Nil, luasource.Boolean, luasource.Number, luasource.String, luasource.Table, luasource.Func
	)
	for text, want := range map[string][]luasource.Kind{
		`string the name`:                 {s},
		`integer?`:                        {i, n},
		`"a" | -1 | true # which`:         {s, i, b},
		`(string|number)[]`:               {tbl},
		`table<string, fun(): nil>`:       {tbl},
		`{ a?: string, [integer]: any }`:  {tbl},
		`(fun(a: fun()): string)|nil`:     {f, n},
		`string|Other`:                    nil,
		`any`:                             nil,
		`List<string>`:                    nil,
		`string or nil`:                   nil,
		`string/number`:                   nil,
		`table<string`:                    nil,
		"string\n---| 1 # one":            nil,
		"string\n--- or\n-- else\n---| 1": nil,
		"string\n--- a remark":            {s},
		`fun(`:                            nil,
		`{ , }`:                           nil,
		strings.Repeat("(", 1e5):          nil,
	} {
		var got []luasource.Kind
		for _, a := range find(t, "---@param a "+text+"\nfunction f(a) end", "f").Function.Annotations().Params["a"].Type {
			got = append(got, a.Kind)
		}
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%.40s: got kinds %v, want %v", text, got, want)
		}
	}
}

func TestUTF16IsRefusedByName(t *testing.T) {
	const want = "m.lua:1: the file is UTF-16; save it as UTF-8"
	if err := luasource.Parse("m.lua", []byte("\xff\xfex\x00=\x001\x00")).Err; fmt.Sprint(err) != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
