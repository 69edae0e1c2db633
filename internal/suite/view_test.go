package suite

import (
	"math"
	"runtime"
	"testing"
	"weak"

	"github.com/luaweave/luaweave/internal/suite/shop"
	"github.com/luaweave/luaweave/siteregistry"
)

//lua:export
type folder struct {
	Data    any
	Labels  map[string]any
	Entries map[string]reading
}

type reading struct {
	Value float64
	Round func()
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
	evaluates(t, `local last = v.Items[3] v.Items = {} return last.name`, "moved", cart)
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

func TestViewsCanBeSwapped(t *testing.T) {
	a, b, c := shop.Item{Name: "a"}, shop.Item{Name: "b"}, shop.Item{Name: "c"}
	for body, want := range map[string][]shop.Item{
		`t[1], t[3] = t[3], t[1]`:                                                           {c, b, a},
		`v.Items[1], v.Items[2], v.Items[3] = t[2], t[3], t[1]`:                             {b, c, a},
		`local kept = t[1] v.Items[1] = v.Items[2] v.Items[2] = kept`:                       {b, a, c},
		`for i = 1, 2 do t[i], t[i + 1] = t[i + 1], t[i] end`:                               {b, c, a},
		`t[1] = t[2] t[3] = t[1]`:                                                           {b, b, b},
		`local last = t[3] t[3] = nil t[1] = last`:                                          {c, b},
		`local first = t[1] t[1] = t[2] first.name = "c" t[2] = first`:                      {b, c, c},
		`local first = t[1] t[1] = t[2] first.name = "c"`:                                   {b, b, c},
		`local o = Go.shop.Cart() o.Items, v.Items = v.Items, o.Items v.Items = o.Items`:    {a, b, c},
		`local s = v.Stock s.x, s.y = t[1], t[2] s.x, s.y = s.y, s.x t[1], t[2] = s.x, s.y`: {b, a, c},
	} {
		equal(t, changes(t, &shop.Cart{Items: []shop.Item{a, b, c}}, `local t = v.Items `+body).Items, want)
	}
}

func TestLongListOfViewsCanBeReordered(t *testing.T) {
	cart, want := &shop.Cart{}, make([]shop.Item, 500)
	for i := range want {
		cart.Items, want[i].Cents = append(cart.Items, shop.Item{Cents: i * 7 % len(want)}), i
	}
	equal(t, changes(t, cart, `local sorted = {}
		for i, item in ipairs(v.Items) do sorted[i] = item end
		table.sort(sorted, function(a, b) return a.cents < b.cents end)
		for i, item in ipairs(sorted) do v.Items[i] = item end`).Items, want)
}

func TestLongCallDoesNotKeepWhatItAssignedTo(t *testing.T) {
	function(t, `local make, done = ...
		for i = 1, 1000 do make().Pos = { X = i } end
		collectgarbage() collectgarbage()
		return done()`)
	var carts []weak.Pointer[shop.Cart]
	got(call(func() *shop.Cart {
		cart := &shop.Cart{}
		carts = append(carts, weak.Make(cart))
		return cart
	}, func() bool {
		runtime.GC()
		return carts[0].Value() == nil
	})).is(t, true)
}

func TestWhatAnAnyHoldsIsAViewToo(t *testing.T) {
	point := &shop.Point{}
	f := &folder{Data: []any{[]int{1}, []int{2}}, Labels: map[string]any{
		"spec": map[string]any{"replicas": 1, "ports": []any{80}}, "at": point, "copy": shop.Point{}, "raw": []byte("x"), "sold": shop.ErrSoldOut,
	}}
	evaluates(t, `local l = v.Labels
		l.spec.replicas, l.spec.ports[2], l.at.X, l.copy.Y = "three", "http", 4, 5
		v.Data[1], v.Data[2] = v.Data[2], v.Data[1]
		return { l.raw, l.sold.message, #l.spec.ports, lw.copy(l.spec).replicas }`, []any{"x", "sold out", 2.0, "three"}, f)
	equal(t, []any{f.Data, f.Labels["spec"], *point, f.Labels["copy"]}, []any{
		[]any{[]int{2}, []int{1}}, map[string]any{"replicas": "three", "ports": []any{80, "http"}}, shop.Point{X: 4}, shop.Point{Y: 5},
	})
	evaluates(t, `local list = v.Data v.Data = 1 return #list`, 2.0, f)
	f.Data = map[any]any{"port": 80, 1: "a"}
	evaluates(t, `v.Data.port, v.Data[2] = nil, v.Data[1]`, nil, f)
	equal[any](t, f.Data, map[any]any{1: "a", 2: "a"})
	f.Data = &f.Data
	raises(t, `return lw.copy(v)`, "has a cycle", f)
}

// A write to the map would be a data race, which Go notices even without -race.
func TestReadingAViewWritesNothing(t *testing.T) {
	use(t, siteregistry.Options{VMs: 2, Scripts: files{
		"m.lua": module(`local entry = v.Entries.a for i = 1, 20000 do local _ = entry.Value end`),
	}.fs()})
	f := &folder{Entries: map[string]reading{"a": {math.NaN(), func() {}}}}
	inParallel(2, func(int) { got(call(f)).is(t, nil) })
}

func TestReturnedViewsLeaveMemoryFlat(t *testing.T) {
	function(t, `return v.Stock.tea`)
	cart := &shop.Cart{Stock: map[string]shop.Item{"tea": {}}}
	staysFlat(t, 50_000, func() { got(call(cart)).must(t) })
}

func TestNoTableStandsForAStructThatHidesEverything(t *testing.T) {
	evaluates(t, `return Go.strings.Builder {}:Len()`, 0.0)
	raises(t, `Go.strings.Builder { buf = "text" }`, `the key "buf" matches no field`)
}
