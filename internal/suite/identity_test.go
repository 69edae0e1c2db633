package suite

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/luaweave/luaweave/siteregistry"
)

//lua:interface
type listener interface{ Heard() string }

//lua:export
type button struct {
	OnClick   func() int
	listeners []listener
}

func (b *button) Add(l listener)             { b.listeners = append(b.listeners, l) }
func (b *button) Has(l listener) bool        { return slices.Contains(b.listeners, l) }
func (b *button) First() listener            { return b.listeners[0] }
func (*button) Echo(f func() int) func() int { return f }

type goListener string

func (l goListener) Heard() string { return string(l) }

type turn struct {
	N    int
	Done func() int
}

//lua:invoke m f
func nextTurn(turn) (turn, error)

func TestFuncGainsNoWrapperOnARoundTrip(t *testing.T) {
	function(t, `v.N, v.Done = v.N + 1, v.Done or function() return 42 end return v`)
	for _, state := range []turn{{}, {Done: func() int { return 42 }}} {
		for range 500 {
			state = got(nextTurn(state)).must(t)
		}
		equal(t, []int{state.N, state.Done()}, []int{500, 42})
	}
}

func TestFunctionIsTheSameWhenItComesBack(t *testing.T) {
	evaluates(t, `local f = function() end v.OnClick = f return v.OnClick == f and v:Echo(f) == f`, true, &button{})
	counting := func(n int) func() int { return func() int { return n } }
	one := counting(1)
	evaluates(t, `local _, one, two = ...
		local weak, set = setmetatable({ [one] = true }, { __mode = "k" }), { [one] = true }
		local same = v.OnClick
		one = nil collectgarbage()
		return { same == v.OnClick, set[v:Echo(same)], weak[same], same == two, tostring(same) == tostring(v.OnClick) }`,
		[]any{true, true, true, false, true}, &button{OnClick: one}, one, counting(2))
}

func TestImplementationIsTheSameWhenItComesBack(t *testing.T) {
	function(t, `mine = mine or { heard = print }
		collectgarbage()
		if not v:Has(mine) then v:Add(mine) end
		return v:First() == v:First() and v:Has(v:First()) and not v:Has { heard = print }`)
	for _, b := range []*button{{}, {listeners: []listener{goListener("go")}}} {
		before := len(b.listeners)
		for range 3 {
			got(call(b)).is(t, true)
			liveHeap()
		}
		equal(t, len(b.listeners), before+1)
	}
	evaluates(t, `local l = { heard = print } v:Add(l) return v:First() == l`, true, &button{})
}

func TestProxyGivesItsContentsOrAnError(t *testing.T) {
	for _, proxy := range []string{
		`{ __index = d }`,
		`{ __index = d, __newindex = error, __len = function() return #d end }`,
		`{ __index = function(_, k) return d[k] end, __pairs = function() return next, d end }`,
	} {
		function(t, `local d = v return setmetatable({}, `+proxy+`)`)
		got(toInts([]int{1, 2})).is(t, []int{1, 2})
		got(toMap(map[string]*int{"a": new(1)})).is(t, map[string]*int{"a": new(1)})
		got(call(map[string]any{"a": true})).is(t, map[string]any{"a": true})
	}
	for _, proxy := range []string{`{ __index = function(_, k) return v[k] end }`, `{ __index = v, __metatable = false }`} {
		function(t, `return setmetatable({}, `+proxy+`)`)
		got(toInts([]int{1})).fails(t, "the table is a proxy whose contents cannot be listed")
		got(call([]int{1})).fails(t, "the table is a proxy whose contents cannot be listed")
	}
	evaluates(t, `local Class = { m = print } Class.__index = Class return setmetatable({ a = 1 }, Class)`, map[string]any{"a": 1.0})
}

//lua:invoke m f
func toRaw(json.RawMessage) (json.RawMessage, error)

func TestNullsSurviveAndScriptsSeeNil(t *testing.T) {
	const document = `{"a":null,"b":{"c":null},"d":[null,{"e":null}]}`
	function(t, `assert(v.a == nil and next(v.b) == nil and getmetatable(v) == nil) return v`)
	equal(t, string(got(toRaw([]byte(document))).must(t)), document)
	for body, want := range map[string]map[string]any{
		`return v`:           {"a": nil},
		`return lw.copy(v)`:  {"a": nil},
		`v.a = 1 return v`:   {"a": 1.0},
		`return { a = v.a }`: {},
	} {
		evaluates(t, body, want, map[string]any{"a": nil})
	}
}

type (
	audit struct{ By string }
	Loc   struct{ X int }
	memo  struct {
		audit `json:"audit"`
		Loc
	}
)

//lua:export
type cursor struct{ Loc }

//lua:invoke m f
func toMemo(memo) (memo, error)

func TestEmbeddedStructs(t *testing.T) {
	function(t, `v.audit.By, v.X = v.audit.By .. "!", v.X + 1 return v`)
	got(toMemo(memo{audit{"ada"}, Loc{1}})).is(t, memo{audit{"ada!"}, Loc{2}})
	got(call(memo{audit{"ada"}, Loc{1}})).is(t, map[string]any{"audit": map[string]any{"By": "ada!"}, "X": 2.0})

	type wrapped struct{ Loc }
	for _, object := range []any{&cursor{Loc{2}}, siteregistry.Reflect(&wrapped{Loc{2}})} {
		evaluates(t, `v.Loc.X = v.Loc.X + 1 return { v.X, lw.copy(v) }`, []any{3.0, map[string]any{"X": 3.0}}, object)
		evaluates(t, `v.Loc = { X = 7 } return v.X`, 7.0, object)
	}
	evaluates(t, `return { Go.suite.cursor { Loc = { X = 1 } }.X, Go.suite.cursor { X = 2 }.X }`, []any{1.0, 2.0})
}
