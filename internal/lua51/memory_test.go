package lua51

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/luaweave/luaweave/internal/lua51/value"
	lua "github.com/yuin/gopher-lua"
)

// hogs would each take memory without end, in a way of their own.
var hogs = map[string]string{
	"array":        "local t = {} for i = 1, 1/0 do t[i] = i end",
	"sparse":       "local t = {} for i = 1, 1/0 do t[i * 7] = i end",
	"backwards":    "local t = {} for i = 2^30, 1, -1 do t[i] = i end",
	"keys":         "local t = {} for i = 1, 1/0 do t['key' .. i] = true end",
	"list":         "local t while true do t = {next = t} end",
	"fields":       "local t while true do local n = {} n.a, n.b, n.c = t, 1, 2 t = n end",
	"doubling":     "local t, s = {}, 'x' while true do s = s:sub(1, 2^26) s = s .. s t[#t + 1] = s end",
	"rep":          "local t = {} while true do t[#t + 1] = ('x'):rep(1e5) end",
	"short":        "local t = {} for i = 1, 1/0 do t[i] = ('%050d'):format(i) end",
	"substrings":   "local t = {} while true do t[#t + 1] = ('x'):rep(1e5):sub(1, 4e4):sub(1, 2e4):sub(1, 1e4) end",
	"concat":       "local t = {('x'):rep(1e5)} while true do t[#t + 1] = table.concat({t[1], #t}) end",
	"messages":     "local t, s = {}, ('x'):rep(1e5) while true do t[#t + 1] = select(2, pcall(string.find, s, {})) .. select(2, coroutine.resume(coroutine.create(function() assert(false, s) end))) end",
	"closures":     "local f while true do local g = f f = function() return g end end",
	"coroutines":   "local t = {} while true do local f = coroutine.wrap(function() coroutine.yield() end) f() t[#t + 1] = f end",
	"stacks":       "local function d(n) if n > 0 then d(n - 1) else coroutine.yield() end end local t = {} while true do local f = coroutine.wrap(d) f(5000) t[#t + 1] = f end",
	"open upvalue": "local t = {} while true do coroutine.wrap(function() local a, big = 1, ('x'):rep(1e5) t[#t + 1] = function() return a end coroutine.yield() end)() end",
	"varargs":      "local function d(...) local t = {...} return 1 + coroutine.wrap(d)(unpack(t, 1, 5e5)) end d()",
	"builders":     "local s = ('x'):rep(1e6) local function d() return ('ab'):gsub('.', function(c) return c == 'a' and s or d() end) end d()",
	"patterns":     "local t, p = {}, ('a?'):rep(5000) while true do t[#t + 1] = ('a'):gmatch(p) end",
	"chunks":       "local t, s = {}, ('x = y;'):rep(1000) while true do t[#t + 1] = assert(loadstring(s)) end",
	"one chunk":    "assert(loadstring(('x = y;'):rep(3e6)))",
	"weak":         "local t, keep = setmetatable({}, {__mode = 'k'}), {} while true do t[tostring(#keep) .. 'k'] = {} keep[#keep + 1] = 1 end",
	"caught":       "local t while true do if not pcall(function() t = {t, 1, 2} end) then errors = (errors or 0) + 1 if errors > 20 then errors = nil error('not enough memory', 0) end end end",
	"module":       "local t, make = {}, ... while true do t[#t + 1] = make() end",
	"shared":       "local t = {} ;(...)(t) for i = 1, 1/0 do t['key' .. i] = {i} end",
	"far key":      "local t = {[6e7] = 1} ;(...)(t)",
}

// makeList is a module's function that allocates much and returns one value.
var makeList = value.Of(&lua.LFunction{IsG: true, GFunction: func(L *lua.LState) int {
	list := L.NewTable()
	for i := range 2000 {
		list.Append(lua.LNumber(i))
	}
	L.Push(list)
	return 1
}})

func TestMaxMemory(t *testing.T) {
	const limit = 4 << 20
	for name, source := range hogs {
		vm := newVM(t, Config{MaxMemory: limit})
		if got := eval(t, vm, source, makeList); !strings.HasSuffix(got, "not enough memory") {
			t.Errorf("%s: got %.100s", name, got)
		}
		check(t, vm, map[string]string{"local t = {} for i = 1, 1e4 do t[i] = {i} end return #t": "10000"})
	}
}

func TestGarbageDoesNotCount(t *testing.T) {
	const fill = "local function fill() local a, b, c, d, t = 1, 2, 3, 4, {} for i = 1, 25 do t[i] = ('x'):rep(1e5) end return t end "
	check(t, newVM(t, Config{MaxMemory: 4 << 20}), map[string]string{
		fill + "for i = 1, 20 do fill() end return 'ok'": "ok",
		fill + "local function other() local t = {} for i = 1, 25 do t[i] = ('y'):rep(1e5) end return 1, 2, 3, 4, 5, 6 end fill() return (other())": "1",
		fill + "for i = 1, 20 do coroutine.wrap(function() local t = fill() coroutine.yield() end)() end return 'ok'":                               "ok",
		fill + "local ok, e = pcall(function() local a, b = fill(), fill() end) return ok, e, #fill()":                                              "false not enough memory 25",
		"local t, s = {}, ('x'):rep(1e6) for i = 1, 1e4 do t[i] = s end for i = 1, 9 do s:upper() end return #t":                                    "10000",
		"local t = setmetatable({}, {__mode = 'v'}) for i = 1, 500 do t[('k'):rep(1e5) .. i] = {} end return 'ok'":                                  "ok",
		"for i = 1, 1e6 do local t = {x = i} end return collectgarbage(), collectgarbage('count') < 50":                                             "0 true",
	})
}

func TestCountIsTheVMsOwn(t *testing.T) {
	vm, other := newVM(t, Config{}), newVM(t, Config{})
	before := heapInUse()
	eval(t, vm, "t = {} for i = 1, 2e4 do t[i] = {x = i, name = 'item number ' .. i, f = function() return i end, {}} end collectgarbage()")
	if got, want := vm.Memory(), heapInUse()-before; got < want*8/10 || got > want*12/10 {
		t.Errorf("the VM counts %d bytes, and Go %d", got, want)
	}
	check(t, vm, map[string]string{"return math.floor(collectgarbage('count') / 1024)": fmt.Sprint(vm.Memory() >> 20)})
	check(t, other, map[string]string{"return collectgarbage('count') < 20": "true"})
}

func TestRefsAndSuspendedCallsAreAlive(t *testing.T) {
	const big, isCleared = "return {('x'):rep(25e5)}", "collectgarbage() return next(weak) == nil"
	var vm testVM
	vm = newVM(t, Config{MaxMemory: 4 << 20, Serve: func(Value) {
		s := vm.Suspend()
		check(t, vm, map[string]string{big: "error: not enough memory", isCleared: "false"})
		vm.Resume(s)
	}})
	eval(t, vm, "weak = setmetatable({}, {__mode = 'k'})")
	check(t, vm, map[string]string{"local t = {('x'):rep(25e5)} weak[t] = 1 coroutine.wrap(...)() return #t": "1"}, value.Wrap(value.Host, new(int)))
	check(t, vm, map[string]string{isCleared: "true"})

	results, _ := call(t, vm, "local t = {('x'):rep(25e5)} weak[t] = 1 return t")
	ref := vm.Hold(results[0])
	check(t, vm, map[string]string{big: "error: not enough memory", isCleared: "false"})
	vm.Hold(ref.Value) // and dropped, which only Go's collector can tell
	*ref = Ref{}
	check(t, vm, map[string]string{big: "table"})
	check(t, vm, map[string]string{isCleared: "true"})
}

func TestWeakTablesHoldObjectsByValue(t *testing.T) {
	vm := newVM(t, Config{})
	object := func(n id) Value { return value.OfObject(n) }
	eval(t, vm, "local a, b, same = ...; weak = setmetatable({[a] = 'a', [b] = 'b'}, {__mode = 'k'}); kept = same", object(1), object(2), object(1))
	check(t, vm, map[string]string{"collectgarbage() return weak[kept], next(weak, kept)": "a nil"})
}

func TestFinalizers(t *testing.T) {
	var out writes
	vm := New(Config{Allow: []string{"newproxy"}, Stdout: &out, Grace: Grace{Instructions: 1e4, Time: 1e9}})
	const proxy = "local function proxy(f) local p = newproxy(true) getmetatable(p).__gc = f return p end "
	check(t, testVM{VM: vm}, map[string]string{
		proxy + "local n = 0 for i = 1, 1e5 do proxy(function() n = n + 1 end) end return n > 9e4":                              "true",
		proxy + "proxy(error) proxy(function(p) back = p end) collectgarbage() return type(back)":                               "userdata",
		proxy + "local can proxy(function() can = canSuspend() end) canSuspend = ... collectgarbage() return can, canSuspend()": "false true",
	}, Static(func(t *Thread) int { return t.Return(value.Bool(t.vm.CanSuspend())) }))
	eval(t, testVM{VM: vm}, proxy+"collectgarbage() a, b = proxy(function() while true do end end), proxy(function() print('closed') end)")
	if vm.Close(); len(out) != 1 || vm.Memory() != 0 {
		t.Errorf("after Close, the finalizers printed %q, and %d bytes are left", out, vm.Memory())
	}
}

// A census clears whatever it takes for dead, so one at every allocation shows
// that it is never wrong about that.
func TestCensusChangesNoAnswer(t *testing.T) {
	snippets, err := os.ReadFile("reference/testdata/snippets.txt")
	if err != nil {
		t.Fatal(err)
	}
	for source := range strings.SplitSeq(string(snippets), "\n\n") {
		if strings.Contains(source, "deep") || strings.Contains(source, "loadstring") {
			continue // they allocate too often, or on too deep a stack
		}
		var answers [2]string
		for i := range answers {
			var out writes
			vm := newVM(t, Config{Stdout: &out})
			vm.memory.always, vm.heap.Credit = i == 1, 0
			const show = "function show(...) for i = 1, select('#', ...) do print((tostring((select(i, ...))):gsub('0x%x+', ''))) end end "
			answers[i] = eval(t, vm, show+source) + strings.Join(out, "")
		}
		if answers[0] != answers[1] {
			t.Errorf("%s\ngot  %s\nwant %s", source, answers[1], answers[0])
		}
	}
}

func TestNewIsSmall(t *testing.T) {
	vms := make([]testVM, 200)
	eval(t, newVM(t, Config{}), "return 1")
	before := heapInUse()
	for i := range vms {
		vms[i].VM = New(Config{})
		eval(t, vms[i], "return 1")
	}
	if each := (heapInUse() - before) / int64(len(vms)); each > 6<<10 {
		t.Errorf("a VM that has made a call keeps %d bytes", each)
	}
	runtime.KeepAlive(vms)
}
