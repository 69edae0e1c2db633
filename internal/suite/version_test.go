package suite

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/luaweave/luaweave/siteregistry"
)

func TestNoScriptChangesWithoutAReload(t *testing.T) {
	with := func(m string, rate int) files { return files{"m.lua": m, "rate.lua": fmt.Sprint("return ", rate)} }
	scripts := edit(t, 1, with(complete(`return (require "rate")`), 1))
	succeeds(t, registry.Check(t.Context()))
	scripts.set(with(`function f(`, 2))
	wraps(t, registry.Reload(t.Context()), siteregistry.ErrSyntax)
	got(call()).is(t, 1.0)
	got(callIn(t.Context(), registry.Fork(nil))).is(t, 1.0)

	scripts.set(files{"added.lua": `return 3`})
	got(run("added", nil)).is(t, 3.0)
}

func TestChangedScriptMustCompileThoughNothingHasUsedIt(t *testing.T) {
	const broken = `return {`
	for _, c := range []struct {
		use, path string
		accepted  bool
	}{
		{``, "x.lua", false},
		{`function g() require "x" end`, "x.lua", false},
		{`if jit_free then require "x" end function g() require "x" end`, "x.lua", false},
		{`if never then require "x" end`, "x.lua", true},
		{`function g() return pcall(require, "x") end`, "x.lua", true},
		{`if never then require "via" end`, "y/init.lua", true},
		{``, "x_test.lua", true},
		{``, ".#x.lua", true},
		{``, "old.lua", true}, // which is as it was
	} {
		scripts := edit(t, 1, files{"m.lua": complete(``), "old.lua": broken})
		got(call()).must(t)
		scripts.set(files{"m.lua": c.use + " " + complete(``), "old.lua": broken, "via.lua": `require "y"`, c.path: broken})
		if err := registry.Reload(t.Context()); c.accepted != (err == nil) {
			t.Errorf("%s, with %s broken: got %v", c.use, c.path, err)
		} else if err != nil {
			fails(t, err, c.path+":1:")
		}
	}
}

func TestBusyForkKeepsNoOtherFromBeingReloaded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := func(n int) string {
			return `lw.keep("s", {}) ` + complete(fmt.Sprint(`if v then v:Block() end return `, n))
		}
		_, reload := journaled(t, source(1), nil)
		busy := registry.Fork(nil)
		idle := []*siteregistry.Registry{busy.Fork(nil), registry.Fork(nil)}
		for _, fork := range idle {
			got(callIn(t.Context(), fork)).is(t, 1.0)
		}
		g := newGate()
		slow := g.start(func() (any, error) { return callIn(t.Context(), busy, g) })
		reloaded := make(chan error)
		go func() { reloaded <- reload(source(2)) }()
		synctest.Wait()
		for _, fork := range idle {
			got(callIn(t.Context(), fork)).is(t, 2.0)
		}
		g.open()
		(<-slow).is(t, 1.0)
		succeeds(t, <-reloaded)
		got(callIn(t.Context(), busy)).is(t, 2.0)
	})
}

func TestForksCallMayReloadItsParentOnAnotherGoroutine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, reload := journaled(t, `lw.keep("s", {}) `+complete(`if v then v() end return 1`), nil)
		fork := registry.Fork(nil)
		other := make(chan error)
		got(callIn(t.Context(), fork, func(ctx context.Context) {
			go func() { other <- reload(`lw.keep("s", {}) ` + complete(`return 2`)) }()
			time.Sleep(time.Second)
			inParallel(1, func(int) { succeeds(t, registry.Reload(ctx)) })
			succeeds(t, registry.Reload(context.Background()))
		})).is(t, 1.0)
		succeeds(t, <-other)
		got(callIn(t.Context(), fork)).is(t, 2.0)
	})
}

//lua:interface
type greeter interface {
	//lua:optional
	Greet() (string, error)
}

//lua:invoke m f
func toGreeter() (greeter, error)

func TestOptionalMethodsFollowAKeptTable(t *testing.T) {
	source := func(greet string) string {
		return `local g = lw.keep("g", {}, function(g) g.greet = ` + greet + ` end) ` + complete(`return g`)
	}
	_, reload := journaled(t, source("nil"), nil)
	g := got(toGreeter()).must(t)
	got(g.Greet()).is(t, "")
	succeeds(t, reload(source(`function() return "hello" end`)))
	got(g.Greet()).is(t, "hello")
	got(got(toGreeter()).must(t).Greet()).is(t, "hello")
	succeeds(t, reload(source("nil")))
	got(g.Greet()).is(t, "")
}
