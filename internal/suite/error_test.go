package suite

import (
	"testing"

	"github.com/luaweave/luaweave/internal/suite/shop"
	"github.com/luaweave/luaweave/siteregistry"
)

//lua:invoke m f
func onlyError() error

//lua:invoke m f
func twoInts() (int, int, error)

//lua:invoke m f
func verdict() (bool, string, error)

func TestErrorAsTheOnlyResult(t *testing.T) {
	for _, results := range []string{``, `nil`, `true`, `0`, `{}`, `print`, `true, "saved"`} {
		function(t, "return "+results)
		succeeds(t, onlyError())
	}
	for results, want := range map[string]string{
		`"why"`: "m.f: why", `false`: "m.f: returned false", `nil, "why"`: "m.f: why", `false, "why"`: "m.f: why",
	} {
		function(t, "return "+results)
		fails(t, onlyError(), want)
	}
}

func TestErrorAfterResults(t *testing.T) {
	function(t, `return ("aaa"):gsub("a", "b")`)
	got(toString("")).is(t, "bbb")
	for _, results := range []string{`"v", "why"`, `nil, "why"`, `nil, 2, "why"`, `false, "why"`} {
		function(t, "return "+results)
		got(toString("")).fails(t, "m.f: why")
		got(call()).fails(t, "m.f: why")
	}
	function(t, `return nil, { code = 7 }`)
	_, err := toString("")
	equal[any](t, luaError(t, err).Value, map[string]any{"code": 7.0})
	fails(t, err, "code:7")

	function(t, `return nil`)
	got(call()).is(t, nil)
	got(toMap(nil)).is(t, nil)

	for _, results := range []string{`nil, "why"`, `nil, { message = "why" }`, `1, 2, "why"`} {
		function(t, "return "+results)
		_, _, err = twoInts()
		fails(t, err, "m.f: why")
	}
	function(t, `return 1, "why"`)
	_, _, err = twoInts()
	fails(t, err, "result 2: got string, want int")

	function(t, `return false, "reason"`)
	ok, reason, err := verdict()
	equal(t, []any{ok, reason, err}, []any{false, "reason", nil})
}

func TestRaisedErrorHasItsFrames(t *testing.T) {
	use(t, siteregistry.Options{Scripts: files{
		"m.lua":          "local rules = require 'game.rules'\nreturn { f = function()\nrules.check()\nend }",
		"game/rules.lua": "local M = {}\nfunction M.check()\n\nerror('too low')\nend\nreturn M",
	}.fs()})
	e := luaError(t, onlyError())
	equal(t, e.Error(), "m.f: game/rules.lua:4: too low")
	equal(t, []any{e.Module, e.Function, e.Message, e.Value}, []any{"m", "f", "game/rules.lua:4: too low", "game/rules.lua:4: too low"})
	equal(t, e.Frames, []siteregistry.Frame{{File: "game/rules.lua", Line: 4, Function: "check"}, {File: "m.lua", Line: 3, Function: "f"}})
}

func TestRaisedValues(t *testing.T) {
	for raised, want := range map[string]string{
		`{ message = "no stock", code = 7 }`:                                "m.f: no stock",
		`setmetatable({}, { __tostring = function() return "pretty" end })`: "m.f: pretty",
		`setmetatable({}, { __tostring = error })`:                          "m.f: raised a table",
		`{ message = "kept", retry = print }`:                               "m.f: kept",
		`print`:                                                             "m.f: raised a function value",
		`true`:                                                              "m.f: true",
	} {
		raises(t, "error("+raised+")", want)
	}
	raises(t, `error()`, "m.f: ")
	raises(t, `local t return t.x`, "m.f: m.lua:1: attempt to index")
	raises(t, `local function deeper() return 1 + deeper() end return deeper()`, "stack overflow")
}

func TestFunctionWithoutErrorResultPanics(t *testing.T) {
	function(t, `if v == 0 then error("zero") elseif v == 1 then return nil, "why" end return v, "dropped"`)
	equal(t, luaError(t, panics(func() { add(0, 0) })).Message, "m.lua:1: zero")
	fails(t, panics(func() { add(1, 0) }), "result 1: got nil, want int")
	equal(t, add(2, 0), 2)
}

func TestFailedCallLeaksNoStaleResult(t *testing.T) {
	function(t, `if v == 1 then return 1, 2, 3 elseif v == 2 then error("no") end`)
	for range 3 {
		got(toInt(1)).is(t, 1)
		got(toInt(3)).fails(t, "got nil, want int")
		got(toInt(2)).fails(t, "no")
		got(toInt(3)).fails(t, "got nil, want int")
	}
}

//lua:export
type refusal struct{ Code int }

func (r *refusal) Error() string { return "refused" }

func TestObjectThatIsAnErrorFailsTheCall(t *testing.T) {
	for _, body := range []string{`return nil, Go.suite.refusal { Code = 7 }`, `error(Go.suite.refusal { Code = 7 })`} {
		function(t, body)
		_, err := call()
		equal(t, luaError(t, err).Unwrap(), error(&refusal{7}))
	}
}

func TestAssertPassesOnAGoError(t *testing.T) {
	function(t, `assert(pcall(Go.shop.Reserve, "tea"))`)
	wraps(t, onlyError(), shop.ErrSoldOut)
}

// A listError cannot be compared with ==.
type listError []string

func (e listError) Error() string { return e[0] }

func TestGoErrorsCompareAndHaveStringMethods(t *testing.T) {
	evaluates(t, `local sentinel, fail, list = ...
		local _, err = pcall(fail)
		return { err == sentinel, err == list, list == list, (err:find("out")), err:upper(), list:sub(2), err.absent == nil,
			("%.4s|%s"):format(err, list) }`,
		[]any{true, false, true, 6.0, "SOLD OUT", "ist", true, "sold|list"},
		shop.ErrSoldOut, func() error { return shop.ErrSoldOut }, listError{"list"})
}
