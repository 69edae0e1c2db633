package suite

import (
	"slices"
	"testing"

	"github.com/luaweave/luaweave/internal/suite/shop"
	"github.com/luaweave/luaweave/siteregistry"
)

// These are the law's corners, which the programs of model_test.go keep away from.

func stocked() *depot {
	return &depot{
		Best:   crate{ID: 9},
		Crates: []crate{{ID: 1, Parts: []part{{ID: 10}, {ID: 11}}}, {ID: 2}, {ID: 3}},
		Named:  map[string]crate{"a": {ID: 4}},
		Grid:   [][]part{{{ID: 20}, {ID: 21}}, {}},
	}
}

func crateIDs(crates []crate) (ids []int) {
	for _, c := range crates {
		ids = append(ids, c.ID)
	}
	return ids
}

func TestItemThatGoChangedIsAnError(t *testing.T) {
	const changed = "Go has changed or moved this suite.crate since the script read it; read it again, luaweave.copy it first, or hold pointers"
	for _, body := range []string{
		`local c = v.Crates[1] v:Delete(1) v:Insert(1, c)`,
		`local c = v.Crates[1] v:Sort() c.N = 1`,
		`local c = v.Crates[1] v:Update(1) return c.N`,
		`local c = v.Named.a v:Drop("a") return c.ID`,
		`local c = v.Crates[1] v:Delete(1) return c == v.Crates[1]`,
	} {
		raises(t, body, changed, stocked())
	}
	evaluates(t, `local c = lw.copy(v.Crates[1]) v:Delete(1) v:Insert(3, c) return v.Crates[3].Parts[2].ID`, 11.0, stocked())
	evaluates(t, `local c = v.Crates[1] v:Insert(4, {}) c:Bump() return c.N + v.Crates[1].N`, 2.0, stocked())
	evaluates(t, `local best = v.Best v:Bump() return best.N`, 1.0, stocked())
	evaluates(t, `local c = v.Named.a c:Bump() return v.Named.a.N`, 1.0, stocked())
}

//lua:export
type rider struct {
	Name string
	on   *ferry
}

//lua:export
type ferry struct{ Riders []rider }

func (r *rider) Leave() { r.on.Riders = slices.Delete(r.on.Riders, 0, 1) }

func TestItemThatRemovesItselfIsNotTheNext(t *testing.T) {
	f := &ferry{}
	f.Riders = []rider{{"ada", f}, {"bob", f}}
	raises(t, `local first = v.Riders[1] first:Leave() return first.Name`, "Go has changed or moved this suite.rider", f)
}

func TestStructInASecondPlaceIsACopy(t *testing.T) {
	d := stocked()
	evaluates(t, `for i = 2, 4 do v.Crates[i] = v.Crates[1] end
		v.Crates[2].ID = 7
		table.remove(v.Crates[1].Parts, 1) table.remove(v.Crates[4].Parts, 1)`, nil, d)
	equal(t, crateIDs(d.Crates), []int{1, 7, 1, 1})
	d.Crates[2].Parts[0].N = 1
	for i, want := range [][]part{{{ID: 11}}, {{ID: 10}, {ID: 11}}, {{ID: 10, N: 1}, {ID: 11}}, {{ID: 11}}} {
		equal(t, d.Crates[i].Parts, want)
	}
	evaluates(t, `table.insert(v.Shared, v.Best) v.Best = { ID = 8 } return v.Shared[1].ID`, 9.0, stocked())
}

func TestSliceInTwoPlaces(t *testing.T) {
	evaluates(t, `v.Grid[2] = v.Grid[1] v.Grid[2][1].N = 5 return v.Grid[1][1].N`, 5.0, stocked())
	raises(t, `v.Grid[2] = v.Grid[1] table.remove(v.Grid[1], 1)`, "this []suite.part is stored in two places", stocked())

	d := stocked()
	evaluates(t, `v.Grid[2] = v.Grid[1]`, nil, d)
	d.Grid[0] = slices.Delete(d.Grid[0], 0, 1)
	equal(t, d.Grid[1], []part{{ID: 20}, {ID: 21}})

	d = stocked()
	evaluates(t, `local gone = table.remove(v.Crates, 1) v.Grid[2] = gone.Parts table.remove(gone.Parts, 1)`, nil, d)
	equal(t, d.Grid[1], []part{{ID: 10}, {ID: 11}})
}

func TestValueStoredInsideItself(t *testing.T) {
	d := &depot{Doc: map[string]any{"n": 1}}
	evaluates(t, `local doc = v.Doc v.Doc = nil doc.self = doc doc.self.n = 2 return doc.n`, 2.0, d)
}

func TestGapsAreErrorsOnceGoCouldSeeThem(t *testing.T) {
	const gap = "the script set item 1 of a []suite.crate to nil, and left later ones"
	d := stocked()
	raises(t, `v.Crates[1] = nil`, gap, d)
	equal(t, crateIDs(d.Crates), []int{2, 3})
	raises(t, `v.Crates[1] = nil v:Sort()`, gap, stocked())
	evaluates(t, `local t = v.Crates t[1] = nil local gone = t[1] == nil t[1] = {} return gone`, true, stocked())
}

func TestChangeToAStoredTableIsAnError(t *testing.T) {
	for body, place := range map[string]string{
		`local t = {} v.Groups.x = t table.insert(t, {})`:                                            "map[string][]suite.part",
		`local c = { N = 0 } v.Named.x = c c.N = c.N + 1`:                                            "map[string]suite.crate",
		`local c = { Parts = {} } table.insert(v.Crates, c) c.Parts[1] = {}`:                         "[]suite.crate",
		`local doc = { a = { b = { 1 } } } v.Doc = doc doc.a.b[1] = nil`:                             "suite.depot.Doc",
		`local c = {} v.Best = c c.N = 1 c = nil for i = 1, 3000 do v.Doc = {} end collectgarbage()`: "suite.depot.Best",
	} {
		raises(t, body, "the script changed a table after storing it in "+place+", which has a copy", stocked())
	}
	evaluates(t, `local t = {} for i = 1, 3 do t.ID = i v.Crates[i] = t end return v.Crates[2].ID`, 2.0, stocked())
	evaluates(t, `local t = { x = 0 / 0 } v.Doc = t`, nil, stocked())
	evaluates(t, `v.Groups.x = {} local t = v.Groups.x table.insert(t, {}) return #v.Groups.x`, 1.0, stocked())
	evaluates(t, `local t = { ID = 1 } local c = Go.suite.crate(t) t.ID = 2 return c.ID`, 1.0)
}

func TestLongCallDoesNotKeepTheTablesThatItStored(t *testing.T) {
	use(t, siteregistry.Options{MaxMemory: 4 << 20, Scripts: files{
		"m.lua": module(`local text = ("x"):rep(20000) for i = 1, 2000 do v.Doc = { text .. i } end return #v.Doc[1]`),
	}.fs()})
	got(call(&depot{})).is(t, 20004.0)
}

func TestChangeToAMarshalersTableIsAnError(t *testing.T) {
	e := &event{Body: []byte(`{"tags":["a"]}`)}
	raises(t, `table.insert(v.Body.tags, "b")`, "the script changed a table that it read from suite.event.Body, which is a copy; assign it back", siteregistry.Reflect(e))
	evaluates(t, `local body = v.Body table.insert(body.tags, "b") v.Body = body return v.Body.tags[2]`, "b", siteregistry.Reflect(e))
	equal(t, string(e.Body), `{"tags":["a","b"]}`)
}

func TestLengthOfAMapIsThatOfATable(t *testing.T) {
	evaluates(t, `return #v.Named`, 0.0, stocked())
	for want, keys := range map[float64][]uint8{0: {0, 2}, 1: {1, 3}, 4: {1, 2, 3, 4}, 7: {1, 2, 3, 4, 5, 6, 7, 9}} {
		set := map[uint8]bool{}
		for _, key := range keys {
			set[key] = true
		}
		evaluates(t, `return #v.Doc`, want, &depot{Doc: set})
	}
}

func TestTableLibraryOnViews(t *testing.T) {
	cart := func() *shop.Cart { return &shop.Cart{Tags: []string{"b", "c", "a"}, Corner: [2]int{2, 1}} }
	for body, want := range map[string]any{
		`table.sort(v.Tags) return table.concat(v.Tags, ",", 2)`:                   "b,c",
		`table.sort(v.Corner) return { (table.unpack or unpack)(v.Corner) }`:       []any{1.0, 2.0},
		`table.insert(v.Tags, 2, "x") return table.remove(v.Tags) .. v.Tags[2]`:    "ax",
		`v.Tags = {} return { table.remove(v.Tags) == nil, next(v.Tags) == nil }`:  []any{true, true},
		`return { next(v.Tags, 1) }`:                                               []any{2.0, "c"},
		`local n = 0 for _ in next, v.Pos do n = n + 1 end return n`:               2.0,
		`pcall(table.sort, v.Tags, function() error() end) return lw.copy(v.Tags)`: []any{"b", "c", "a"},
	} {
		evaluates(t, body, want, cart())
	}
	raises(t, `table.insert(v.Corner, 1)`, "bad argument #1 to 'insert' (slice expected, got [2]int)", cart())
	raises(t, `table.insert(v.Tags, 9, "x")`, "position out of bounds", cart())
	raises(t, `table.insert(v.Tags, 1)`, "[]string: [4]: got number, want string", cart())
}

func TestFieldOfAFieldAllocatesNothing(t *testing.T) {
	function(t, `local _, n = ... for i = 1, n do v.Pos.X = v.Pos.X + 1 end`)
	cart := &shop.Cart{}
	allocations := func(n int) float64 {
		args := []any{cart, n}
		return testing.AllocsPerRun(10, func() { got(call(args...)).must(t) })
	}
	if once, often := allocations(1), allocations(1001); often-once >= 10 { // the collector may make one view go
		t.Errorf("1,000 more statements made %v more allocations", often-once)
	}
	equal(t, cart.Pos.X, 11*1002)
}
