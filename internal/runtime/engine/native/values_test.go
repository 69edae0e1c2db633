//go:build cgo && (luaweave_lua54 || luaweave_luajit)

package native

import (
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"pgregory.net/rapid"
)

func TestValuesCrossBothWays(t *testing.T) {
	l := newLua(t, contract.Config{})
	many := make(list, 3000)
	for i := range many {
		many[i] = i
	}
	for _, values := range []list{
		{},
		{nil, true, false, 0, -7, 1<<53 - 1, 0.5, math.Inf(1)},
		{"", "a\x00b\xff", strings.Repeat("sixteen bytes...", 3), strings.Repeat("x", 1<<21)},
		{1, "mixed", 2, list{}, dict{}, nil},
		{list{1, "a", list{list{}}}, dict{"a": 1, 2: dict{true: 0.25}}},
		{&thing{}, list{&thing{}}},
		many,
		{many, dict{"many": many}},
	} {
		equal(t, l.do(`return ...`, values...), values)
		equal(t, l.do(`return (...)(select(2, ...))`, append(list{echo}, values...)...), values)
	}
	equal(t, l.do(`return ...`, []byte("bytes")), list{"bytes"})
	equal(t, l.do(`return type(...), ... ~= ...`, math.Float64frombits(^uint64(0))), list{"number", true})
	equal(t, l.do(`return coroutine.create(print)`), list{contract.KindThread})
	if HasIntegers {
		equal(t, l.do(`return ...`, math.MaxInt64, math.MinInt64, 2.0), list{math.MaxInt64, math.MinInt64, 2.0})
	}
}

func TestNilIsNotStored(t *testing.T) {
	l := newLua(t, contract.Config{})
	names := &contract.Struct{Names: []string{"a", "b", "c"}}
	got := l.do(`return ...`, record{names, list{"x", nil, list{1}}}, dict{&thing{}: nil, "kept": 1})
	equal(t, got, list{dict{"a": "x", "c": list{1}}, dict{"kept": 1}})
	equal(t, len(l.handles.objects), 0)
}

func TestArrayMark(t *testing.T) {
	l := newLua(t, contract.Config{})
	got := l.do(`local engine, t = ...; t[1] = nil; return t, getmetatable(t), engine.array{}, {}`, primitives{}, list{1})
	equal(t, got, list{list{}, nil, list{}, dict{}})
}

func TestShapes(t *testing.T) {
	l := newLua(t, contract.Config{})
	numbers := &contract.Shape{Kind: contract.List}
	tree := recordOf("name kids")
	tree.Fields[1] = &contract.Shape{Kind: contract.List, Elem: tree}
	for _, test := range []struct {
		shape  *contract.Shape
		source string
		want   any
	}{
		{numbers, `{1, 2}`, list{1, 2}},
		{numbers, `{[2] = 2, [1] = 1, [3] = 3}`, list{1, 2, 3}},
		{numbers, `{1, nil, 3}`, dict{1: nil, 3: nil}},
		{numbers, `{1, n = 1}`, dict{1: nil, "n": nil}},
		{numbers, `{1, nil, 3, [1.5] = 1}`, dict{1: nil, 3: nil, 1.5: nil}},
		{numbers, `{[0] = 1}`, dict{0: nil}},
		{numbers, `{["1"] = 1}`, dict{"1": nil}},
		{numbers, `"text"`, "text"},
		{&contract.Shape{Kind: contract.Map, Elem: numbers}, `{{1}, a = {}}`, dict{1: list{1}, "a": list{}}},
		{tree, `{name = "a", kids = {{name = "b"}}, other = print}`, list{"a", list{list{"b", nil}}}},
		{recordOf("a b"), `setmetatable({a = 1, B = 3}, {__index = {b = 2}})`, list{1, 2}},
		{recordOf("a b"), `setmetatable({A = false}, {__index = {B = 2}})`, list{false, nil}},
		{recordOf("Name"), `{name = 1, NAME = 2, nAme = 3, naME = 4}`, list{2}},
		{recordOf("id ID"), `{id = 1}`, list{1, nil}},
		{recordOf("id ID"), `{Id = 1}`, list{1, 1}},
		{recordOf("Größe Σ k"), `{["GRÖßE"] = 1, ["ς"] = 2, ["K"] = 3}`, list{1, 2, 3}},
	} {
		stub := &contract.Stub{Take: []*contract.Shape{test.shape}}
		equal(t, l.must(l.call(l.run, stub, l.compile("test.lua", "return "+test.source)))[0], test.want)
	}
}

func TestFieldNamesFoldAsInGo(t *testing.T) {
	l := newLua(t, contract.Config{})
	same := l.function(`return function(t) return t end`)
	letters := []string{"k", "K", "\u212a", "s", "ſ", "σ", "ς", "Σ", "ǅ", "ǆ", "ß", "ẞ", "i", "İ", "ı", "𐐀", "𐐨", "_", "\x7f"}
	word := func(letters []string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(letters), 1, 2), func(s []string) string { return strings.Join(s, "") })
	}
	keys := word(append(letters, "\xff", "\xc1\x8b", "\xe2\x84"))
	for seed := range 300 {
		name := word(letters).Example(seed)
		stub := &contract.Stub{Rest: recordOf(name)}
		for i := range 30 {
			key := keys.Example(seed*30 + i)
			if found := l.must(l.call(same, stub, dict{key: true}))[0].(list)[0] == true; found != strings.EqualFold(name, key) {
				t.Fatalf("the field %q, with the key %q: found is %t", name, key, found)
			}
		}
	}
}

func TestLimitsOnWhatLuaGives(t *testing.T) {
	l := newLua(t, contract.Config{})
	const nest = `local t = {} for i = 2, ... do t = {t} end return t, "after"`
	deepest := l.do(nest, contract.MaxDepth)[0]
	equal(t, l.do(`return ...`, deepest)[0], deepest)
	equal(t, l.do(nest, contract.MaxDepth+1), list{contract.KindTooDeep, "after"})
	equal(t, l.do(`local t = {print} t.t = t return t`), list{contract.KindTooDeep})
	equal(t, l.do(`local t = {} for i = 1, 60 do t = {t, t} end return t`), list{contract.KindTooLarge})
	if l.c.out.cap > smallBuffer {
		t.Errorf("a buffer of %d cells was kept", l.c.out.cap)
	}
}

func TestTooManyValues(t *testing.T) {
	l := newLua(t, contract.Config{})
	l.fails("stack overflow", `return 1`, make(list, on(1_000_001, 9000))...)
	l.fails("stack overflow", `return (...)()`, returning(make(list, on(1_000_001, 9000))...))
	if !HasIntegers {
		l.fails("stack overflow", `local function f(n, ...) if n == 0 then return ... end return f(n - 1, {}, ...) end return f(9000)`)
	}
	wantAtRest(t, l)
}

func TestIndexMayFailOrCallGo(t *testing.T) {
	l := newLua(t, contract.Config{})
	stub := &contract.Stub{Rest: recordOf("a b")}
	const source = `local f = ... return setmetatable({}, {__index = function(_, key) return (f(key)) end})`
	long := strings.Repeat("x", 1<<16) // so the buffer moves
	grow := goFunc(func(args list) (list, *contract.Raise) { return l.do(`return ...`, args[0], long), nil })
	equal(t, l.must(l.call(l.run, stub, l.compile("test.lua", source), grow)), list{list{"a", "b"}})

	refuse := goFunc(func(list) (list, *contract.Raise) { return nil, &contract.Raise{Message: "no"} })
	_, failed := l.call(l.run, stub, l.compile("test.lua", source), refuse)
	equal(t, failed, &failure{value: "test.lua:1: no", frames: []contract.Frame{{File: "test.lua", Line: 1}}})
}

func TestCallWhileMakingValues(t *testing.T) {
	l := newLua(t, contract.Config{})
	late := func() any { return l.do(`return ... .. "!"`, "inner")[0] }
	equal(t, l.do(`return ...`, "a", list{"b", late, "c"}), list{"a", list{"b", "inner!", "c"}})
}

func TestReasonAfterNilCanBeHeld(t *testing.T) {
	l := newLua(t, contract.Config{})
	l.Begin(l.function(`reason = {code = 7} return function() return nil, reason end`))
	if l.Call(l.ctx, &anyStub) != nil {
		t.Fatal("the call failed")
	}
	equal(t, l.read(l.Value(1), anyShape), any(dict{"code": 7}))
	equal(t, l.Kind(l.Value(2)), contract.KindNil)
	reason := l.Hold(l.Value(1))
	l.End()
	equal(t, l.do(`return ... == reason`, reason), list{true})
}

func TestWarmCallIsOneCrossing(t *testing.T) {
	l := newLua(t, contract.Config{})
	f := l.function(`return function(...) return print, ... end`)
	args := list{1, "a", &thing{}, echo, dict{"items": list{record{recordOf("a b").Struct, list{1, list{2}}}}}}
	once := func() { l.Release(l.must(l.call(f, &anyStub, args...))[0].(*Ref)) }
	once()
	// The cleanups of other tests' VMs cross too, so the least of several counts.
	least := int64(math.MaxInt64)
	for range 20 {
		before := runtime.NumCgoCall()
		once()
		least = min(least, runtime.NumCgoCall()-before)
	}
	equal(t, least, 1)
}

func TestScalarCallAllocatesNothing(t *testing.T) {
	var l *lua
	l = newLua(t, contract.Config{Serve: func(*contract.Function) *contract.Raise {
		l.Push(l.Bool(l.AsBool(l.Value(0))))
		return nil
	}})
	f := l.function(`local f = ... return function(a, b, s) return a + b + #s, f(true) end`, echo)
	allocations := testing.AllocsPerRun(100, func() {
		l.Begin(f)
		l.Push(l.Integer(1000))
		l.Push(l.Float(0.5))
		l.Push(l.String("abc"))
		if l.Call(l.ctx, &shallow) != nil || l.AsFloat(l.Value(0)) != 1003.5 || !l.AsBool(l.Value(1)) {
			t.Error("wrong results")
		}
		l.End()
	})
	// With -asan, the compiler moves cgo's own arguments to the heap.
	if info, _ := debug.ReadBuildInfo(); !slices.Contains(info.Settings, debug.BuildSetting{Key: "-asan", Value: "true"}) {
		equal(t, allocations, 0)
	}
}

func TestLargeMap(t *testing.T) {
	l := newLua(t, contract.Config{})
	for _, n := range []int{1023, 1024, 1025, 2048, 2049, 9000} {
		entries, note := dict{}, &thing{}
		for i := range n {
			entries[fmt.Sprint("key", i)] = list{i}
		}
		l.inspect(&anyStub, func() {
			equal(t, l.read(l.Value(0), anyShape), any(entries))
			equal(t, l.Note(l.Value(0)) == note, true)
		}, `return ...`, noted{entries, note})
		equal(t, len(l.do(`local t = {} for i = 1, ... do t[i] = i end t.x = 1 return t`, n)[0].(dict)), n+1)
	}
}
