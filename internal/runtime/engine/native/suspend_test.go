//go:build cgo && (luaweave_lua54 || luaweave_luajit)

package native

import (
	"flag"
	"os"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"testing"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	lua51 "github.com/yuin/gopher-lua"
)

var waitingCalls = flag.Int("waiting", 12000, "how many calls TestWaitingCallsHoldNoThread makes wait")

// A parked is a call that waits in a Go function, with its frames set aside.
type parked struct {
	wake chan any
	done chan list
}

// park starts a call, whose first argument is a function that parks it.
func (l *lua) park(f *Ref, args ...any) parked {
	p, asleep := parked{make(chan any), make(chan list)}, make(chan bool)
	wait := goFunc(func(list) (list, *contract.Raise) {
		frames := l.Suspend()
		asleep <- true
		result := <-p.wake
		l.Resume(frames)
		return list{result}, nil
	})
	go func() {
		results, failed := l.call(f, &anyStub, append(list{wait}, args...)...)
		if failed != nil {
			results = list{failed.value, failed.frames}
		}
		p.done <- results
	}()
	<-asleep
	return p
}

func (p parked) finish(result any) list {
	p.wake <- result
	return <-p.done
}

func TestSuspendWorksAnywhere(t *testing.T) {
	for _, jit := range []bool{false, true} {
		l := newLua(t, contract.Config{JIT: jit})
		var calls []parked
		for _, body := range []string{
			`return wait()`,
			`return select(2, pcall(wait))`,
			`return select(2, xpcall(error, function() return wait() end))`,
			`return coroutine.wrap(function() return (wait()) end)()`,
			`return setmetatable({}, {__index = function() return wait() end}).x`,
			`for v in wait do return v end`,
			`local v table.sort({1, 2}, function() v = v or wait() end) return v`,
			`return (("a"):gsub("a", wait))`,
			`local v return load(function() if not v then v = wait() return "return '" .. v .. "'" end end)()`,
			`return ("%s"):format(setmetatable({}, {__tostring = function() return wait() end}))`,
			`return select(2, pcall(function() error(wait(), 0) end))`,
		} {
			f := l.function(`return function(wait) ` + body + ` end`)
			calls = append(calls, l.park(f), l.park(f))
			l.do(`collectgarbage() pcall(error)`)
			wantAtRest(t, l)
		}
		for i := range calls {
			text := strings.Repeat("x", i)
			equal(t, calls[i*7%len(calls)].finish(text), list{text})
		}
		wantAtRest(t, l)
	}
}

func TestResumePutsEverythingBack(t *testing.T) {
	l := newLua(t, contract.Config{})
	f := l.function(`local engine = ... busy = {}
		return function(wait, name)
			engine.enter{{name = name}, {__index = {mark = function() return name end}}}
			local thread = coroutine.create(function() wait() error(load("return name")() .. (""):mark(), 0) end)
			busy[name .. " thread"] = thread
			engine.guard(busy, name, engine.resume, thread)
		end`, primitives{})
	a, b := l.park(f, "a"), l.park(f, "b")
	equal(t, l.do(`return busy.a, busy.b, coroutine.status(busy["a thread"])`), list{true, true, "normal"})
	equal(t, a.finish(nil), list{"aa", frames{at(4, ""), at(6, "")}})
	equal(t, l.do(`return busy.a, busy.b`), list{nil, true})
	equal(t, b.finish(nil)[0], any("bb"))

	// Values that are half made, or not yet read, are set aside too, by any goroutine.
	meanwhile := func() any {
		aside := make(chan *Suspended)
		go func() {
			s := l.Suspend()
			l.do(`return ...`, strings.Repeat("x", 1000), list{1, 2})
			aside <- s
		}()
		l.Resume(<-aside)
		return "late"
	}
	l.Begin(l.function(`return function(...) return ... end`))
	l.Push(l.make(list{"early", meanwhile}))
	if l.Call(l.ctx, &anyStub) != nil {
		t.Fatal("the call failed")
	}
	meanwhile()
	equal(t, l.values(&anyStub), list{list{"early", "late"}})
	l.End()
	wantAtRest(t, l)
}

func TestCanSuspend(t *testing.T) {
	l := newLua(t, contract.Config{Trusted: true})
	can := goFunc(func(list) (list, *contract.Raise) { return list{l.CanSuspend()}, nil })
	nested := goFunc(func(list) (list, *contract.Raise) { return l.do(`return (...)()`, can), nil })
	for _, ask := range []goFunc{can, nested} {
		equal(t, l.do(`local can, in_finalizer, in_hook = ...
			local function finalize() in_finalizer = can() end
			local function litter()
				if newproxy then getmetatable(newproxy(true)).__gc = finalize else setmetatable({}, {__gc = finalize}) end
			end
			litter() collectgarbage() collectgarbage()
			debug.sethook(function() in_hook = can() end, "l")
			debug.sethook()
			collectgarbage("stop")
			return in_finalizer, in_hook, can(), collectgarbage("restart") and nil`, ask), list{false, false, true, nil})
	}
}

func TestWaitingCallsHoldNoThread(t *testing.T) {
	l := newLua(t, contract.Config{})
	f, threads := l.function(`return function(wait, n) return wait() + n end`), pprof.Lookup("threadcreate")
	before := threads.Count()
	calls := make([]parked, *waitingCalls)
	for i := range calls {
		calls[i] = l.park(f, i)
	}
	if more := threads.Count() - before; more > 20 {
		t.Errorf("%d calls hold %d threads", len(calls), more)
	}
	if maps, err := os.ReadFile("/proc/self/maps"); err == nil && strings.Count(string(maps), "\n") > 18000 {
		t.Errorf("the process has %d mappings", strings.Count(string(maps), "\n"))
	}
	for i, call := range calls {
		equal(t, call.finish(1), list{i + 1})
	}
	if size := l.collect(); size > 1<<20+64*len(calls) {
		t.Errorf("Lua keeps %d bytes", size)
	}
}

func TestSuspendAllocatesNothing(t *testing.T) {
	l := newLua(t, contract.Config{})
	l.Begin(l.run)
	defer l.End()
	equal(t, testing.AllocsPerRun(100, func() { l.Resume(l.Suspend()) }), 0)
}

func TestMemoryMayBeReadAtAnyTime(t *testing.T) {
	l := newLua(t, contract.Config{})
	before := l.Memory()
	l.do(`kept = ("x"):rep(1e7) collectgarbage()`)
	if grown := l.Memory() - before; grown < 9e6 || grown > 11e6 {
		t.Errorf("it grew by %d bytes", grown)
	}
	var reader sync.WaitGroup
	reader.Go(func() {
		for l.Memory() != 0 {
			runtime.Gosched()
		}
	})
	l.Close()
	reader.Wait()
}

func TestSetupIsRefused(t *testing.T) {
	if err := Supports(contract.Config{Setup: func(*lua51.LState) {}}); err == nil || !strings.Contains(err.Error(), "Options.Setup") {
		t.Errorf("got %v, want an error about Setup", err)
	}
}
