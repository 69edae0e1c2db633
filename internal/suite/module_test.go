package suite

import (
	"errors"
	"testing"

	"github.com/luaweave/luaweave/siteregistry"
)

//lua:invoke m a.b.f
func nestedFunction() (string, error)

//lua:invoke m :f
func selfFunction(n int) (int, error)

//lua:invoke m a:f
func nestedSelf() (string, error)

//lua:invoke m.lua f
func byPath() (int, error)

//lua:invoke {name} f
func invokeIn(name string, args ...any) (any, error)

//lua:invoke {name} Game.f
func gameIn(name string) (string, error)

func TestMethodForms(t *testing.T) {
	script(t, `local M = { count = 0, a = { name = "a", b = { f = function() return "deep" end } } }
		function M:f(n) M.count = M.count + (n or 1) return M.count end
		function M.a:f() return self.name end
		return M`)
	got(nestedFunction()).is(t, "deep")
	got(nestedSelf()).is(t, "a")
	got(selfFunction(5)).is(t, 5)
	got(byPath()).is(t, 6) // the same module, by another name
}

func TestModuleOfGlobals(t *testing.T) {
	use(t, siteregistry.Options{Scripts: files{
		"a.lua":     `function f() return "a" end Game = Game or {}`,
		"b.lua":     `function f() return "b" end Game = Game or {} function Game.f() return "game" end`,
		"none.lua":  `local x = 1`,
		"again.lua": `require "a"`,
	}.fs()})
	got(invokeIn("a")).is(t, "a")
	got(invokeIn("b")).is(t, "b")
	got(invokeIn("a")).is(t, "a")
	got(invokeIn("again")).is(t, "a")
	got(gameIn("b")).is(t, "game")
	_, err := invokeIn("none")
	wraps(t, err, siteregistry.ErrNotFound)
}

func TestNotFound(t *testing.T) {
	script(t, `return { a = { b = { ff = print } }, g = print }`)
	_, err := nestedFunction()
	wraps(t, err, siteregistry.ErrNotFound)
	fails(t, err, `m.a.b.f: m.lua has no function "a.b.f"`)
	for _, name := range []string{"absent", "", "../m", "../m.lua", "/m.lua", "m.lua/x", "os", "_G", "m\x00"} {
		_, err = invokeIn(name)
		wraps(t, err, siteregistry.ErrNotFound)
	}
	script(t, `require "absent"`)
	if _, err = call(); errors.Is(err, siteregistry.ErrNotFound) {
		t.Errorf("a script's own require gave ErrNotFound")
	}
	fails(t, err, "m.lua:1: module 'absent' not found")
}

func TestScriptMayHaveALibrarysName(t *testing.T) {
	use(t, siteregistry.Options{Scripts: files{"math.lua": module(`return require("math").floor(v)`)}.fs()})
	got(invokeIn("math", 2.5)).is(t, 2.0)
}

func TestFailedLoadIsTriedAgain(t *testing.T) {
	use(t, siteregistry.Options{Scripts: files{
		"m.lua":          `return require "flaky"`,
		"flaky/init.lua": `tries = (tries or 0) + 1 assert(tries > 2, "not yet") ` + module(`return tries`),
	}.fs()})
	got(call()).fails(t, "flaky/init.lua:1: not yet")
	got(call()).fails(t, "not yet")
	got(call()).is(t, 3.0)
}

func TestRequire(t *testing.T) {
	use(t, siteregistry.Options{Scripts: files{
		"loop.lua":    `require "loop"`,
		"counter.lua": `loads = (loads or 0) + 1 return { name = ... }`,
		"m.lua": module(`
			package.path = package.path .. ";./?.lua"
			package.preload.made = function(name) return name .. "!" end
			local first = require "counter"
			assert(first == require "counter" and first == package.loaded.counter and first.name == "counter")
			package.loaded.counter = nil
			assert(first ~= require "counter" and require "string" == string)
			return require "made" .. loads`),
	}.fs()})
	got(call()).is(t, "made!2")
	got(invokeIn("loop")).fails(t, "module 'loop' requires itself")
}

func TestScriptsAsUsersSaveThem(t *testing.T) {
	script(t, "\uFEFF#!/usr/bin/env lua\r\n-- größe 価格\r\nreturn { f = function(v)\r\nif v then error('é') end\r\nreturn [[a\r\nb]] end }\r\n")
	got(call()).is(t, "a\nb")
	got(call(true)).fails(t, "m.lua:4: é")
}

func TestScriptsCannotBreakTheRunTime(t *testing.T) {
	use(t, siteregistry.Options{Scripts: files{
		"m.lua":     module(`for name in pairs(string) do string[name] = nil end local g = _G for name in pairs(g) do g[name] = nil end`),
		"later.lua": `return { f = function(v) return v end }`,
	}.fs()})
	succeeds(t, onlyError())
	got(invokeIn("later", []int{1})).is(t, []any{1.0})
	got(gameIn("later")).fails(t, "has no function")
}

func TestFailedLoadLeavesNothingInPackageLoaded(t *testing.T) {
	const flaky = `local M = package.loaded.flaky or {} package.loaded.flaky = M
		tries = (tries or 0) + 1 assert(tries > 2, "not yet") function M.f() return "loaded" end`
	use(t, siteregistry.Options{Scripts: files{"flaky.lua": flaky, "m.lua": module(`return require("flaky").f()`)}.fs()})
	got(invokeIn("flaky")).fails(t, "not yet")
	got(call()).fails(t, "not yet")
	got(invokeIn("flaky")).is(t, "loaded")
	got(call()).is(t, "loaded")
}

func TestSiteLoadsItsModuleAsRequireWould(t *testing.T) {
	evaluates(t, `local first = package.loaded.m package.loaded.m = nil return type(first) == "table" and require "m" ~= first`, true)
}
