package lua51

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/luaweave/luaweave/internal/lua51/value"
	lua "github.com/yuin/gopher-lua"
)

// check runs each source in vm, and compares what eval gives.
func check(t *testing.T, vm testVM, want map[string]string, args ...Value) {
	t.Helper()
	for _, source := range slices.Sorted(maps.Keys(want)) {
		if got := eval(t, vm, source, args...); got != want[source] {
			t.Errorf("%.200s\ngot  %s\nwant %s", source, got, want[source])
		}
	}
}

const listNames = `local function names(t)
	local list = {}
	for name in pairs(t) do list[#list + 1] = name end
	table.sort(list)
	return table.concat(list, " ")
end
`

func TestClosedByDefault(t *testing.T) {
	check(t, newVM(t, Config{}), map[string]string{
		listNames + "return names(_G)": "_G _VERSION assert collectgarbage coroutine debug error gcinfo getfenv getmetatable " +
			"ipairs load loadstring math next os pairs pcall print rawequal rawget rawset select setfenv setmetatable " +
			"string table tonumber tostring type unpack xpcall",
		listNames + "return names(os), names(debug)": "clock date difftime time traceback",
		`return loadstring("\27Lua", "=x")`:          "nil x:1: attempt to load a binary chunk",
		"return string.dump":                         "nil",
	})
}

func TestTrusted(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "swap.lua"), []byte("\uFEFF#!/bin/lua\r\nlocal a, b = 1, 2\r\na, b = b, a\r\nreturn a .. b"), 0o666); err != nil {
		t.Fatal(err)
	}
	check(t, newVM(t, Config{Trusted: true}), map[string]string{
		`return dofile(... .. "/swap.lua")`:                                   "21",
		`package.path = ... .. "/?.lua"; return package.loaders[1]("swap")()`: "21",
		`package.path = "none/?.lua;;x"; return package.loaders[1]("a")`:      "\n\tno file 'none/a.lua'\n\tno file 'x'",
		"os.exit(1)": "error: case:1: os.exit is not allowed: a script cannot end the process",
	}, value.String(dir))
}

func TestCloseClosesFiles(t *testing.T) {
	vm := newVM(t, Config{Trusted: true})
	results, err := call(t, vm, "return io.tmpfile()")
	if err != nil {
		t.Fatal(err.Value)
	}
	vm.Close()
	if err := asFile(results[0]).write("x"); !errors.Is(err, os.ErrClosed) {
		t.Errorf("a write after Close gives %v", err)
	}
}

type writes []string

func (w *writes) Write(p []byte) (int, error) {
	*w = append(*w, string(p))
	return len(p), nil
}

func TestPrint(t *testing.T) {
	var got writes
	eval(t, newVM(t, Config{Stdout: &got}), "print(0.1 + 0.2, nil, 'x'); print(); tostring = type; print(1); tostring = nil; print(2)")
	if want := (writes{"0.3\tnil\tx\n", "\n", "number\n", "2\n"}); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNeedsNoGlobals(t *testing.T) {
	got := eval(t, newVM(t, Config{}), `
		local pairs, ipairs, pcall, string, G = pairs, ipairs, pcall, string, _G
		for name in pairs(string) do string[name] = nil end
		for name in pairs(G) do G[name] = nil end
		local a, b, t = "010", 1234567.5, {}
		a, b = b, a
		t[5e7] = a .. b + 1
		for _, v in ipairs{t} do for k, text in pairs(v) do return k, text, pcall(nil) end end`)
	if want := "50000000 1234567.511 false attempt to call a nil value"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// newWorld returns a world with copies of the current one's tables.
func (vm testVM) newWorld() *Table {
	world := value.NewTable(&vm.Made, 2, 0)
	for position := worldGlobals; position <= worldStringMeta; position++ {
		world.SetInt(&vm.Made, position, vm.worldTable(position).Copy(&vm.Made).Value())
	}
	return world
}

func TestWorlds(t *testing.T) {
	vm := newVM(t, Config{})
	first := vm.World()
	vm.Enter(vm.newWorld())
	const probe = `return x, loadstring("return x")(), getfenv(0).x, getfenv(print).x, ("").len ~= nil`
	eval(t, vm, `x = 1; getmetatable("").__index = {}`)
	check(t, vm, map[string]string{probe: "1 1 1 1 false"})
	vm.Enter(first)
	eval(t, vm, "setfenv(0, {x = 2})")
	check(t, vm, map[string]string{probe: "nil nil nil nil true"})
}

type id int

func (id) TypeName() string { return "id" }

func TestObjects(t *testing.T) {
	vm := newVM(t, Config{})
	results, _ := call(t, vm, `return {
		__tostring = function() return "shown" end, __concat = function() return "joined" end,
		__len = function() return 3 end, __index = function(_, key) return key end, __metatable = "hidden",
		__lt = function() return true end, __call = function(_, x) return x end,
		__pairs = function() return next, {k = 1} end, __ipairs = function() return ipairs{"v"} end,
	}`)
	vm.Objects = results[0].Table()
	check(t, vm, map[string]string{
		"local a, b, c = ...; return type(a), tostring(a), 1 .. a, #a, a.key, a(4), getmetatable(a), a < c": "userdata shown joined 3 key 4 hidden true",
		"local a, b, c = ...; return a == b, a == c, rawequal(a, b), ({[a] = 1})[b], ({[a] = 1})[c]":        "true false true 1 nil",
		"for k in pairs((...)) do for _, v in ipairs((...)) do return k, v end end":                         "k v",
		"local a = ...; return a + 1": "error: case:1: attempt to perform arithmetic on local 'a' (a userdata value)",
	}, value.OfObject(id(1)), value.OfObject(id(1)), value.OfObject(id(2)))
}

// reenter is a Go function that calls its argument as the embedder would.
var reenter = Static(func(t *Thread) int {
	results, err := testVM{t.vm, t.vm.bound.ctx}.apply(t.Arg(1))
	if err != nil && err.Interrupted {
		t.vm.Stop()
	} else if err != nil {
		raise(err.Value)
	}
	return t.push(results...)
})

func TestGoFunctions(t *testing.T) {
	vm := newVM(t, Config{})
	const header = "local go, raise, crash = ...\n"
	check(t, vm, map[string]string{
		header + "local n = 0; local function f() n = n + 1; return n < 300 and go(f) or n end return f()": "300",
		header + "local function f() return (go(f)) end f()":                                               "error: case:2: stack overflow (more than 1000 nested calls through Go)",
		header + `local x, get = 1
			pcall(go, function() local y = 5; get = function() return x + y end; raise() end)
			x = 2; go(function() local a, b, c = 0, 0, 0 end)
			return get()`: "7",
		header + "raise()":                             "error: case:2: 100% wrong",
		header + "return pcall(crash)":                 "false panic: boom",
		header + "coroutine.wrap(go)(coroutine.yield)": "error: case:2: attempt to yield across metamethod/C-call boundary",
	}, reenter,
		Static(func(t *Thread) int { t.errorf("%d%% wrong", 100); return 0 }),
		Static(func(*Thread) int { panic("boom") }))
}

func TestGoexit(t *testing.T) {
	vm := newVM(t, Config{})
	var group sync.WaitGroup
	group.Go(func() {
		eval(t, vm, "local x = 7; function get() return x end pcall(...)", Static(func(*Thread) int { runtime.Goexit(); return 0 }))
	})
	group.Wait()
	check(t, vm, map[string]string{"local a, b = 1, 2; return get()": "7"})
}

func TestFrames(t *testing.T) {
	vm := newVM(t, Config{})
	hidden, _ := CompileHidden([]byte("return function(f) f() end, function(f) return f() end, function(f) pcall(f) end"), "host")
	results, _ := vm.apply(vm.Load(hidden, vm.Globals()))
	where := Static(func(t *Thread) int { raise(value.String(t.Where())); return 0 })
	_, err := call(t, vm, `local host, where, resume = ...
		local M = {}
		function M.inner() host(where) end
		local function outer() M.inner() end
		resume(coroutine.create(outer))`, results[0], where, Static(Resume))
	want := []Frame{{"case", 3, "inner"}, {"case", 4, "outer"}, {"case", 5, ""}}
	if err == nil || show(err.Value) != "case:3: " || !slices.Equal(err.Frames, want) || err.Interrupted {
		t.Errorf("got %+v, want the frames %v", err, want)
	}
	check(t, vm, map[string]string{
		"coroutine.wrap(select(2, ...))()":                    "error: case:1: case:1: ",
		"(...)(function() error('m', 2) end)":                 "error: m",
		"setfenv(0, {}); return getfenv((...)) == getfenv(0)": "true",
		"(...)(function() setfenv(2, {}) end)":                "error: case:1: 'setfenv' cannot change environment of given object",
	}, results[0], where)
	for _, host := range results {
		check(t, vm, map[string]string{
			"local s; (...)(function() s = debug.traceback() end) return s":                        "stack traceback:\n\tcase:1: in function <case:1>\n\tcase:1: in main chunk",
			"local env; (...)(function() env = getfenv(2) end) return env == _G, getfenv(2) == _G": "true true",
		}, host)
	}
	if _, err := call(t, vm, "local function f() f() end f()"); len(err.Frames) != maxErrorFrames {
		t.Errorf("an overflow has %d frames", len(err.Frames))
	}
}

func TestCallAllocatesNothing(t *testing.T) {
	vm := newVM(t, Config{})
	results, _ := call(t, vm, "return function(a, b, s) return a + b + #s end")
	var sum float64
	allocs := testing.AllocsPerRun(1000, func() {
		vm.Begin(results[0], vm.World())
		vm.Current.Push(value.Number(2000))
		vm.Current.Push(value.Number(3000.5))
		vm.Current.Push(value.String(t.Name()[:4]))
		vm.Call(t.Context())
		sum = vm.Values[0].Float()
		vm.End()
	})
	if allocs != 0 || sum != 5004.5 {
		t.Errorf("got %v with %v allocations", sum, allocs)
	}
}

func TestSharedChunk(t *testing.T) {
	chunk, err := Compile([]byte(`local t = {}
		if ... % 2 == 0 then t.a = 0; t.b = 0 else t.b = 0; t.a = 0 end
		t.size = #(("x"):rep(...):gsub("x", "%0y"))
		n = (n or 0) + t.size + t.a + t.b; return n`), "shared")
	if err != nil {
		t.Fatal(err)
	}
	var group sync.WaitGroup
	for size := range 4 {
		vm := newVM(t, Config{})
		group.Go(func() {
			for round := 1; round <= 100; round++ {
				if results, err := vm.apply(vm.Load(chunk, vm.Globals()), value.Int(size)); err != nil || results[0] != value.Int(2*size*round) {
					t.Errorf("size %d, round %d: got %v, %v", size, round, results, err)
				}
			}
		})
	}
	group.Wait()
}

func TestPlainGopherLuaIsUntouched(t *testing.T) {
	eval(t, newVM(t, Config{}), "return 1")
	L := lua.NewState()
	defer L.Close()
	if err := L.DoString("return '' .. 1234567.5"); err != nil || L.ToString(1) != fmt.Sprint(1234567.5) {
		t.Errorf("got %v, %v", L.Get(1), err)
	}
}

func TestRandomIsPerWorld(t *testing.T) {
	const draw = "return math.random(), math.random(1e9), math.random(-1e9, 1e9)"
	vm := newVM(t, Config{})
	a, b := vm.newWorld(), vm.newWorld()
	in := func(world *Table, source string) string {
		vm.Enter(world)
		return eval(t, vm, source)
	}
	if in(a, draw) == in(b, draw) {
		t.Error("unseeded worlds draw the same numbers")
	}
	in(a, "math.randomseed(7)")
	in(b, "math.randomseed(7)")
	if x, y := in(a, draw), in(b, draw); x != y || strings.HasPrefix(x, "error") {
		t.Errorf("one seed gives %s and %s", x, y)
	}
}

func TestCollectGarbageLeavesTheCollectorAlone(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	check(t, newVM(t, Config{}), map[string]string{`return collectgarbage(), collectgarbage("step"), collectgarbage("count") > 0`: "0 true true"})
	if runtime.ReadMemStats(&after); after.NumForcedGC != before.NumForcedGC {
		t.Error("collectgarbage ran the collector")
	}
}
