package suite

import (
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/luaweave/luaweave/internal/suite/shop"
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
	function(t, `return Go.shop.Cart { Owner = "x", Pos = { X = 1 }, Items = { { name = "tea" } }, Secret = "no" }`)
	got(withCart(nil, nil)).is(t, &shop.Cart{Owner: "x", Pos: shop.Point{X: 1}, Items: []shop.Item{{Name: "tea"}}})
	evaluates(t, `local b = Go.strings.Builder() b:WriteString("a") b:WriteByte(98) return tostring(b)`, "ab")
	evaluates(t, `local s = Go.shop.Stack { 1 } s:Push(2) s[3] = #s return s`, &shop.Stack{1, 2, 2})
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

func TestViewsWriteThrough(t *testing.T) {
	cart := changes(t, &shop.Cart{Home: &shop.Point{}, Items: []shop.Item{{}, {}}}, `
		v.Pos.X, v.Home.Y, v.Corner[2] = 1, 2, 3
		local items, first = v.Items, v.Items[1]
		v:Add { name = "moved" }
		first.cents = 5
		first:Double()
		items[2] = { name = "second" }
		v.Tags[1] = "a" v.Tags[2] = "b" v.Tags[#v.Tags] = nil
		v.Stock.tea = { cents = 1 } v.Stock.gone = {}
		v.Stock.tea.name = "tea" v.Stock.tea:Double() v.Stock.gone = nil`)
	equal(t, cart, &shop.Cart{
		Pos: shop.Point{X: 1}, Home: &shop.Point{Y: 2}, Corner: [2]int{0, 3}, Tags: []string{"a"},
		Items: []shop.Item{{Cents: 10}, {Name: "second"}, {Name: "moved"}},
		Stock: map[string]shop.Item{"tea": {Name: "tea", Cents: 2}},
	})
	raises(t, `v.Tags[5] = "x"`, "index 5 is out of range for []string of length 1", cart)
	raises(t, `v.Tags[2] = 1`, "[]string: [2]: got number, want string", cart)
	equal(t, cart.Tags, []string{"a"})
	raises(t, `local last = v.Items[3] v.Items = {} return last.name`, "this shop.Item is no longer in its []shop.Item", cart)
}

func TestViewsIterateAndCopy(t *testing.T) {
	cart := &shop.Cart{Pos: shop.Point{X: 1, Y: 2}, Tags: []string{"a", "b"}, Stock: map[string]shop.Item{"tea": {Cents: 3}}}
	evaluates(t, `local s = #v.Tags .. tostring(v.Tags[3])
		for i, tag in ipairs(v.Tags) do s = s .. i .. tag end
		for i, tag in pairs(v.Tags) do s = s .. i .. tag end
		for name, item in pairs(v.Stock) do s = s .. name .. item.cents end
		for name, n in pairs(v.Pos) do s = s .. name .. n end
		return s`, "2nil1a2b1a2btea3X1Y2", cart)
	evaluates(t, `local tags, cart = lw.copy(v.Tags), lw.copy(v) tags[1], cart.Pos.X = "z", 9
		return table.concat(tags) .. type(cart) .. type(cart.Pos) .. v.Tags[1] .. v.Pos.X`, "zbtabletablea1", cart)
	evaluates(t, `return { Go.shop.Sum({ v.Pos }, v.Tags), v.Tags }`, []any{5.0, []string{"a", "b"}}, cart)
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
