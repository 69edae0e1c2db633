package suite

import (
	"context"
	"fmt"
	"testing"

	"github.com/luaweave/luaweave/internal/suite/shop"
	"github.com/luaweave/luaweave/siteregistry"
)

//lua:invoke m f
func toValue(args ...any) (siteregistry.Value, error)

// A monster keeps a class instance of Lua's.
type monster struct {
	Name  string
	Brain siteregistry.Value
}

//lua:invoke m f
func toMonster(m *monster) (*monster, error)

func decoded[T any](t *testing.T, v siteregistry.Value) (into T) {
	t.Helper()
	succeeds(t, v.Decode(t.Context(), &into))
	return into
}

func TestValueOfEachTypeIsTheSameWhenItGoesBack(t *testing.T) {
	for source, kind := range map[string]string{
		`nil`: "nil", `false`: "boolean", `1.5`: "number", `2^53`: "number", `"a\0b"`: "string", `{}`: "table", `print`: "function",
		`coroutine.create(function() end)`: "thread", `Go.shop.NewCart()`: "userdata", `Go.shop.Tax`: "function", `lw.null`: "userdata",
	} {
		function(t, `if select("#", ...) > 0 then return rawequal(v, made) end made = `+source+` return made`)
		v := got(toValue()).must(t)
		equal(t, v.Type(), kind)
		got(call(v)).is(t, true)
	}
	equal(t, siteregistry.Value{}.Type(), "nil")
}

func TestStructHoldsAClassInstance(t *testing.T) {
	script(t, `local Brain = {} Brain.__index = Brain
		function Brain:think(n) self.thoughts = self.thoughts + n return self.thoughts, "hm" end
		return { f = function(m)
			if not m then return { Name = "orc", Brain = setmetatable({ thoughts = 0 }, Brain) } end
			m.Brain:think(1)
			return m
		end }`)
	orc := got(toMonster(nil)).must(t)
	again := got(toMonster(orc)).must(t)
	equal(t, again.Brain == orc.Brain, true)
	think := got(orc.Brain.Get(t.Context(), "think")).must(t)
	results := got(think.Call(t.Context(), orc.Brain, 10)).must(t)
	equal(t, []any{decoded[int](t, results[0]), decoded[string](t, results[1])}, []any{11, "hm"})
	succeeds(t, orc.Brain.Set(t.Context(), "thoughts", 100))
	equal(t, decoded[struct{ Thoughts int }](t, orc.Brain).Thoughts, 100)
}

func TestEntriesTellKeysApart(t *testing.T) {
	function(t, `return { "first", "second", ["1"] = "text" }`)
	var shown []string
	for _, e := range got(got(toValue()).must(t).Entries(t.Context())).must(t) {
		shown = append(shown, fmt.Sprint(e[0].Type(), " ", decoded[any](t, e[0]), " ", decoded[string](t, e[1])))
	}
	equal(t, shown, []string{"number 1 first", "number 2 second", "string 1 text"})
}

func TestValueReachesIntoGoObjects(t *testing.T) {
	function(t, `return v`)
	cart := &shop.Cart{Owner: "ada"}
	v := got(toValue(cart)).must(t)
	succeeds(t, v.Set(t.Context(), "Owner", "bo"))
	equal(t, cart.Owner, "bo")
	equal(t, decoded[*shop.Cart](t, v) == cart, true)
}

func TestMisusedValueSaysWhy(t *testing.T) {
	function(t, `return v`)
	ctx, number := t.Context(), got(toValue(7)).must(t)
	got(number.Get(ctx, "x")).fails(t, "Value.Get: attempt to index")
	got(number.Call(ctx)).fails(t, "Value.Call: attempt to call")
	got(number.Entries(ctx)).fails(t, "Value.Entries: got number, want table")
	got(siteregistry.Value{}.Get(ctx, 1)).fails(t, "the value is nil")
	fails(t, number.Decode(ctx, 7), "got int, want a pointer")
	kept := []string{"kept"}
	fails(t, got(toValue([]any{"a", true})).must(t).Decode(ctx, &kept), "[2]: got boolean, want string")
	equal(t, kept, []string{"kept"})
}

func TestValueHeedsADeadline(t *testing.T) {
	function(t, `return setmetatable({}, { __index = function() while true do end end })`)
	_, err := got(toValue()).must(t).Get(soon(t), "x")
	wraps(t, err, context.DeadlineExceeded)
}

func TestCallRunsWhereItsValueLives(t *testing.T) {
	use(t, siteregistry.Options{VMs: 3, Scripts: files{"m.lua": complete(`
		own = own or {}
		if type(v) == "userdata" then v:Block() return own end
		return rawequal(v.inside[1], own)`)}.fs()})
	g, held := newGate(), []pending{}
	for range 3 {
		held = append(held, g.start(func() (any, error) { return toValue(g) }))
	}
	g.open()
	var values []any
	for _, p := range held {
		values = append(values, (<-p).must(t))
	}
	check := func() {
		for _, v := range values {
			got(call(map[string]any{"inside": []any{v}})).is(t, true)
		}
	}
	check()
	got(call(map[string]any{"inside": values})).fails(t, "the Value lives on another VM")
	succeeds(t, registry.Reload(t.Context()))
	check()
}

func TestValueOfAnUnrelatedOrClosedRegistry(t *testing.T) {
	function(t, `return v and #v or { 1, 2 }`)
	first := registry
	v := got(toValue()).must(t)
	got(callIn(t.Context(), first.Fork(nil), v)).fails(t, "Value of another registry")
	function(t, `return v`)
	got(call(v)).fails(t, "another registry")
	succeeds(t, first.Close())
	_, err := call(v)
	wraps(t, err, siteregistry.ErrClosed)
	_, err = v.Get(t.Context(), 1)
	wraps(t, err, siteregistry.ErrClosed)
}

func TestDroppedValuesDoNotFillMaxMemory(t *testing.T) {
	use(t, siteregistry.Options{MaxMemory: 8 << 20, Scripts: files{"m.lua": module(`local t = {} for i = 1, v do t[i] = i end return t`)}.fs()})
	for _, items := range []int{1000, 20_000, 100_000, 200_000} {
		for range 4_000_000 / items / 4 {
			got(toValue(items)).must(t)
		}
	}
}
