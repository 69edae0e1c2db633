package suite

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/luaweave/luaweave/siteregistry"
)

//lua:interface
type till interface {
	Add(ctx context.Context) error
	Bump(f func(context.Context)) error
}

//lua:invoke m f
func toTill(args ...any) (till, error)

const tills = `till = till or { n = 0 }
	function till:add() self.n = self.n + 1 end
	function till:bump(f) self.n = self.n + 1 f() end
	if not v then return till end
	local before = till.n v(till) till.n = before + 10 `

func TestStrangerWithTheSameTableWaitsItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		function(t, tills)
		shared := got(toTill()).must(t)
		var stranger sync.WaitGroup
		got(call(func(till) {
			stranger.Go(func() { succeeds(t, shared.Add(t.Context())) })
			time.Sleep(time.Second)
		})).must(t)
		stranger.Wait()
		got(registry.Eval(t.Context(), "assert(till.n == 11, till.n)")).must(t)
	})
}

type secretKey struct{}

func TestMethodWithNoContextHasTheDeadlineAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		function(t, tills)
		ctx, cancel := context.WithTimeout(context.WithValue(t.Context(), secretKey{}, "ada"), time.Second)
		defer cancel()
		var late sync.WaitGroup
		got(callWith(ctx, func(given till) {
			inside := make(chan bool)
			late.Go(func() {
				succeeds(t, given.Bump(func(ctx context.Context) {
					deadline, _ := ctx.Deadline()
					equal(t, []any{ctx.Value(secretKey{}), time.Until(deadline)}, []any{nil, time.Second})
					close(inside)
					time.Sleep(2 * time.Second) // by when the export has returned, and its deadline is not this call's
					succeeds(t, ctx.Err())
				}))
			})
			<-inside
		}))
		late.Wait()
	})
}

func TestNestedCallHasOnlyTheContextThatItBrings(t *testing.T) {
	function(t, `v()`)
	ctx, cancel := context.WithTimeout(context.WithValue(t.Context(), secretKey{}, "ada"), time.Minute)
	defer cancel()
	got(callWith(ctx, func() {
		got(callWith(context.Background(), func(ctx context.Context) {
			_, bounded := ctx.Deadline()
			equal(t, []any{ctx.Value(secretKey{}), bounded}, []any{nil, false})
		})).must(t)
	})).must(t)
}

func TestParkedCallThatIsCancelledWaitsAndThenHasItsGrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		function(t, `if type(v) == "function" then return v() end
			pcall(v.Pass, v, "") Go.time.Sleep("1ms") Go.time.Sleep("1ms") return "refunded"`)
		ctx, hangUp := context.WithCancel(t.Context())
		defer hangUp()
		g := newGate()
		parked := g.start(func() (any, error) { return callWith(ctx, g) })
		for range 3 { // one for each time that it parks
			go call(func() { hangUp(); time.Sleep(time.Second) })
			time.Sleep(time.Second / 2)
		}
		(<-parked).is(t, "refunded")
		time.Sleep(time.Minute)
	})
}

func TestLongWaitNamesTheFunctionOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reports := make(chan error, 10)
		use(t, siteregistry.Options{Scripts: files{"m.lua": module(`if v then v:Block() end`)}.fs(), OnError: func(err error) { reports <- err }})
		g := newGate()
		holder := g.start(func() (any, error) { return call(g) })
		time.AfterFunc(time.Minute, g.open)
		time.AfterFunc(9*time.Second, func() { equal(t, len(reports), 0) })
		inParallel(3, func(int) { got(call()).must(t) })
		(<-holder).must(t)
		equal(t, len(reports), 1)
		fails(t, <-reports, "Gate.Block; if that function is waiting for the call, give it a context.Context")
	})
}

func TestHeldFunctionWithNoResultsNeverEndsTheProcess(t *testing.T) {
	var notify func()
	var check func() bool
	var reflected struct{ F func() }
	j, _ := journaled(t, complete(`local a, b = ... local function fail() error("oops", 0) end a(fail, fail) b.F = fail`), nil)
	got(call(func(f func(), g func() bool) { notify, check = f, g }, siteregistry.Reflect(&reflected))).must(t)
	notify()
	reflected.F()
	j.has(t, "m.callback: oops", "m.callback: oops")
	fails(t, panics(func() { check() }), "oops")

	got(call(func(f func(), _ func() bool) { f() })).fails(t, "oops") // the script hears of it
	got(call(func(f func(), _ func() bool) { inParallel(1, func(int) { f() }) }, siteregistry.Reflect(&reflected))).must(t)
	j.has(t, "m.callback: oops")

	succeeds(t, registry.Close())
	notify()
	reflected.F()
	j.has(t)
	wraps(t, panics(func() { check() }), siteregistry.ErrClosed)
}

func TestTimeoutMakesAContextOnlyOnDemand(t *testing.T) {
	use(t, siteregistry.Options{Timeout: time.Hour, Scripts: files{"m.lua": module(`local a, b = ... return b and a + b or a()`)}.fs()})
	if allocs := testing.AllocsPerRun(1000, func() { add(1001, 2002) }); allocs != 0 && !raceDetector {
		t.Errorf("a call made %v allocations", allocs)
	}
	var kept context.Context
	got(call(func(ctx context.Context) {
		if deadline, _ := ctx.Deadline(); ctx.Err() != nil || time.Until(deadline) < time.Minute {
			t.Errorf("got %v until %v", ctx.Err(), deadline)
		}
		kept = ctx
	})).must(t)
	got(call(func() { wraps(t, kept.Err(), context.Canceled) })).must(t)
}

func TestPartsOnOtherGoroutinesShareTheGrace(t *testing.T) {
	function(t, `local n = 0 v(function() n = n + 1 return n end) return n`)
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	got(callWith(ctx, func(bump func() int) {
		hangUp()
		inParallel(8, func(int) { bump() })
	})).is(t, 8.0)
}

func TestCallThatWaitedPastItsDeadlineIsNotPutOutAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		function(t, `local wait, work = ... if work then pcall(wait.Pass, wait, "") work() return "whole" elseif wait then wait() end`)
		g := newGate()
		parked := g.start(func() (any, error) {
			return callWith(soon(t), g, func() { go call(); time.Sleep(60 * time.Millisecond) })
		})
		got(call(func() { time.Sleep(time.Second) })).must(t)
		(<-parked).is(t, "whole")
	})
}

func TestPartOnAnotherGoroutineSeesADeadlineAsOne(t *testing.T) {
	use(t, siteregistry.Options{Timeout: time.Hour, Scripts: files{"m.lua": module(`local a, b = ... a(function() b() end)`)}.fs()})
	var seen error
	got(callWith(soon(t), func(f func() error) { inParallel(1, func(int) { f() }) }, func(ctx context.Context) {
		derived, cancel := context.WithCancel(ctx)
		defer cancel()
		<-derived.Done()
		seen = derived.Err()
	}))
	wraps(t, seen, context.DeadlineExceeded)
}

// A relay makes a call as it is marshaled.
type relay func() (any, error)

func (r relay) MarshalText() ([]byte, error) {
	text, err := r()
	return fmt.Append(nil, text), err
}

func TestMarshalerMayCallBackByWayOfAnotherRegistry(t *testing.T) {
	function(t, `return type(v) == "function" and v() or v or "back"`)
	fork := registry.Fork(nil)
	for range 2 { // the second enters quickly
		got(callIn(t.Context(), fork, relay(func() (any, error) {
			return call(func() (any, error) { return callIn(t.Context(), fork) })
		}))).is(t, "back")
	}
}

func TestCallbacksThatEachStartTheNextLeaveMemoryFlat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		use(t, siteregistry.Options{Timeout: time.Hour, Scripts: files{"m.lua": module(`local arm, step = ...
			local function tick() Go.time.Sleep("2ms") if step() then arm(tick) end end arm(tick)`)}.fs()})
		var heaps []int64
		var ticks atomic.Int32
		var all sync.WaitGroup
		got(call(func(tick func()) { all.Go(tick); time.Sleep(time.Millisecond) }, func() bool {
			if ticks.Add(1)%3000 == 0 {
				heaps = append(heaps, int64(liveHeap()))
			}
			return len(heaps) < 2
		})).must(t)
		if all.Wait(); heaps[1]-heaps[0] > 400<<10 {
			t.Errorf("3,000 more ticks kept %d bytes", heaps[1]-heaps[0])
		}
	})
}

func TestCallbacksThatEachOutlastTheirExportNestOnlySoDeep(t *testing.T) {
	function(t, `local function tick(begun) begun() v(tick) end v(tick)`)
	var failure atomic.Value
	got(call(func(tick func(func()) error) {
		begun := make(chan struct{})
		go func() {
			if err := tick(func() { close(begun) }); err != nil {
				failure.Store(err.Error())
				close(begun)
			}
		}()
		<-begun
	})).must(t)
	equal(t, failure.Load(), any("m.callback: stack overflow: calls between Go and Lua nest too deep"))
}
