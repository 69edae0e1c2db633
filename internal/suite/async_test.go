package suite

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/pprof"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/luaweave/luaweave/internal/suite/shop"
	"github.com/luaweave/luaweave/siteregistry"
)

//lua:export -async time.Sleep

// A Gate keeps the calls that come to it until it is opened.
//
//lua:export
type Gate struct{ arrived, opened chan struct{} }

func newGate() *Gate { return &Gate{make(chan struct{}), make(chan struct{})} }

// Pass leaves the VM to others meanwhile.
//
//lua:export -async
func (g *Gate) Pass(ctx context.Context, word string) (string, error) {
	g.arrived <- struct{}{}
	select {
	case <-g.opened:
		return word, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// Block keeps the VM, and heeds no context.
func (g *Gate) Block() {
	g.arrived <- struct{}{}
	<-g.opened
}

// A pending is a call on another goroutine.
type pending chan outcome[any]

// start returns once a call has come to the gate.
func (g *Gate) start(call func() (any, error)) pending {
	p := make(pending, 1)
	go func() { p <- got(call()) }()
	select {
	case <-g.arrived:
	case early := <-p:
		p <- early
	}
	return p
}

func (g *Gate) open() { close(g.opened) }

//lua:export -async
func Later(ctx context.Context, f func(context.Context) (any, error)) (any, error) { return f(ctx) }

func TestAThousandWaitsTakeTheTimeOfOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		function(t, `count = (count or 0) + 1 Go.time.Sleep("50ms") return v`)
		began := time.Now() // by the bubble's clock, which moves only when all are asleep
		inParallel(1000, func(i int) { got(call(i)).is(t, float64(i)) })
		equal(t, time.Since(began), 50*time.Millisecond)
	})
}

func TestParkedCallsHoldNoThreads(t *testing.T) {
	function(t, `return v:Pass("through")`)
	g, threads := newGate(), pprof.Lookup("threadcreate").Count()
	var calls []pending
	for range 2000 {
		calls = append(calls, g.start(func() (any, error) { return call(g) }))
	}
	if made := pprof.Lookup("threadcreate").Count() - threads; made > 20 {
		t.Errorf("parked calls made %d threads", made)
	}
	g.open()
	for _, p := range calls {
		(<-p).is(t, "through")
	}
}

func TestScriptMayWaitAnywhere(t *testing.T) {
	for _, body := range []string{
		`return wait()`,
		`return select(2, pcall(wait))`,
		`return select(2, xpcall(error, wait))`,
		`return coroutine.wrap(function() coroutine.yield(wait()) end)()`,
		`return setmetatable({}, { __index = wait }).x`,
		`return setmetatable({}, { __add = wait }) + 1`,
		`for word in wait do return word end`,
		`return (("x"):gsub(".", wait))`,
		`local word table.sort({ 1, 2 }, function(a, b) word = word or wait() return a < b end) return word`,
		`return Go.suite.Later(wait)`,
		`return inner(wait)`,
	} {
		t.Run(body, func(t *testing.T) {
			function(t, `local gate, word, inner = ... if not gate then return "other" end local function wait() return gate:Pass(word) end `+body)
			a, b := newGate(), newGate()
			inner := func(f func() any) any { return f() }
			first := a.start(func() (any, error) { return call(a, "first", inner) })
			second := b.start(func() (any, error) { return call(b, "second", inner) })
			got(call()).is(t, "other")
			a.open()
			(<-first).is(t, "first")
			b.open()
			(<-second).is(t, "second")
		})
	}
}

func TestParkedCallKeepsItsGlobalsDeadlineAndError(t *testing.T) {
	use(t, siteregistry.Options{Scripts: files{
		"m.lua":     module(`local _, fail = ... v:Pass("") if fail then error("mine: " .. fail) end return "ended"`),
		"chunk.lua": `mine = obj.name function string.owner() return mine end obj.gate:Pass("") return mine .. (""):owner()`,
	}.fs()})
	g := newGate()
	ctx, cancel := context.WithCancel(t.Context())
	a := g.start(func() (any, error) { return run("chunk", map[string]any{"gate": g, "name": "a"}) })
	cancelled := g.start(func() (any, error) { return callWith(ctx, g) })
	b := g.start(func() (any, error) { return run("chunk", map[string]any{"gate": g, "name": "b"}) })
	failing := g.start(func() (any, error) { return call(g, "oops") })
	patient := g.start(func() (any, error) { return callWith(t.Context(), g) })
	cancel()
	wraps(t, (<-cancelled).err, context.Canceled)
	g.open()
	(<-a).is(t, "aa")
	(<-b).is(t, "bb")
	(<-failing).fails(t, "m.lua:1: mine: oops")
	(<-patient).is(t, "ended")
}

func TestReloadAndCloseLeaveParkedCallsTheirVersion(t *testing.T) {
	for _, preamble := range []string{``, `if ... then require("luaweave").keep("state", {}) end `} {
		source := func(n int) files {
			return files{"m.lua": preamble + complete(fmt.Sprint(`if v then v:Pass("") end return require "helper" + `, n)), "helper.lua": fmt.Sprint("return ", 10*n)}
		}
		scripts, g := edit(t, 1, source(1)), newGate()
		got(call()).is(t, 11.0)
		old := g.start(func() (any, error) { return call(g) })
		scripts.set(source(2))
		succeeds(t, registry.Reload(t.Context()))
		got(call()).is(t, 22.0)
		current := g.start(func() (any, error) { return call(g) })
		succeeds(t, registry.Close())
		_, err := call()
		wraps(t, err, siteregistry.ErrClosed)
		g.open()
		(<-old).is(t, 11.0)
		(<-current).is(t, 22.0)
		equal(t, registry.Stats().Memory, 0)
	}
}

func TestNobodySeesHalfOfAModule(t *testing.T) {
	g := newGate()
	use(t, siteregistry.Options{Globals: map[string]any{"gate": g}, Scripts: files{
		"m.lua": `loads = (loads or 0) + 1 gate:Pass("") ` + module(`return loads`),
	}.fs()})
	loader := g.start(func() (any, error) { return call() })
	_, err := callWith(soon(t))
	wraps(t, err, siteregistry.ErrBusy)
	g.open()
	(<-loader).is(t, 1.0)
	got(call()).is(t, 1.0)
}

func TestPanicAndGoexitInAnAsyncExportLeaveTheVMUsable(t *testing.T) {
	function(t, `return v and Go.suite.Later(v) or "usable"`)
	got(call(func(context.Context) (any, error) { panic("boom") })).fails(t, "panic: boom")
	var exited sync.WaitGroup
	exited.Go(func() {
		call(func(context.Context) (any, error) { runtime.Goexit(); return nil, errors.New("unreached") })
	})
	exited.Wait()
	got(call()).is(t, "usable")
}

func TestChangeToAStoredTableFailsItsOwnCall(t *testing.T) {
	const store, change = `local cart, tags = select(2, ...), {} cart.Tags = tags `, `tags[1] = "lost" `
	for _, body := range []string{store + change + `v:Pass("")`, store + `v:Pass("") ` + change} {
		function(t, `if not v then return "other" end `+body)
		g := newGate()
		parked := g.start(func() (any, error) { return call(g, new(shop.Cart)) })
		got(call()).is(t, "other")
		g.open()
		(<-parked).fails(t, "the script changed a table after storing it in shop.Cart.Tags")
	}

	function(t, `if not v then return "other" end `+store+change+`v:Block()`)
	g := newGate()
	ctx, cancel := context.WithCancel(t.Context())
	evicted := g.start(func() (any, error) { return callWith(ctx, g, new(shop.Cart)) })
	cancel()
	got(call()).is(t, "other")
	g.open()
	wraps(t, (<-evicted).err, context.Canceled)
	got(call()).is(t, "other")
}
