//go:build cgo && (luaweave_lua54 || luaweave_luajit)

package native

import (
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"time"
	"weak"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

func goLive() int {
	runtime.GC()
	_, live := goHeap()
	return int(live)
}

func TestMaxMemory(t *testing.T) {
	if _, err := New(contract.Config{MaxMemory: 1000}); err == nil || !strings.Contains(err.Error(), "MaxMemory") {
		t.Errorf("got %v, want an error about MaxMemory", err)
	}
	testMaxMemory(t, false)
	testMaxMemory(t, true)
}

func testMaxMemory(t *testing.T, jit bool) {
	const limit = 4 << 20
	l := newLua(t, contract.Config{MaxMemory: limit, JIT: jit})
	for _, source := range []string{
		`local t = {} for i = 1, 1e9 do t[i] = {} end`,
		`local t while true do t = {t} end`,
		`local s = "x" while true do s = s .. s end`,
		`coroutine.wrap(function() local t = {} for i = 1, 1e9 do t[i] = i end end)()`,
	} {
		l.fails("not enough memory", source)
		if l.c.used > limit {
			t.Errorf("%s: Lua has %d bytes", source, l.c.used)
		}
		// Most of the limit is free again, and garbage does not count against it.
		equal(t, l.do(`local kept = {} for i = 1, 2800 do kept[i] = ("x"):rep(1000) .. i end
			for i = 1, 1e5 do local _ = {i} end return #kept`), list{2800})
	}
	fill := l.function(`return function(n) local t = {} for i = 1, n do t[i] = {i} end return #t end`)
	if _, failed := l.call(fill, &shallow, 1e9); failed == nil {
		t.Error("a billion tables fit")
	}
	equal(t, l.must(l.call(fill, &shallow, 10000)), list{10000})
	l.fails("not enough memory", `return 1`, strings.Repeat("x", limit))
	equal(t, l.do(`return pcall(...)`, returning(strings.Repeat("x", limit), &thing{})), list{false, "not enough memory"})
}

// Memory runs out a little later each time, until the whole call fits.
func TestMemoryMayRunOutAnywhere(t *testing.T) {
	for room, fits := 0, false; !fits; room += 24 {
		l := unowned(t, contract.Config{})
		chunk := l.compile("test.lua", `local engine, t, f = ...
			local co = coroutine.wrap(function(...) return f(coroutine.yield(...)) end)
			co(t)
			engine.enter{{}, {__index = string}}
			local s = engine.guard({}, "k", string.gsub, ("ab"):rep(200), "a", f)
			return co(t, f, function() end), load("return 1")(), #s, pcall(error, {})`)
		inner := l.function(`return function(...) return ... end`)
		nested := goFunc(func(args list) (list, *contract.Raise) {
			results, failed := l.call(inner, &anyStub, args...)
			if failed != nil {
				return nil, &contract.Raise{Message: failed.value.(string)}
			}
			return results, nil
		})
		l.held = []*Ref{}
		l.do(`collectgarbage()`)
		data := dict{"a": list{&thing{}, "text", record{outOfMemoryFields, list{&thing{}, echo}}}}
		results, failed := l.callWithRoom(room, l.run, chunk, primitives{}, data, nested)
		if fits = failed == nil; fits {
			equal(t, results[1:4], list{1, 400, false})
		} else if message, _ := failed.value.(string); !strings.Contains(message, "not enough memory") && !strings.Contains(message, "attempt to call a nil value") {
			t.Fatalf("with %d bytes: %+v", room, failed) // the second is load's way to fail
		}
		wantAtRest(t, l)
		for _, ref := range l.held {
			l.Release(ref)
		}
		if l.do(`collectgarbage() collectgarbage()`); len(l.handles.objects)+len(l.handles.functions) > 0 {
			t.Fatalf("with %d bytes, these stay held: %v %v", room, l.handles.objects, l.handles.functions)
		}
		l.Close()
	}
}

// The keys from 2 up start in the hash part, and move when the table is resized.
func TestTableSurvivesRunningOutOfMemory(t *testing.T) {
	l := newLua(t, contract.Config{})
	fill := l.function(`return function()
		t = {}
		for i = 1, 32 do t["key" .. i] = true end
		for i = 33, 2, -1 do t[i] = i end
		collectgarbage()
	end`)
	grow := l.function(`return function() for i = 34, 200 do t[i] = i end end`)
	for room, fits := 0, false; !fits; room += 40 {
		l.must(l.call(fill, &shallow))
		_, failed := l.callWithRoom(room, grow)
		fits = failed == nil
		equal(t, l.do(`for i = 2, 33 do if t[i] ~= i then return i end end`), list{})
	}
}

// callWithRoom makes a call that may allocate only so many bytes.
func (l *lua) callWithRoom(room int, f *Ref, args ...any) (list, *failure) {
	unlimited := l.c.limit
	defer func() { l.c.limit, l.c.squeeze_at = unlimited, unlimited }()
	l.c.limit = l.c.used
	for range room { // a test cannot name C's type
		l.c.limit++
	}
	l.c.squeeze_at = l.c.limit
	return l.call(f, &anyStub, args...)
}

var outOfMemoryFields = &contract.Struct{Names: []string{"object", "callback"}}

func TestObjectsKeepIdentity(t *testing.T) {
	l := newLua(t, contract.Config{})
	object := &thing{}
	equal(t, l.do(`local engine, a, b, c = ... return rawequal(a, b), a == c, getmetatable(a) == engine.objects`,
		primitives{}, object, object, &thing{}), list{true, false, true})

	// Lua drops the object, and Go sends it again, at every stage of a collection.
	objects := list{&thing{}, &thing{}, &thing{}}
	f := l.function(`return function(o, _, n) collectgarbage("step", n) return o end`)
	for i := range 20000 {
		if want := objects[i%3]; l.must(l.call(f, &shallow, want, &thing{}, i%4))[0] != want {
			t.Fatalf("call %d returned another object", i)
		}
	}
	l.collect()
	equal(t, len(l.handles.objects), 0)
}

func TestFinalizerSeesItsObject(t *testing.T) {
	l := newLua(t, contract.Config{Trusted: true})
	object, seen := &thing{}, list{}
	l.do(`local object, f = ...
		local function finalize() kept = object f(object) end
		if newproxy then getmetatable(newproxy(true)).__gc = finalize else setmetatable({}, {__gc = finalize}) end
		-- This one runs when the VM closes.
		last = newproxy and newproxy(true) or setmetatable({}, {__gc = true})
		getmetatable(last).__gc = function() print(("x"):rep(2), pcall(f)) end`,
		object, goFunc(func(args list) (list, *contract.Raise) { seen = append(seen, args...); return nil, nil }))
	l.collect()
	if got := l.do(`return kept`, &thing{}); len(seen) != 1 || seen[0] != object || got[0] != object {
		t.Errorf("the finalizer saw %v and kept %v, want %p", seen, got, object)
	}
	l.Close()
	equal(t, l.stdout.String(), "xx\tfalse\tGo cannot be called while the VM closes\n")
}

// forgetEarlierTests resets the pace of Go's collector, which their memory has set.
// What a cleanup holds takes a second collection to go.
func forgetEarlierTests() {
	runtime.GC()
	runtime.GC()
}

func TestMillionCallsLeaveMemoryFlat(t *testing.T) {
	forgetEarlierTests()
	l := newLua(t, contract.Config{})
	f := l.function(`return function(i, object, f, items)
		if i % 10 == 0 then error({object}) end
		if i % 10 == 1 then f(object, items, function() end) end
		return function() return object end
	end`)
	calls := func(n int) (mostHandles int) {
		for i := range n {
			results, _ := l.call(f, &shallow, i, &thing{}, echo, list{i})
			if i%2 == 1 {
				l.Release(results[0].(*Ref))
			}
			mostHandles = max(mostHandles, len(l.handles.objects))
		}
		return mostHandles
	}
	calls(200_000)
	luaBefore, goBefore := l.collect(), goLive()
	most := calls(800_000)
	luaAfter, goAfter := l.collect(), goLive()
	// The tables that index what is held keep the size of their peak.
	if most > 100_000 || luaAfter > luaBefore+4<<20 || goAfter > goBefore+4<<20 {
		t.Errorf("Lua went from %d to %d bytes, and Go from %d to %d, with up to %d objects", luaBefore, luaAfter, goBefore, goAfter, most)
	}
}

func TestOneLongCallLeavesMemoryFlat(t *testing.T) {
	l := newLua(t, contract.Config{})
	most := 0
	l.do(`local f = ... for i = 1, 2e5 do pcall(f, {i}, function() end) end`, goFunc(func(args list) (list, *contract.Raise) {
		l.Release(args[1].(*Ref))
		most = max(most, int(l.c.used)+len(l.handles.entries)*100+int(l.c.out.cap)*cellSize)
		return list{&thing{}, list{}}, nil
	}))
	if most > 2<<20 {
		t.Errorf("the call used %d bytes", most)
	}
}

func TestEachCollectorMindsTheOthersMemory(t *testing.T) {
	forgetEarlierTests()
	const size, count = 256 << 10, 4000
	l := newLua(t, contract.Config{})
	f, most := l.function(`kept = {} for i = 1, 1e4 do kept[i] = {} end return function() end`), 0
	for range count {
		l.must(l.call(f, &shallow, &thing{make([]byte, size)}))
		most = max(most, len(l.handles.objects)*size)
	}
	if most > count*size/4 {
		t.Errorf("Lua's garbage held %d bytes of Go's", most)
	}

	l = newLua(t, contract.Config{})
	f, most = l.function(`local s = ("x"):rep(...) return function(i) local own = s .. i return function() return own end end`, size), 0
	for i := range count {
		l.must(l.call(f, &shallow, i))
		most = max(most, int(l.c.used))
	}
	if most > count*size/2 {
		t.Errorf("Go's garbage held %d bytes of Lua's", most)
	}
}

// Go's garbage holds Lua's, which holds Go's.
func TestChainThroughBothHeapsLeavesMemoryFlat(t *testing.T) {
	forgetEarlierTests()
	l := newLua(t, contract.Config{})
	f, most := l.function(`return function(object) return function() return object end end`), 0
	for range 300_000 {
		l.must(l.call(f, &shallow, &thing{make([]byte, 2000)}))
		most = max(most, len(l.handles.objects))
	}
	if most > 30_000 {
		t.Errorf("%d objects were held at once", most)
	}
}

func TestUnreachableVMIsFreed(t *testing.T) {
	l, path := unowned(t, contract.Config{Trusted: true}), filepath.Join(t.TempDir(), "closed")
	l.do(`local f, path = ...
		local function finalize() print("to nobody") io.open(path, "w"):close() end
		kept = {f, newproxy and newproxy(true) or setmetatable({}, {__gc = finalize})}
		getmetatable(kept[2]).__gc = finalize`,
		goFunc(func(list) (list, *contract.Raise) { return l.do(`return 1`), nil }), path)
	vm := weak.Make(l.VM)
	l = nil
	runtime.GC()
	if vm.Value() != nil {
		t.Fatal("the VM is still reachable")
	}
	for deadline := time.Now().Add(10 * time.Second); !exists(path); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the Lua state was not closed")
		}
	}
}

func TestCollectorIsToldOfVMsThatNobodyCloses(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	var most uint64
	for range 200 {
		unowned(t, contract.Config{}).do(`kept = ("x"):rep(2 * 1024 * 1024)`)
		openVMs.mu.Lock()
		most = max(most, openVMs.sum())
		openVMs.mu.Unlock()
	}
	if most > 200<<20 {
		t.Errorf("dropped VMs had %d MB at once", most>>20)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestEachVMServesItsOwnFunctions(t *testing.T) {
	var group sync.WaitGroup
	for worker := range 4 {
		group.Go(func() {
			for range 20 {
				a, b := unowned(t, contract.Config{}), unowned(t, contract.Config{})
				equal(t, a.do(`return (...)()`, returning("a", worker)), list{"a", worker})
				equal(t, b.do(`return (...)()`, returning("b", worker)), list{"b", worker})
				a.Close()
				b.Close()
			}
		})
	}
	group.Wait()
}

func TestNewVMIsSmall(t *testing.T) {
	l := newLua(t, contract.Config{MaxMemory: 1 << 30})
	if size := l.collect(); size > on(26<<10, 40<<10) {
		t.Errorf("Lua's heap has %d bytes", size)
	}
}
