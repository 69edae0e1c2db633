package gopher

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	lua "github.com/yuin/gopher-lua"
)

type body func(*VM) *contract.Raise

func (body) Name() string { return "body" }

type object string

func (object) TypeName() string { return "object" }

// A harness runs scripts, which find the primitives in the global "engine".
type harness struct {
	*VM
	t *testing.T
}

func start(t *testing.T, config contract.Config) *harness {
	h := &harness{t: t}
	config.Stdout, config.Serve = io.Discard, func(f *contract.Function) *contract.Raise { return f.Body.(body)(h.VM) }
	var err error
	if h.VM, err = New(config); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(h.Close)
	h.is("engine = ...", "", h.Primitives())
	return h
}

// begin opens a call of source. It is bound to the current world.
func (h *harness) begin(source string, args ...Value) {
	chunk, err := Compile([]byte(source), "case")
	if err != nil {
		h.t.Fatal(err)
	}
	h.Begin(&Ref{Value: h.lua.Load(chunk, h.lua.Globals()), World: h.lua.World()})
	for _, arg := range args {
		h.Push(arg)
	}
}

func (h *harness) text(v Value) string {
	switch h.Kind(v) {
	case contract.KindString:
		return h.AsString(v)
	case contract.KindFloat:
		return strconv.FormatFloat(h.AsFloat(v), 'f', -1, 64)
	case contract.KindBool:
		return fmt.Sprint(h.AsBool(v))
	}
	return v.Type().String()
}

func (h *harness) run(ctx context.Context, source string, args ...Value) string {
	h.begin(source, args...)
	defer h.End()
	if failure := h.Call(ctx, nil); failure != nil && failure.Interrupted {
		return "interrupted"
	} else if failure != nil {
		return "error: " + h.text(failure.Value)
	}
	var texts []string
	for i := range h.Count() {
		texts = append(texts, h.text(h.Value(i)))
	}
	return strings.Join(texts, " ")
}

func (h *harness) is(source, want string, args ...Value) {
	h.t.Helper()
	if got := h.run(context.Background(), source, args...); got != want {
		h.t.Errorf("%s\ngot  %s\nwant %s", source, got, want)
	}
}

func (h *harness) function(b body) Value { return h.Function(&contract.Function{Body: b}) }

func done() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

func TestSuspendAnywhereAndResumeInAnyOrder(t *testing.T) {
	h := start(t, contract.Config{})
	var turn sync.Mutex // whoever has it has the VM
	var parked []chan struct{}
	var calls, arrived sync.WaitGroup
	wait := h.function(func(vm *VM) *contract.Raise {
		list, world := vm.List(1), vm.lua.World()
		s, wake := vm.Suspend(), make(chan struct{})
		parked = append(parked, wake)
		turn.Unlock()
		arrived.Done()
		<-wake
		turn.Lock()
		if vm.Resume(s); vm.lua.World() != world {
			t.Error("the world did not come back")
		}
		vm.SetItem(list, 0, vm.Value(0))
		vm.Push(vm.Item(list, 0))
		return nil
	})
	places := []string{
		"return wait(n)",
		"return select(2, pcall(wait, n))",
		"return select(2, xpcall(error, function() return wait(n) end))",
		"return coroutine.wrap(function() parkedThread = coroutine.running() return wait(n) end)()",
		"return setmetatable({}, {__index = function(_, k) return wait(k) end})[n]",
		"for x in wait, n do return x end",
		"local t = {0, n} table.sort(t, function(a, b) return wait(a) > b end) return t[1]",
		"return (('<' .. n .. '>'):gsub('<(%d+)>', wait))",
		"local sent return load(function() if not sent then sent = true return 'return ' .. wait(n) end end)()",
		"engine.enter{_G, getmetatable('')} return wait(n)",
	}
	first := h.lua.World()
	for n := range 2000 {
		arrived.Add(1)
		calls.Go(func() {
			turn.Lock()
			defer turn.Unlock()
			h.is("local wait, n = ...; "+places[n%len(places)], fmt.Sprint(n+1), wait, h.Integer(int64(n+1)))
		})
	}
	arrived.Wait()
	h.is("return coroutine.status(parkedThread), coroutine.resume(parkedThread)", "normal false cannot resume normal coroutine")
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(len(parked)) {
		close(parked[i])
	}
	if calls.Wait(); h.lua.World() != first {
		t.Error("a call's world stayed")
	}
}

func TestSuspendingAgainAllocatesNothing(t *testing.T) {
	h := start(t, contract.Config{})
	h.is("return (...)(7)", "7", h.function(func(vm *VM) *contract.Raise {
		if allocs := testing.AllocsPerRun(10, func() { vm.Resume(vm.Suspend()) }); allocs > 0 {
			t.Errorf("got %v allocations", allocs)
		}
		vm.Push(vm.Value(0))
		return nil
	}))
}

func TestGrace(t *testing.T) {
	h := start(t, contract.Config{})
	calls := 0
	slow := h.function(func(*VM) *contract.Raise {
		if calls++; calls == 1 {
			time.Sleep(contract.GraceTime + 10*time.Millisecond)
		}
		return nil
	})
	stop := h.function(func(*VM) *contract.Raise { return &contract.Raise{Stop: true} })
	for source, want := range map[string]string{
		"local n = 0 for i = 1, 2e4 do n = n + 1 end return n":                            "20000",
		"for i = 1, 1e3 do end (...)() for i = 1, 1e3 do end return 'in time'":            "in time",
		"return pcall(coroutine.wrap(function() return #('x'):rep(1e6):match('x+') end))": "true 1000000",
		"for i = 1, 3e6 do end": "interrupted",
		"local _, stop = ...; xpcall(coroutine.wrap(stop), function() ran = true end) ran = true": "interrupted",
		"while true do pcall(function() while true do end end) end":                               "interrupted",
	} {
		if got := h.run(done(), source, slow, stop); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", source, got, want)
		}
	}
	h.is("pcall(...) ran = true", "interrupted", stop)
	h.is("return ran", "nil")
}

func TestDeadlineStopsReading(t *testing.T) {
	h := start(t, contract.Config{})
	h.begin("local t = {} for i = 1, 60 do t = {t, t} end return t")
	defer h.End()
	if failure := h.Call(done(), nil); failure != nil {
		t.Fatal(failure)
	}
	var read func(Value) *contract.Failure[Value]
	read = func(table Value) *contract.Failure[Value] {
		table, failure := h.Contents(table)
		for i := 0; failure == nil && i < table.Table().Len(); i++ {
			failure = read(h.Item(table, i))
		}
		return failure
	}
	if failure := read(h.Value(0)); !failure.Interrupted {
		t.Errorf("got %+v", failure)
	}
}

func TestGoexitLeavesTheVMUsable(t *testing.T) {
	h := start(t, contract.Config{})
	exit := h.function(func(*VM) *contract.Raise { runtime.Goexit(); return nil })
	var group sync.WaitGroup
	group.Go(func() { h.is("co = coroutine.create(pcall) coroutine.resume(co, ...)", "", exit) })
	group.Wait()
	h.is("return coroutine.status(co), 1 + 1", "dead 2")
}

func TestIdentityAndNotes(t *testing.T) {
	h := start(t, contract.Config{Allow: []string{"io.stdout"}})
	f := &contract.Function{}
	noted := h.Map(0)
	h.SetNote(noted, object("note"))
	h.begin("local f, g, noted = ...; local co = coroutine.create(print) return f == g, g, print, co, co, io.stdout, engine.mark_like({}, noted), {}",
		h.Function(f), h.Function(f), noted)
	defer h.End()
	if failure := h.Call(context.Background(), nil); failure != nil {
		t.Fatal(h.text(failure.Value))
	}
	if !h.AsBool(h.Value(0)) || h.AsFunction(h.Value(1)) != f || h.AsFunction(h.Value(2)) != nil {
		t.Error("a Go function did not stay itself, or a builtin passed for one")
	}
	if h.Identity(h.Value(3)) != h.Identity(h.Ref(h.Hold(h.Value(4)))) || h.Identity(h.Value(3)) == h.Identity(h.Value(5)) {
		t.Error("one value has two identities, or two have one")
	}
	if h.Note(h.Value(6)) != object("note") || h.Note(h.Value(7)) != nil || h.IsArray(h.Value(6)) {
		t.Error("the note is lost, or is elsewhere")
	}
}

func TestHooks(t *testing.T) {
	h := start(t, contract.Config{})
	o := h.Object(object("o"))
	h.is("return pcall(next, ...)", "false bad argument #1 to '?' (table expected, got userdata)", o)
	h.is(`function engine.hooks.library(name, ...) if name ~= "next" or select(2, ...) == nil then return name, select("#", ...) end end
		function engine.hooks.contents(t) return getmetatable(t).items or error("no items", 0) end`, "")
	for source, want := range map[string]string{
		"return unpack(..., 1)":                    "unpack 2",
		"return rawset(..., 1, 2)":                 "rawset 3",
		"return table.concat(..., {})":             "table.concat 2",
		"return ('%d %s'):format(1, ...)":          "string.format 3",
		"return ('%d'):format(1), rawget({}, ...)": "1 nil",
		"for k, v in next, ... do return k, v end": "next 2",
	} {
		h.is(source, want, o)
	}
	h.begin("return {1}, setmetatable({}, {items = {1, 2}}), setmetatable({}, {})")
	defer h.End()
	h.Call(context.Background(), nil)
	for i := range 2 {
		if table, failure := h.Contents(h.Value(i)); failure != nil || table.Table().Len() != i+1 {
			t.Errorf("table %d has the wrong contents: %v", i, failure)
		}
	}
	if _, failure := h.Contents(h.Value(2)); failure == nil || h.text(failure.Value) != "no items" {
		t.Errorf("got %+v", failure)
	}
}

func TestObjectsCompareAndIterate(t *testing.T) {
	h := start(t, contract.Config{})
	h.is(`local objects = engine.objects
		function objects.__eq() return true end
		function objects.__lt(a) return type(a) == "number" end
		function objects.__le(a) return type(a) ~= "number" end
		function objects.__call(_, _, i) if not i then return 1 end end
		local a, b = ...
		for i in a do return i, a == b, a == 1, a == 2^53, -2^53 ~= a, a == nil, 1 < a, a < 1, a <= 1, a >= 1 end`,
		"1 true false true false false true false true false", h.Object(object("a")), h.Object(object("b")))
}

func TestLooping(t *testing.T) {
	h := start(t, contract.Config{})
	const f = "local looping, n = engine.looping local function f() return 1 end "
	for source, want := range map[string]string{
		"for _ in f do for _ in f do n = looping(f) break end break end return n, (looping(f))": "2 0",
		"pcall(function() for _ in f do error() end end) return (looping(f))":                   "0",
		"for _ in f do return looping(f) end":                                                   "0 thread",
		"local function g() return (looping(g)) end for count in g do return count end":         "1",
		"local co = coroutine.create(function() for _ in f do coroutine.yield() error() end end) coroutine.resume(co) n = looping(f, co) coroutine.resume(co) return n, (looping(f, co)), (looping(f))": "1 0 0",
		"local _, own = looping(f) for _ in f do return (coroutine.wrap(function() return (looping(f, own)) end)()) end":                                                                                "1",
	} {
		h.is(f+source, want)
	}
}

func TestAllow(t *testing.T) {
	h := start(t, contract.Config{Allow: []string{"os.getenv", "io.stdout", "debug.getinfo", "loadfile", "string.dump", "jit"}})
	h.is("return os.getenv, io.stdout:write(''), debug.getinfo, loadfile", "function true function function")
	h.is("return os.remove, io.open, debug.getlocal, dofile, package, string.dump, jit", "nil nil nil nil nil nil nil")
	start(t, contract.Config{Allow: []string{"io"}}).is("return io.open, io.stderr, os.getenv", "function userdata nil")
	start(t, contract.Config{}).is("return io, os.getenv, debug.getinfo, loadfile, engine.setup", "nil nil nil nil nil")
}

func TestSetupFailsAsALuaError(t *testing.T) {
	start(t, contract.Config{Setup: func(L *lua.LState) { L.SetGlobal("x", lua.LTrue) }}).is("engine.setup() return x", "true")
	start(t, contract.Config{Setup: func(L *lua.LState) { L.RaiseError("no") }}).is("engine.setup()", "error: case:1: no")
	start(t, contract.Config{Setup: func(*lua.LState) { panic("no") }}).is("return pcall(engine.setup)", "false no")
}

func TestBitGivesLuaJITsAnswers(t *testing.T) {
	const script = `local out, xs = {}, {0, 1, -1, 7, 31, 32, 33, 0.5, 1.5, -2.5, 255, 2^31, 2^32 + 5, -2^31 - 1, 2^51, 2^53, 1e300, "12", 0x12345678}
		for name in ("tobit bnot bswap band bor bxor lshift rshift arshift rol ror"):gmatch("%a+") do
			for _, x in ipairs(xs) do for _, y in ipairs(xs) do out[#out + 1] = bit[name](x, y, 0x7f0f) end end
		end
		for _, x in ipairs(xs) do for n = -12, 12 do out[#out + 1] = bit.tohex(x, n) .. bit.tohex(x) end end
		local answers = table.concat(out, " ") `
	want, err := exec.Command("luajit", "-joff", "-e", script+"io.write(answers)").Output()
	if err != nil {
		t.Fatal(err)
	}
	if got := start(t, contract.Config{}).run(t.Context(), "local bit = engine.bit() "+script+"return answers"); got != string(want) {
		t.Errorf("got  %.300s\nwant %.300s", got, want)
	}
}

func BenchmarkNew(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		New(contract.Config{})
	}
}

func BenchmarkSuspend(b *testing.B) {
	vm, _ := New(contract.Config{})
	vm.Begin(&Ref{World: vm.lua.World()})
	b.ReportAllocs()
	for b.Loop() {
		vm.Resume(vm.Suspend())
	}
}
