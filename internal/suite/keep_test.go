package suite

import (
	"fmt"
	"sync"
	"testing"

	"github.com/luaweave/luaweave/siteregistry"
)

// A journal collects what scripts say, and the failures that have no caller.
type journal struct {
	mu    sync.Mutex
	lines []string
}

func (j *journal) note(line string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lines = append(j.lines, line)
}

// has checks the lines since it was last called.
func (j *journal) has(t *testing.T, want ...string) {
	t.Helper()
	j.mu.Lock()
	defer j.mu.Unlock()
	equal(t, j.lines, want)
	j.lines = nil
}

// journaled gives the test a registry whose m.lua is source, and a function that
// reloads it. It has the globals note and lw, and does nothing as a run.
func journaled(t *testing.T, source string, globals map[string]any) (*journal, func(source string) error) {
	j, e := new(journal), new(editable)
	set := func(source string) {
		e.set(files{"m.lua": `if not ... then function f() end return end lw = require "luaweave" ` + source})
	}
	all := map[string]any{"note": j.note}
	for name, value := range globals {
		all[name] = value
	}
	set(source)
	use(t, siteregistry.Options{Scripts: e, Globals: all, OnError: func(err error) { j.note(err.Error()) }})
	return j, func(source string) error {
		set(source)
		return registry.Reload(t.Context())
	}
}

func TestKeptTableOutlastsAReload(t *testing.T) {
	counter := func(step int) string {
		return `local state = lw.keep("state", { n = 0 }) fresh = (fresh or 0) + 1 ` +
			complete(fmt.Sprintf(`if v then v:Pass("") end state.n = state.n + %d return { state.n, fresh }`, step))
	}
	_, reload := journaled(t, counter(1), nil)
	got(call()).is(t, []any{1.0, 1.0})
	g := newGate()
	parked := g.start(func() (any, error) { return call(g) })
	succeeds(t, reload(counter(10)))
	got(call()).must(t)
	g.open()
	(<-parked).must(t)
	equal(t, got(call()).must(t).([]any)[0], 22.0)
}

func TestUpgradeRunsOnceTheReloadHasSucceeded(t *testing.T) {
	j, reload := journaled(t, `local s = lw.keep("s", { hp = 5 }, function() note("never") end) `+complete(`return s.hp`), nil)
	got(call()).is(t, 5.0)
	const next = `local s = lw.keep("s", {}, function(s) note("upgrade") s.health, s.hp = s.hp, nil end) lw.keep("new", { from = "%s" }) `
	fails(t, reload(fmt.Sprintf(next, "rejected")+`error("oops")`), "oops")
	j.has(t)
	got(call()).is(t, 5.0)
	succeeds(t, reload(fmt.Sprintf(next, "accepted")+complete(`return { s.health, lw.keep("new", {}).from }`)))
	got(call()).is(t, []any{5.0, "accepted"})
	j.has(t, "upgrade")
}

func TestOnUnloadRunsOnceForEachVersion(t *testing.T) {
	for _, preamble := range []string{``, `lw.keep("s", {}) `} {
		source := func(name string) string {
			return preamble + `lw.on_unload(function() note("` + name + `") error("bad handler", 0) end) lw.on_unload(function() note("next") end) `
		}
		j, reload := journaled(t, source("first")+complete(``), nil)
		got(call()).must(t)
		fails(t, reload(source("rejected")+`return {}`), "has no function")
		j.has(t, "rejected", "next", "on_unload: bad handler")
		succeeds(t, reload(source("second")+complete(``)))
		j.has(t, "first", "next", "on_unload: bad handler")
		succeeds(t, registry.Close())
		succeeds(t, registry.Close())
		j.has(t, "second", "next", "on_unload: bad handler")
	}
}

func TestMisusedKeepSaysWhy(t *testing.T) {
	raises(t, `lw.keep({})`, "m.lua:1: luaweave.keep: argument 1: got table, want string")
	raises(t, `lw.keep("n", 0)`, "luaweave.keep: argument 2: got number, want table")
	raises(t, `lw.on_unload()`, "luaweave.on_unload: argument 1: got nil, want function")
	use(t, siteregistry.Options{Scripts: files{"chunk.lua": `require("luaweave").keep("s", {})`}.fs()})
	got(run("chunk", nil)).fails(t, "a run has fresh globals")
}

func TestRejectedVersionsCallbacksRunNothing(t *testing.T) {
	for _, preamble := range []string{``, `lw.keep("s", {}) `} {
		var plain []func() string
		var failing []func() (string, error)
		subscribe := func(a func() string, b func() (string, error)) { plain, failing = append(plain, a), append(failing, b) }
		source := func(name string) string {
			return preamble + `local function pay() note("` + name + `") return "paid" end subscribe(pay, pay) `
		}
		j, reload := journaled(t, source("live")+complete(``), map[string]any{"subscribe": subscribe})
		got(call()).must(t)
		fails(t, reload(source("rejected")+`return {}`), "has no function")
		equal(t, []string{plain[0](), plain[1]()}, []string{"paid", ""})
		_, err := failing[1]()
		wraps(t, err, siteregistry.ErrClosed)
		j.has(t, "live")
	}
}

func TestReloadChecksEachBindingInUse(t *testing.T) {
	good := func() files {
		return files{"m.lua": complete(``), "a.lua": module(`return 1`), "b.lua": `function check() return 1 end`, "c.lua": `return { hook = type }`}
	}
	scripts := edit(t, 1, good())
	got(invokeIn("a")).is(t, 1.0)
	got(runCheck(t.Context(), "b", 0)).is(t, 1)
	got(invokeHook("c", "hook", 1)).must(t)
	for _, path := range []string{"a.lua", "b.lua", "c.lua"} {
		for broken, want := range map[string]string{``: path + " has no function", `require "typo"`: "module 'typo' not found"} {
			next := good()
			next[path] = broken
			scripts.set(next)
			fails(t, registry.Reload(t.Context()), want)
		}
	}
	got(invokeIn("a")).is(t, 1.0)
}

func TestDroppedCallbackLetsItsOldVMGo(t *testing.T) {
	_, reload := journaled(t, complete(`v(function() end)`), nil)
	var held func()
	got(call(func(f func()) { held = f })).must(t)
	succeeds(t, reload(complete(``)))
	equal(t, registry.Stats().OldVersions, 1)
	held()
	held = nil
	eventually(t, "the old VM is freed", func() bool { return registry.Stats().OldVersions == 0 })
}

func TestReloadsInPlaceLeaveMemoryFlat(t *testing.T) {
	source := `lw.keep("s", {}) local big = ("x"):rep(100000) ` + complete(`return #big`)
	_, reload := journaled(t, source, nil)
	staysFlat(t, 1000, func() {
		got(call()).must(t)
		succeeds(t, reload(source))
	})
}

func TestFirstCallThatAReloadOvertakesKeepsItsUpdate(t *testing.T) {
	g, counter := newGate(), `local s = lw.keep("s", { n = 0 }) `+complete(`s.n = s.n + 1 return s.n`)
	_, reload := journaled(t, `gate:Block() `+counter, map[string]any{"gate": g})
	first := g.start(func() (any, error) { return call() })
	succeeds(t, reload(counter))
	g.open()
	(<-first).is(t, 1.0)
	got(call()).is(t, 2.0)
}
