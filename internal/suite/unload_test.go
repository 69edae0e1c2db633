package suite

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/luaweave/luaweave/siteregistry"
)

func TestCloseUnloadsAfterTheLastParkedCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j, _ := journaled(t, `lw.on_unload(function() note("unloaded") end) `+complete(`v:Pass("") note("ended")`), nil)
		g := newGate()
		parked := g.start(func() (any, error) { return callIn(t.Context(), registry.Fork(nil), g) })
		wraps(t, registry.Shutdown(soon(t)), context.DeadlineExceeded)
		got(call()).fails(t, "closed")
		j.has(t)
		g.open()
		succeeds(t, registry.Shutdown(t.Context()))
		j.has(t, "ended", "unloaded")
		(<-parked).must(t)
	})
}

func TestShutdownInsideACallClosesAndSaysSo(t *testing.T) {
	j, _ := journaled(t, `lw.on_unload(function() note("unloaded") end) `+complete(`v()`), nil)
	got(call(func() { wraps(t, registry.Shutdown(t.Context()), siteregistry.ErrDeadlock) })).must(t)
	succeeds(t, registry.Shutdown(t.Context()))
	j.has(t, "unloaded")
}

func TestUnloadRunsUnderNoneOfTheCallersLocks(t *testing.T) {
	var mu sync.Mutex
	var unloads atomic.Int32
	source := `lw.on_unload(unsubscribe) ` + complete(`v()`)
	for i, end := range []func() error{func() error { return registry.Reload(t.Context()) }, func() error { return registry.Close() }} {
		journaled(t, source, map[string]any{"unsubscribe": func() { mu.Lock(); defer mu.Unlock(); unloads.Add(1) }})
		mu.Lock()
		got(call(end)).must(t)
		mu.Unlock()
		succeeds(t, registry.Shutdown(t.Context()))
		equal(t, unloads.Swap(0), int32(2-i))
	}
}

func TestDroppedForkUnloadsOnce(t *testing.T) {
	var unloads atomic.Int32
	journaled(t, `lw.on_unload(save) `+complete(``), map[string]any{"save": func() { unloads.Add(1) }})
	drop := func() {
		for range 50 {
			got(callIn(t.Context(), registry.Fork(nil).Fork(nil))).must(t)
		}
	}
	kept := registry.Fork(nil)
	got(callIn(t.Context(), kept.Fork(nil))).must(t)
	drop()
	eventually(t, "the forks are freed", func() bool { return unloads.Load() == 51 })
	got(callIn(t.Context(), kept)).must(t)
	drop()
	runtime.GC()
	succeeds(t, registry.Shutdown(t.Context()))
	equal(t, unloads.Load(), 102)
}

func TestForkLastsWhileGoHoldsItsFunction(t *testing.T) {
	j, _ := journaled(t, `lw.on_unload(function() note("unloaded") end) `+complete(`v(function() return 7 end)`), nil)
	var held func() int
	got(callIn(t.Context(), registry.Fork(nil), func(f func() int) { held = f })).must(t)
	for range 3 {
		runtime.GC()
		time.Sleep(time.Millisecond)
	}
	equal(t, held(), 7)
	j.has(t)
}

func TestFailedLoadUndoesItsOwnModuleAlone(t *testing.T) {
	j := new(journal)
	unload := func(name string) string { return `require("luaweave").on_unload(function() note("` + name + `") end) ` }
	use(t, siteregistry.Options{Globals: map[string]any{"note": j.note}, Scripts: files{
		"good.lua":  unload("good"),
		"bad.lua":   unload("bad") + `require "good" ` + unload("bad again") + "\nerror('down')",
		"outer.lua": unload("outer") + `assert(not pcall(require, "bad")) note("caught") function f() end`,
		"loop.lua":  unload("loop") + `while true do end`,
	}.fs()})
	_, err := invokeIn("bad")
	equal(t, luaError(t, err).Frames[0].Line, 2)
	j.has(t, "bad", "bad again")
	got(invokeIn("outer")).must(t)
	j.has(t, "bad", "bad again", "caught")
	got(registry.Eval(soon(t), `require "loop"`)).fails(t, "deadline")
	j.has(t, "loop")
	succeeds(t, registry.Close())
	j.has(t, "good", "outer")
}

func TestFailedPreludeUndoesAllThatItLoaded(t *testing.T) {
	j := new(journal)
	use(t, siteregistry.Options{Prelude: "first", Globals: map[string]any{"note": j.note}, Scripts: files{
		"first.lua": `require "good" error("down")`, "m.lua": module(``),
		"good.lua": `require("luaweave").on_unload(function() note("good") end)`,
	}.fs()})
	for range 2 {
		got(call()).fails(t, "down")
		j.has(t, "good")
	}
}

func TestHandlersAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wait := func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }
		j, reload := journaled(t, `lw.keep("s", {}) `+complete(`return 1`), map[string]any{"wait": wait})
		got(call()).is(t, 1.0)
		began := time.Now()
		fails(t, reload(`lw.keep("s", {}, function() wait() end) lw.on_unload(wait) `+complete(`return 2`)), "a kept table was not upgraded: upgrade:")
		equal(t, time.Since(began), 10*time.Second)
		got(call()).is(t, 2.0)

		wraps(t, registry.Reload(soon(t)), context.DeadlineExceeded) // which on_unload outlasts, and upgrade does not
		equal(t, time.Since(began), 20*time.Second)
		equal(t, len(j.lines), 1)
	})
}

func TestReloadStopsAnUpgradeThatLoops(t *testing.T) {
	journaled(t, `lw.keep("s", {}, function() while true do end end) `+complete(`return 1`), nil)
	got(call()).is(t, 1.0)
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	wraps(t, registry.Reload(ctx), context.DeadlineExceeded)
	got(call()).is(t, 1.0)
}

func TestExportMayShutAnotherRegistryDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lobby *siteregistry.Registry
		var left atomic.Int32
		leave := func() error { _, err := callIn(context.Background(), lobby, func() { left.Add(1) }); return err }
		j, _ := journaled(t, `if room then lw.on_unload(leave) end `+complete(`if v then v() end`), map[string]any{"leave": leave})
		lobby = registry.Fork(nil)
		for _, want := range []error{nil, siteregistry.ErrDeadlock} {
			room := registry.Fork(withGlobals(map[string]any{"room": true, "leave": leave}))
			got(callIn(t.Context(), room)).must(t)
			if want != nil { // a call in the room needs the lobby too
				go callIn(t.Context(), room, func() { time.Sleep(time.Second); succeeds(t, leave()) })
				synctest.Wait()
			}
			got(callIn(t.Context(), lobby, func() { wraps(t, room.Shutdown(t.Context()), want) })).must(t)
			succeeds(t, room.Shutdown(t.Context()))
		}
		equal(t, left.Load(), 3)
		j.has(t)
	})
}

func TestForksMoveThoughAnUpgradeFails(t *testing.T) {
	_, reload := journaled(t, `lw.keep("s", {}) `+complete(`return 1`), nil)
	fork := registry.Fork(nil)
	got(call()).is(t, 1.0)
	got(callIn(t.Context(), fork)).is(t, 1.0)
	fails(t, reload(`lw.keep("s", {}, error) `+complete(`return 2`)), "1 of its 1 forks failed")
	got(call()).is(t, 2.0)
	got(callIn(t.Context(), fork)).is(t, 2.0)
}
