package suite

import (
	"encoding/json"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/luaweave/luaweave/internal/suite/shop"
	"github.com/luaweave/luaweave/siteregistry"
)

//lua:invoke m f
func withCart(a, b *shop.Cart) (*shop.Cart, error)

//lua:invoke m f
func withItem(item shop.Item) (shop.Item, error)

// changes runs a body on a cart, which is v.
func changes(t *testing.T, cart *shop.Cart, body string) *shop.Cart {
	t.Helper()
	function(t, body)
	got(withCart(cart, nil)).must(t)
	return cart
}

func TestConstruction(t *testing.T) {
	function(t, `return Go.shop.Cart { Owner = "x", Pos = { X = 1 }, Items = { { name = "tea" } } }`)
	got(withCart(nil, nil)).is(t, &shop.Cart{Owner: "x", Pos: shop.Point{X: 1}, Items: []shop.Item{{Name: "tea"}}})
	evaluates(t, `local b = Go.strings.Builder() b:WriteString("a") b:WriteByte(98) return tostring(b)`, "ab")
	evaluates(t, `local s = Go.shop.Stack { 1 } s:Push(2) s[3] = #s return s`, &shop.Stack{1, 2, 2})
	raises(t, `Go.shop.Cart { Onwer = "x" }`, `shop.Cart: the key "Onwer" matches no field; did you mean "Owner"?`)
	raises(t, `Go.shop.Cart { Secret = "no" }`, `the key "Secret" matches no field`)
	raises(t, `Go.shop.Cart { Owner = 1 }`, "shop.Cart: Owner: got number, want string")
	raises(t, `Go.shop.Cart()()`, "attempt to call a shop.Cart value")
}

func TestFieldsAndMethods(t *testing.T) {
	cart := changes(t, &shop.Cart{Owner: "a"}, `v.Owner = v.Owner .. "b" v:Touch() v.Touched = v.Touched + 1 v:Add({ cents = 1 }):Add({}, {})`)
	equal(t, []any{cart.Owner, cart.Touched, len(cart.Items)}, []any{"ab", 2, 3})
	evaluates(t, `local item = Go.shop.Item { name = "tea", cents = 3 } return tostring(item) .. ", " .. item`, "tea at 3, tea at 3")
	raises(t, `return v.Ownr`, `m.lua:1: shop.Cart has no field or method "Ownr"; did you mean "Owner"?`, cart)
	for _, hidden := range []string{"Secret", "Done", "Wait"} {
		raises(t, `return v.`+hidden, "has no field or method", cart)
	}
	raises(t, `v.Secret = "x"`, "has no field or method", cart)
	raises(t, `v.Add = 1`, "shop.Cart.Add is a method", cart)
	raises(t, `v.Pos = { X = 1, Y = "x" }`, "shop.Cart: Pos.Y: got string, want int", cart)
	equal(t, cart.Pos, shop.Point{})
}

func TestTypeof(t *testing.T) {
	evaluates(t, `local T = lw.typeof(v) return { T == Go.shop.Item, tostring(T), T.fields, T.methods, T.new { cents = 2 }.cents, lw.typeof(1) }`,
		[]any{true, "shop.Item", []any{"name", "cents"}, []any{"Double", "String"}, 2.0, "number"}, &shop.Item{})
}

//lua:export
type meters int

//lua:export
type label string

func (l *label) UnmarshalText(text []byte) error {
	*l = label("#" + string(text))
	return nil
}

//lua:invoke m f
func measure(doc siteregistry.Object) (meters, label, json.RawMessage, error)

func TestObjectStandsForAValueOfItsType(t *testing.T) {
	function(t, `return Go.suite.meters(3), Go.suite.label("a"), v`)
	m, l, doc, err := measure(siteregistry.Reflect(json.RawMessage(`{"a":1}`)))
	equal(t, []any{m, l, string(doc), err}, []any{meters(3), label("#a"), `{"a":1}`, nil})

	function(t, `return Go.suite.label("a")`)
	_, _, _, err = measure(siteregistry.Object{})
	fails(t, err, "result 1: got suite.label, want suite.meters")
}

func TestObjectThatIsAnErrorHasItsText(t *testing.T) {
	evaluates(t, `return tostring(v) .. ", " .. v`, "refused, refused", &refusal{})
}

func TestPointerKeepsItsIdentity(t *testing.T) {
	function(t, `local a, b = ... seen = seen or { [a] = true }
		assert(rawequal(a, b) and seen[b] and a:Add() == a and a.Next == a and a ~= Go.shop.Cart())
		collectgarbage()
		return a`)
	cart := &shop.Cart{}
	cart.Next = cart
	for range 2 {
		equal(t, got(withCart(cart, cart)).must(t) == cart, true)
		equal(t, got(call(cart, cart)).must(t) == any(cart), true)
	}
}

func TestStructValueIsACopy(t *testing.T) {
	function(t, `v:Double() return v`)
	item := shop.Item{Cents: 2}
	got(withItem(item)).is(t, shop.Item{Cents: 4})
	got(call(item)).is(t, shop.Item{Cents: 4})
	cart := changes(t, &shop.Cart{Items: []shop.Item{item}}, `v:First().cents = 9`)
	equal(t, cart.Items[0], item)
}

func TestObjectIsCollectedWhenNeitherSideHoldsIt(t *testing.T) {
	function(t, `kept = v collectgarbage()`)
	var collected atomic.Bool
	cart := &shop.Cart{}
	runtime.AddCleanup(cart, func(done *atomic.Bool) { done.Store(true) }, &collected)
	got(withCart(cart, nil)).must(t)
	liveHeap()
	equal(t, collected.Load(), false)
	eventually(t, "the cart is collected", func() bool {
		got(withCart(nil, nil)).must(t)
		return collected.Load()
	})
}

func TestShortLivedObjectsLeaveMemoryFlat(t *testing.T) {
	function(t, `for i = 1, 1000 do Go.shop.NewCart() end`)
	staysFlat(t, 1000, func() { succeeds(t, onlyError()) })
}
