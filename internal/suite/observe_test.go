package suite

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/luaweave/luaweave/internal/suite/shop"
	"github.com/luaweave/luaweave/siteregistry"
)

// An observer notes each call, and gives it a context whose user is the path of calls to it.
type observer struct {
	mu    sync.Mutex
	notes []string
}

func (o *observer) note(format string, args ...any) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.notes = append(o.notes, fmt.Sprintf(format, args...))
}

func (o *observer) observe(ctx context.Context, c siteregistry.Call) (context.Context, func(error)) {
	outer, _ := ctx.Value(shop.UserKey{}).(string)
	path := outer + "/" + c.String()
	o.note("begin %s", path)
	return context.WithValue(ctx, shop.UserKey{}, path), func(err error) { o.note("end %s: %v", path, err) }
}

// saw checks the notes since it was last asked.
func (o *observer) saw(t *testing.T, want ...string) {
	t.Helper()
	o.mu.Lock()
	defer o.mu.Unlock()
	equal(t, o.notes, want)
	o.notes = nil
}

func observing(t *testing.T, body string) *observer {
	o := new(observer)
	use(t, siteregistry.Options{Scripts: files{"m.lua": module(body), "r.lua": "return 1"}.fs(), Observe: o.observe})
	return o
}

func TestObserveSeesEachCallOnceWithItsOutcome(t *testing.T) {
	o := observing(t, `if v == "raise" then error("no", 0) elseif v == "refuse" then return nil, "why" end return v`)
	for range 2 {
		got(call(true)).is(t, true)
		o.saw(t, "begin /m.f", "end /m.f: <nil>")
	}
	for argument, want := range map[any]string{"raise": "m.f: no", "refuse": "m.f: why", make(chan int): "argument 1"} {
		_, err := call(argument)
		fails(t, err, want)
		o.saw(t, "begin /m.f", "end /m.f: "+err.Error())
	}
	_, err := invokeIn("absent")
	wraps(t, err, siteregistry.ErrNotFound)
	o.saw(t, "begin /absent.f", "end /absent.f: "+err.Error())
	got(run("r", nil)).is(t, 1.0)
	o.saw(t, "begin /r", "end /r: <nil>")

	fails(t, registry.Check(t.Context()), "has no function") // which makes no call of the program's
	o.saw(t)
}

func TestObservedContextReachesExportsAndNestedCalls(t *testing.T) {
	o := observing(t, `Go.shop.Countdown(0) return Go.shop.User("in ")`)
	got(callWith(context.WithValue(t.Context(), shop.UserKey{}, "request"))).is(t, "in request/m.f")
	o.saw(t, "begin request/m.f", "begin request/m.f/countdown.step", "end request/m.f/countdown.step: <nil>", "end request/m.f: <nil>")
}

func TestObserveIsInheritedByForksAndSeesCallsThatGetNoVM(t *testing.T) {
	o := observing(t, `return 1`)
	fork := registry.Fork(nil)
	got(callIn(t.Context(), fork)).is(t, 1.0)
	o.saw(t, "begin /m.f", "end /m.f: <nil>")

	done, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := callIn(done, fork)
	wraps(t, err, siteregistry.ErrBusy)
	o.saw(t, "begin /m.f", "end /m.f: "+err.Error())
}

func TestObserveMayReturnNilsOrADeadline(t *testing.T) {
	use(t, siteregistry.Options{
		Scripts: files{"m.lua": module(`while v do end return 1`)}.fs(),
		Observe: func(ctx context.Context, _ siteregistry.Call) (context.Context, func(error)) {
			if ctx.Value(shop.UserKey{}) == nil {
				return nil, nil
			}
			ctx, cancel := context.WithTimeout(ctx, time.Millisecond)
			return ctx, func(error) { cancel() }
		},
	})
	got(call()).is(t, 1.0)
	_, err := callWith(context.WithValue(t.Context(), shop.UserKey{}, "hasty"), true)
	wraps(t, err, context.DeadlineExceeded)
}

func TestObserveThatPanicsLeavesTheRegistryUsable(t *testing.T) {
	var when string
	mishap := errors.New("mishap")
	use(t, siteregistry.Options{
		Scripts: files{"m.lua": module(`return 1`)}.fs(),
		Observe: func(context.Context, siteregistry.Call) (context.Context, func(error)) {
			if when == "before" {
				panic(mishap)
			}
			return nil, func(error) {
				if when == "after" {
					panic(mishap)
				}
			}
		},
	})
	for _, when = range []string{"before", "after"} {
		wraps(t, panics(func() { _, _ = call() }), mishap)
	}
	when = "never"
	got(call()).is(t, 1.0)
	equal(t, registry.Stats().Busy, 0)
}

func TestStatsCountCallsAndFailuresOnEveryPath(t *testing.T) {
	for name, options := range map[string]siteregistry.Options{"quick": {}, "timed": {Timeout: time.Hour}, "several": {VMs: 3}} {
		t.Run(name, func(t *testing.T) {
			options.Scripts = files{"m.lua": module(`assert(v)`)}.fs()
			use(t, options)
			equal(t, registry.Stats(), siteregistry.Stats{VMs: max(options.VMs, 1)})
			var callers sync.WaitGroup
			for range 4 {
				callers.Go(func() {
					for i := range 50 {
						_, _ = call(i%10 != 0)
						registry.Stats()
					}
				})
			}
			callers.Wait()
			fork := registry.Fork(nil)
			_, _ = callIn(t.Context(), fork, false)
			fails(t, registry.Check(t.Context()), "has no function") // which makes no call of the program's
			own, forked := registry.Stats(), fork.Stats()
			equal(t, []uint64{own.Calls, own.Failures, forked.Calls, forked.Failures}, []uint64{200, 20, 1, 1})

			succeeds(t, registry.Close())
			equal(t, registry.Stats(), siteregistry.Stats{Calls: 200, Failures: 20})
		})
	}
	equal(t, (*siteregistry.Registry)(nil).Stats(), siteregistry.Stats{})
}

func TestStatsShowWhoHasAVMAndItsMemory(t *testing.T) {
	function(t, `kept = kept or ("x"):rep(4e6) if v then v() end`)
	got(call()).is(t, nil)
	if memory := registry.Stats().Memory; memory < 4e6 || memory > 10e6 {
		t.Errorf("got %d bytes for a string of 4 MB", memory)
	}
	release := make(chan struct{})
	var callers sync.WaitGroup
	for range 3 {
		callers.Go(func() { _, _ = call(func() { <-release }) })
	}
	eventually(t, "one call runs and two wait", func() bool { s := registry.Stats(); return s.Busy == 1 && s.Waiting == 2 })
	close(release)
	callers.Wait()
	after := registry.Stats()
	equal(t, []int{after.Busy, after.Waiting}, []int{0, 0})
}

func TestErrorShowsItsStackOnlyWhenAsked(t *testing.T) {
	script(t, `local M = {}
local function check(n) if n == 0 then error("none left") end end
function M.f(again)
  if again then again() end
  check(0)
end
return M`)
	const text = "m.f: m.lua:2: none left"
	_, err := call()
	equal(t, fmt.Sprintf("%v|%s|%q|%.3s", err, err, err, err), text+"|"+text+`|"`+text+`"|m.f`)
	equal(t, fmt.Sprintf("%+v", err), text+"\n\tm.lua:2: in check\n\tm.lua:5: in f")

	var log strings.Builder
	slog.New(slog.NewJSONHandler(&log, nil)).Error("failed", "error", err)
	if want := `"error":{"message":"` + text + `","stack":["m.lua:2: in check","m.lua:5: in f"]}`; !strings.Contains(log.String(), want) {
		t.Errorf("got the log %s, want one with %s", &log, want)
	}

	_, err = call(func() error { _, err := call(); return err })
	equal(t, fmt.Sprintf("%+v", err), text+"\n\tm.lua:2: in check\n\tm.lua:5: in f\n\tm.lua:4: in f")

	_, err = invokeIn("absent")
	equal(t, fmt.Sprintf("%+v", err), err.Error())
}

func TestAnExportsErrorNamesIt(t *testing.T) {
	for body, want := range map[string]string{
		`Go.shop.Reserve("tea")`:                                      "shop.Reserve: tea: sold out",
		`return Go.shop.Reserve("tea")`:                               "shop.Reserve: tea: sold out",
		`assert(pcall(Go.shop.Reserve, "tea"))`:                       "shop.Reserve: tea: sold out",
		`return nil, select(2, pcall(Go.shop.Reserve, "tea"))`:        "shop.Reserve: tea: sold out",
		`coroutine.wrap(function() Go.shop.Reserve("tea") end)()`:     "shop.Reserve: tea: sold out",
		`table.sort({ 1, 2 }, function() Go.shop.Reserve("tea") end)`: "shop.Reserve: tea: sold out",
		`Go.suite.Together(function() Go.shop.Reserve("tea") end)`:    "shop.Reserve: tea: sold out",
		`Go.shop.Explode()`:                                           "shop.Explode: panic: boom",
		`Go.shop.Tax("much")`:                                         "shop.Tax: argument 1 (cents)",
		`Go.shop.NewCart():First()`:                                   "shop.Cart.First: panic",
		`Go.shop.NewCart().Add(1)`:                                    "shop.Cart.Add: ",
		`Go.shop.Countdown(1e9)`:                                      "shop.Countdown: ",
		`return Go.suite.Store(false)`:                                "suite.Store: ",
		`assert(Go.suite.Store(false))`:                               "suite.Store: ",
		`local _, why = Go.suite.Store(false) error(why)`:             "suite.Store: ",
	} {
		raises(t, body, want)
	}
	function(t, `assert(Go.suite.Fetch(""))`)
	_, err := call()
	wraps(t, err, shop.ErrSoldOut)
}

func TestObserveCannotLiftACallsBounds(t *testing.T) {
	for _, timeout := range []time.Duration{0, time.Millisecond} {
		use(t, siteregistry.Options{
			Scripts: files{"m.lua": module(`while true do end`)}.fs(),
			Timeout: timeout,
			Observe: func(ctx context.Context, _ siteregistry.Call) (context.Context, func(error)) {
				return context.WithoutCancel(ctx), nil
			},
		})
		ctx := t.Context()
		if timeout == 0 {
			ctx = soon(t)
		}
		_, err := callWith(ctx)
		wraps(t, err, context.DeadlineExceeded)
	}
}
