package suite

import (
	"fmt"
	"sync"
	"testing"
	"time"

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

func TestTableThatIsFirstKeptInACallOutlastsEveryReload(t *testing.T) {
	source := complete(`local s = lw.keep("s", { n = 0 }) s.n = s.n + 1 return s.n`)
	_, reload := journaled(t, source, nil)
	for i := range 4 {
		succeeds(t, reload(source))
		got(call()).is(t, float64(i+1))
	}
}

func TestKeepsLastThroughReloadsFromOneCall(t *testing.T) {
	const first = `lw.keep("s", {}) `
	counter := func(from string) string {
		return first + `local new = lw.keep("new", { n = ` + from + ` }) ` + complete(`new.n = new.n + 1 return new.n`)
	}
	_, reload := journaled(t, first+complete(`v()`), nil)
	got(call(func() {
		fails(t, reload(first+`lw.keep("new", { n = 100 }) error("oops")`), "oops")
		succeeds(t, reload(counter("0")))
		succeeds(t, reload(counter("0")))
	})).must(t)
	got(call()).is(t, 1.0)
	succeeds(t, reload(counter("0")))
	got(call()).is(t, 2.0)
}

func TestUpgradeRunsOnceThoughTheTableIsAlsoKeptWithoutOne(t *testing.T) {
	j, reload := journaled(t, `lw.keep("s", {}) `+complete(``), nil)
	got(call()).must(t)
	const upgrading = `lw.keep("s", {}, function() note("upgrade") end) `
	succeeds(t, reload(`lw.keep("s", {}) `+upgrading+complete(upgrading)))
	got(call()).must(t)
	j.has(t, "upgrade")
}

func TestOnUnloadInAVersionThatIsOverRunsAtOnce(t *testing.T) {
	source := complete(`v:Pass("") lw.on_unload(function() note("unloaded") end)`)
	j, reload := journaled(t, source, nil)
	g := newGate()
	parked := g.start(func() (any, error) { return call(g) })
	succeeds(t, reload(source))
	g.open()
	(<-parked).must(t)
	j.has(t, "unloaded")
}

func TestNoCallSeesHalfOfAReloadInPlace(t *testing.T) {
	const version = `local s = lw.keep("s", { hp = 1 }, function(s) %s s.hp = 2 end) lw.on_unload(function() %s note("" .. s.hp) end) `
	for _, waits := range [][2]string{{`gate:Pass("")`, ``}, {``, `gate:Pass("")`}} {
		g := newGate()
		j, reload := journaled(t, fmt.Sprintf(version, ``, waits[0])+complete(`return s.hp`), map[string]any{"gate": g})
		got(call()).is(t, 1.0)
		reloading := g.start(func() (any, error) { return nil, reload(fmt.Sprintf(version, waits[1], ``) + complete(`return s.hp`)) })
		_, err := callWith(soon(t))
		wraps(t, err, siteregistry.ErrBusy)
		g.open()
		(<-reloading).must(t)
		got(call()).is(t, 2.0)
		j.has(t, "1")
	}
}

func TestReloadInsideItselfSaysSo(t *testing.T) {
	again := map[string]any{"again": func() error { return registry.Reload(t.Context()) }}
	j, reload := journaled(t, `lw.on_unload(function() note(tostring(select(2, pcall(again)))) end) `+complete(``), again)
	got(call()).must(t)
	const why = "the scripts cannot be reloaded from inside their own reload"
	fails(t, reload(`again() `+complete(``)), why)
	succeeds(t, reload(complete(``)))
	j.has(t, why)
}

func TestCallMayReloadWhileAnotherReloadWaitsForItsVM(t *testing.T) {
	source := `lw.keep("s", {}) ` + complete(`v()`)
	_, reload := journaled(t, source, nil)
	other := make(chan error, 1)
	got(call(func() error {
		go func() { other <- reload(source) }()
		eventually(t, "the other reload waits", func() bool { return registry.Stats().Waiting == 1 })
		return reload(source)
	})).must(t)
	succeeds(t, <-other)
}

func TestFunctionRequiresFromItsOwnVersionWhoeverCallsIt(t *testing.T) {
	m := `if not ... then function f() end return end
		local s = require("luaweave").keep("s", {}, function(s) function s.rules() return (require "rules") end end) ` +
		complete(`if v then v:Pass("") return s.rules() end return (require "rules")`)
	scripts := edit(t, 1, files{"m.lua": m, "rules.lua": `return "old"`})
	got(call()).is(t, "old")
	g := newGate()
	parked := g.start(func() (any, error) { return call(g) })
	scripts.set(files{"m.lua": m, "rules.lua": `return "new"`})
	succeeds(t, registry.Reload(t.Context()))
	g.open()
	(<-parked).is(t, "new")
	got(call()).is(t, "new")
}

func TestKeptTableImplementsAnInterfaceAfterARejectedVersionDid(t *testing.T) {
	var given []plugin
	const kept = `local p = lw.keep("p", { name = function() return "kept" end, urlFor = print }) `
	_, reload := journaled(t, kept+complete(``), map[string]any{"register": func(p plugin) { given = append(given, p) }})
	got(call()).must(t)
	fails(t, reload(kept+`register(p) error("oops")`), "oops")
	succeeds(t, reload(kept+`register(p) `+complete(``)))
	equal(t, []string{given[0].Name(), given[len(given)-1].Name()}, []string{"", "kept"})
}

func TestSiteTakesAValueOfAVersionThatIsBeingChecked(t *testing.T) {
	var value siteregistry.Value
	give := func(v siteregistry.Value) { value = v }
	g := newGate()
	_, reload := journaled(t, complete(``), map[string]any{"give": give, "gate": g})
	source := `give({ n = 7 }) gate:Block() ` + complete(`return v.n`)
	reloading := g.start(func() (any, error) { return nil, reload(source) })
	result := make(pending, 1)
	go func() { result <- got(call(value)) }()
	time.Sleep(5 * time.Millisecond) // to queue for the VM; if it is later, the test is only weaker
	g.open()
	(<-result).is(t, 7.0)
	(<-reloading).must(t)
}
