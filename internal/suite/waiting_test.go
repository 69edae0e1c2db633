package suite

import (
	"context"
	"errors"
	"io/fs"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/luaweave/luaweave/siteregistry"
)

//lua:export
func Together(work ...func() error) error {
	errs := make([]error, len(work))
	inParallel(len(work), func(i int) { errs[i] = work[i]() })
	return errors.Join(errs...)
}

func TestCallbacksRunOnAnyGoroutineAsPartOfTheCall(t *testing.T) {
	function(t, `
		if not v then count = -1000 return end
		count = 0
		local function bump() local seen = count for _ = 1, 1000 do end count = seen + 1 end
		local function fan() Go.suite.Together(bump, bump, bump) end
		v()
		Go.suite.Together(fan, fan, bump, bump)
		return count`)
	stranger := make(chan error)
	got(call(func() {
		go func() { _, err := call(); stranger <- err }()
		eventually(t, "the stranger waits", func() bool { return registry.Stats().Waiting == 1 })
	})).is(t, 8.0)
	succeeds(t, <-stranger)
}

func TestSitesCalledWithAnExportsContextArePartOfTheCall(t *testing.T) {
	function(t, `count = (count or 0) + 1 if v then v() end return count`)
	var kept context.Context
	got(call(func(ctx context.Context) {
		kept = ctx
		inParallel(4, func(int) { got(callWith(ctx)).must(t) })
	})).is(t, 5.0)

	// Once the export has returned, its context lets nobody in.
	got(call(func() {
		inParallel(1, func(int) {
			ctx, cancel := context.WithTimeout(kept, 10*time.Millisecond)
			defer cancel()
			_, err := callWith(ctx)
			wraps(t, err, siteregistry.ErrBusy)
		})
	})).is(t, 6.0)
}

func TestCallbackOnAGoroutineHasTheCallsDeadline(t *testing.T) {
	function(t, `if v then return "usable" end Go.suite.Together(function() while true do end end)`)
	_, err := callWith(soon(t))
	wraps(t, err, context.DeadlineExceeded)
	got(call(true)).is(t, "usable")
}

func TestHolderPastItsDeadlineLetsOthersIn(t *testing.T) {
	function(t, `if v then pcall(v.Block, v) late = true end return late or false`)
	g := newGate()
	ctx, cancel := context.WithCancel(t.Context())
	stuck := g.start(func() (any, error) { return callWith(ctx, g) })
	_, err := callWith(soon(t))
	wraps(t, err, siteregistry.ErrBusy)
	cancel()
	got(call()).is(t, false)
	g.open()
	err = (<-stuck).err
	wraps(t, err, context.Canceled)
	equal(t, errors.Is(err, siteregistry.ErrBusy), false)
	got(call()).is(t, false)
}

func TestErrBusyStandsBesideTheContextsError(t *testing.T) {
	function(t, `if v then v:Block() end`)
	g := newGate()
	holder := g.start(func() (any, error) { return call(g) })
	_, err := callWith(soon(t))
	wraps(t, err, siteregistry.ErrBusy)
	wraps(t, err, context.DeadlineExceeded)
	g.open()
	(<-holder).must(t)
}

// It passes by returning at all.
func TestFullRegistriesThatCallEachOtherLoseOneCall(t *testing.T) {
	const size = 16
	use(t, siteregistry.Options{VMs: size, Scripts: files{"m.lua": module(`return v and v() or "inner"`)}.fs()})
	pair := []*siteregistry.Registry{registry.Fork(nil), registry.Fork(nil)}
	var full sync.WaitGroup
	var refused atomic.Int32
	full.Add(2 * size)
	inParallel(2*size, func(i int) {
		outcome := got(callIn(t.Context(), pair[i%2], func() (any, error) {
			full.Done()
			full.Wait()
			return callIn(t.Context(), pair[1-i%2])
		}))
		if errors.Is(outcome.err, siteregistry.ErrDeadlock) {
			outcome.fails(t, "-async")
			refused.Add(1)
		} else {
			outcome.is(t, "inner")
		}
	})
	equal(t, refused.Load(), 1)
}

// A gatedFS is slow to open one file, and cannot list any.
type gatedFS struct {
	fs.FS
	slow string
	gate *Gate
}

func (g gatedFS) Open(name string) (fs.File, error) {
	if name == "." {
		return nil, errors.ErrUnsupported
	} else if name == g.slow {
		g.gate.Block()
	}
	return g.FS.Open(name)
}

func TestSlowScriptThatIsNotListedHoldsUpNoOther(t *testing.T) {
	g := newGate()
	use(t, siteregistry.Options{Scripts: gatedFS{files{
		"slow.lua": `function check() return 1 end`, "quick.lua": `function check() return 2 end`,
	}.fs(), "slow.lua", g}})
	slow := g.start(func() (any, error) { return runCheck(t.Context(), "slow", 0) })
	got(runCheck(t.Context(), "quick", 0)).is(t, 2)
	_, err := runCheck(soon(t), "slow", 0)
	wraps(t, err, context.DeadlineExceeded)
	g.open()
	(<-slow).is(t, 1)
}

func TestCancelledCallIsNotTorn(t *testing.T) {
	function(t, `
		from, to = from or 1000, to or 0
		if not v then return from + to end
		from = from - 1
		v()
		for _ = 1, 10000 do end
		Go.shop.Tax(1)
		to = to + 1
		return "moved"`)
	for range 20 {
		ctx, cancel := context.WithCancel(t.Context())
		got(callWith(ctx, func() { cancel() })).is(t, "moved")
	}
	got(call()).is(t, 1000.0)
}

func TestGraceEndsThoughTheScriptOnlyCallsGo(t *testing.T) {
	function(t, `while true do pcall(v) end`)
	_, err := callWith(soon(t), func() { time.Sleep(time.Millisecond) })
	wraps(t, err, context.DeadlineExceeded)
}

func TestContextLeavesAScriptsOwnHook(t *testing.T) {
	use(t, siteregistry.Options{Trusted: true, Scripts: files{"m.lua": `
		local lines = 0
		return { f = function(start)
			if start then return debug.sethook(function() lines = lines + 1 end, "l") end
			local before = lines
			local x = 1
			return lines - before
		end }`}.fs()})
	got(call(true)).must(t)
	for _, ctx := range []context.Context{context.Background(), t.Context(), context.Background()} {
		got(callWith(ctx)).is(t, 2.0)
	}
}

func TestValueIsPartOfACallByTheExportsContext(t *testing.T) {
	function(t, `local n = 0 local function f() n = n + 1 if n == 1 then v(f) end end v(f) return n`)
	got(call(func(ctx context.Context, f siteregistry.Value) {
		inParallel(1, func(int) {
			for range 2 {
				got(f.Call(ctx)).must(t)
			}
		})
	})).is(t, 4.0)
}

// Mind is given a value, and waits for whatever the gate does, heeding no context.
//
//lua:export -async
func Mind(_ siteregistry.Value, g *Gate) { g.Block() }

func TestValueThatAParkedCallHasDoesNotShareItsDeadline(t *testing.T) {
	function(t, `shared = shared or function(check) return check() end if v then Go.suite.Mind(shared, v) end return shared`)
	shared, g := got(toValue()).must(t), newGate()
	ctx, cancel := context.WithCancel(t.Context())
	parked := g.start(func() (any, error) { return callWith(ctx, g) })
	cancel()
	_, err := shared.Call(t.Context(), func(ctx context.Context) error { return ctx.Err() })
	g.open()
	<-parked
	succeeds(t, err)
}
