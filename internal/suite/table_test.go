package suite

import (
	"net/netip"
	"strings"
	"testing"
)

//lua:invoke m f
func toInts(v []int) ([]int, error)

//lua:invoke m f
func toPointers(v []*int) ([]*int, error)

//lua:invoke m f
func toArray(v [2]string) ([2]string, error)

//lua:invoke m f
func toMap(v map[string]*int) (map[string]*int, error)

//lua:invoke m f
func toHosts(v map[netip.Addr]int64) (map[netip.Addr]int64, error)

//lua:invoke m f
func byID(v map[uint64]bool) (map[uint64]bool, error)

func TestLists(t *testing.T) {
	function(t, `v[#v + 1] = #v return v`)
	got(toInts([]int{7, 8})).is(t, []int{7, 8, 2})
	got(toInts(nil)).is(t, []int{0})
	function(t, `local t = {} for i = 200, 1, -1 do t[i] = i end return t`)
	equal(t, got(toInts(nil)).must(t)[199], 200)
	function(t, `return nil`)
	got(toInts(nil)).is(t, nil)
	for result, want := range map[string]string{
		`{1, 2, n = 2}`: `a list cannot have the key "n"`, `{[0] = 1}`: "cannot have the key 0", `{[1.5] = 1}`: "the key 1.5",
		`{1, nil, 3}`: "the list has no item 2", `{[50000000] = 1}`: "no item 1", `{1, "x"}`: "result 1: [2]: got string, want int",
		`7`: "got number, want []int",
	} {
		function(t, "return "+result)
		got(toInts(nil)).fails(t, want)
	}
}

func TestNilElementKeepsItsPosition(t *testing.T) {
	function(t, `assert(#v == 3 and v[1] == lw.null and v[3] == lw.null) return v`)
	got(toPointers([]*int{nil, new(5), nil})).is(t, []*int{nil, new(5), nil})
}

func TestArrays(t *testing.T) {
	function(t, `return { v[2], v[1] }`)
	got(toArray([2]string{"a", "b"})).is(t, [2]string{"b", "a"})
	function(t, `return { "a" }`)
	got(toArray([2]string{})).fails(t, "result 1: got 1 items, want 2")
}

func TestMaps(t *testing.T) {
	function(t, `assert(type(v) == "table" and v.none == nil) return v`)
	got(toMap(map[string]*int{"a": new(1), "none": nil})).is(t, map[string]*int{"a": new(1), "none": nil})
	got(toMap(nil)).is(t, map[string]*int{})
	ids := map[uint64]bool{1: true, 1<<63 + 1: true, 1<<53 + 1: false}
	got(byID(ids)).is(t, ids)
	function(t, `return { ["10.0.0.2"] = v["10.0.0.1"] }`)
	got(toHosts(map[netip.Addr]int64{netip.MustParseAddr("10.0.0.1"): 4})).is(t, map[netip.Addr]int64{netip.MustParseAddr("10.0.0.2"): 4})
	function(t, `return { 1 }`)
	got(toMap(nil)).fails(t, "[1]: got number, want string")
	function(t, `return { ["a b"] = "x" }`)
	got(toMap(nil)).fails(t, `["a b"]: got string, want int`)
	function(t, `return { ["::1"] = 1, ["0::1"] = 2 }`)
	got(toHosts(nil)).fails(t, "converts to the same Go key")
}

type (
	Base  struct{ ID, Shadowed int }
	Extra struct{ Note string }
	line  struct {
		Qty uint8 `lua:"qty"`
	}
	record struct {
		Base
		*Extra
		Shadowed string
		Lua      string `lua:"a" json:"b"`
		JSON     string `json:"c,omitempty"`
		Hidden   string `lua:"-"`
		Skipped  string `json:"-"`
		Sparse   int    `lua:"sparse,omitempty"`
		Größe    int
		Odd      int    `lua:"we\"ird */ %s"`
		Items    []line `lua:"items,omitempty"`
		private  int
	}
	strict struct {
		Name string `lua:"name,required"`
	}
)

//lua:invoke m f
func toRecord(v record) (record, error)

//lua:invoke m f
func keysOf(v record) (string, error)

//lua:invoke m f
func toStrict() (*strict, error)

func TestFieldNames(t *testing.T) {
	function(t, `local keys = {} for k in pairs(v) do keys[#keys + 1] = k end table.sort(keys) return table.concat(keys, ",")`)
	got(keysOf(record{private: 1})).is(t, `Größe,ID,Shadowed,a,c,we"ird */ %s`)
	got(keysOf(record{Extra: &Extra{}, Sparse: 1})).is(t, `Größe,ID,Note,Shadowed,a,c,sparse,we"ird */ %s`)
	got(call(record{Sparse: 1})).is(t, `Größe,ID,Shadowed,a,c,sparse,we"ird */ %s`)
}

func TestFieldsComingBack(t *testing.T) {
	for result, want := range map[string]record{
		`{ ID = 1, Note = "n", Shadowed = "s" }`:                                           {Base: Base{ID: 1}, Extra: &Extra{"n"}, Shadowed: "s"},
		`{ id = 1, A = "x", ["GRÖßE"] = 2, ['we"ird */ %s'] = 3 }`:                         {Base: Base{ID: 1}, Lua: "x", Größe: 2, Odd: 3},
		`{ ID = 1, id = 2 }`:                                                               {Base: Base{ID: 1}},
		`{ Id = 1, id = 2, iD = 3 }`:                                                       {Base: Base{ID: 1}},
		`setmetatable({ id = 2 }, { __index = { ID = 1 } })`:                               {Base: Base{ID: 1}},
		`setmetatable({}, { __index = function(_, k) if k == "a" then return k end end })`: {Lua: "a"},
		`{ Hidden = "h", Skipped = "s", private = 1, ID = lw.null }`:                       {},
		`(function() local t = { print, unknown = print } t.self = t return t end)()`:      {},
	} {
		function(t, "return "+result)
		got(toRecord(record{})).is(t, want)
	}
	function(t, `return { a = "kept?", items = { {}, {}, { qty = 300 } } }`)
	got(toRecord(record{})).fails(t, "m.f: result 1: items[3].qty: 300 overflows uint8")
	function(t, `return setmetatable({}, { __index = function() error("no such field") end })`)
	got(toRecord(record{})).fails(t, "m.lua:1: no such field")
	function(t, `return nil`)
	got(toRecord(record{})).fails(t, "got nil, want suite.record")
	got(toStrict()).is(t, nil)
	function(t, `return {}`)
	got(toStrict()).fails(t, "result 1: name: the field is required")
}

type (
	tree[T any] struct {
		Value    T
		Children []*tree[T]
	}
	cents  int
	wallet = tree[cents]
	nested []nested
)

//lua:invoke m f
func toTree(v *wallet) (*wallet, error)

//lua:invoke m f
func toNested(v nested) (nested, error)

func TestRecursiveAndGenericTypes(t *testing.T) {
	function(t, `return { Value = v.Value + 1, Children = { v, v } }`)
	leaf := &wallet{Value: 1, Children: []*wallet{}}
	got(toTree(leaf)).is(t, &wallet{Value: 2, Children: []*wallet{leaf, leaf}})
}

func TestCyclesAndDepthAreErrors(t *testing.T) {
	const tooDeep = "the value has a cycle, or is nested more than 1000 deep"
	function(t, `return v`)
	loop := &wallet{}
	loop.Children = []*wallet{loop, loop}
	got(toTree(loop)).fails(t, "argument 1: "+tooDeep)
	var pointer any
	pointer = &pointer
	got(call(1, pointer)).fails(t, "argument 2: "+tooDeep)
	deep := nested{}
	for range 999 {
		deep = nested{deep}
	}
	got(toNested(deep)).is(t, deep)
	got(toNested(nested{deep})).fails(t, tooDeep)

	function(t, `local t = {} t[1], t[2] = t, t return t`)
	got(toNested(nil)).fails(t, "result 1: "+tooDeep)
	got(call()).fails(t, "result 1: "+tooDeep)
	function(t, `local t = {} for i = 1, 100000 do t = { t } end return t`)
	got(call()).fails(t, tooDeep)
}

func TestRepeatedTablesCannotExhaustMemory(t *testing.T) {
	function(t, `local t = { v } for i = 1, 100 do t = { t, t } end return t`)
	got(call(strings.Repeat("x", 1<<20))).fails(t, "result 1: the value is larger than 1024 MiB")
}
