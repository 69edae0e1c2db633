package suite

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"weak"

	"github.com/luaweave/luaweave/internal/suite/shop"
	"github.com/luaweave/luaweave/siteregistry"
)

//lua:invoke m f
func callIn(ctx context.Context, in *siteregistry.Registry, args ...any) (any, error)

//lua:run {name}
func runIn(in *siteregistry.Registry, name string) (any, error)

// tenants names the registries that a test has made.
var tenants map[*siteregistry.Registry]string

//lua:export
func Tenant(_ context.Context, in *siteregistry.Registry, prefix string) string {
	return prefix + tenants[in]
}

func withGlobals(globals map[string]any) func(*siteregistry.Options) {
	return func(o *siteregistry.Options) { o.Globals = globals }
}

func TestEachForkHasItsOwnState(t *testing.T) {
	scripts := &countingFS{FS: files{"m.lua": module(`calls = (calls or 0) + 1 return tostring(room) .. calls`), "chunk.lua": `return room`}.fs()}
	use(t, siteregistry.Options{Scripts: scripts})
	red, blue := registry.Fork(withGlobals(map[string]any{"room": "red"})), registry.Fork(withGlobals(map[string]any{"room": "blue"}))
	got(callIn(t.Context(), red)).is(t, "red1")
	got(callIn(t.Context(), red)).is(t, "red2")
	got(callIn(t.Context(), blue)).is(t, "blue1")
	got(callIn(t.Context(), red.Fork(nil))).is(t, "red1")
	got(callIn(t.Context(), registry)).is(t, "nil1")
	got(call()).is(t, "nil2")
	got(runIn(blue, "chunk")).is(t, "blue")
	equal(t, scripts.opened.Load(), 2)
}

func TestForkChangesACopyOfTheOptions(t *testing.T) {
	use(t, siteregistry.Options{Scripts: files{"m.lua": module(`return who`)}.fs(), Globals: map[string]any{"who": "parent"}})
	fork := registry.Fork(func(o *siteregistry.Options) { o.Globals["who"] = "fork" })
	got(callIn(t.Context(), fork)).is(t, "fork")
	got(call()).is(t, "parent")
}

func TestForkHasItsOwnLimitsAndScripts(t *testing.T) {
	function(t, `return #("x"):rep(v)`)
	small := registry.Fork(func(o *siteregistry.Options) { o.MaxMemory = 1 << 20 })
	got(callIn(t.Context(), small, 2<<20)).fails(t, "not enough memory")
	got(callIn(t.Context(), registry, 2<<20)).is(t, float64(2<<20))
	other := registry.Fork(func(o *siteregistry.Options) { o.Scripts = files{"m.lua": module(`return Go.shop.Tax(100)`)}.fs() })
	got(callIn(t.Context(), other)).is(t, 20.0)
	got(callIn(t.Context(), registry.Fork(func(o *siteregistry.Options) { o.VMs = -2 }))).fails(t, "an option is negative")
}

func TestRegistryParameterMustBeOfThePackage(t *testing.T) {
	function(t, `return 1`)
	got(callIn(t.Context(), nil)).fails(t, "the registry parameter is nil")
	got(callIn(t.Context(), siteregistry.New(siteregistry.Options{}))).fails(t, "neither the registry of github.com/luaweave/luaweave/internal/suite nor a fork")
	got(callIn(t.Context(), new(siteregistry.Registry))).fails(t, "nor a fork of it")
}

func TestExportGetsTheCallingRegistry(t *testing.T) {
	function(t, `return Go.suite.Tenant("in ")`)
	fork := registry.Fork(nil)
	tenants = map[*siteregistry.Registry]string{registry: "parent", fork: "fork"}
	got(callIn(t.Context(), fork)).is(t, "in fork")
	got(call()).is(t, "in parent")
}

func TestForksCallEachOther(t *testing.T) {
	function(t, `return v and name .. ">" .. v() or name`)
	a, b := registry.Fork(withGlobals(map[string]any{"name": "a"})), registry.Fork(withGlobals(map[string]any{"name": "b"}))
	var through atomic.Int32
	inParallel(8, func(i int) {
		first, second, want := a, b, "a>b>a"
		if i%2 == 1 {
			first, second, want = b, a, "b>a>b"
		}
		for range 50 {
			outcome := got(callIn(t.Context(), first, func() (any, error) {
				return callIn(t.Context(), second, func() (any, error) { return callIn(t.Context(), first) })
			}))
			if !errors.Is(outcome.err, siteregistry.ErrDeadlock) {
				outcome.is(t, want)
				through.Add(1)
			}
		}
	})
	if through.Load() == 0 {
		t.Error("every call was refused")
	}
}

//lua:interface
type stocker interface{ Stock(cart any) error }

func TestExportedTypeGoesByReferenceOnEveryRegistry(t *testing.T) {
	options := siteregistry.Options{Scripts: files{"p.lua": `return { stock = function(_, cart) cart.Owner = "ada" end }`}.fs()}
	use(t, options)
	for _, r := range []*siteregistry.Registry{registry, registry.Fork(nil), siteregistry.New(options)} {
		cart := new(shop.Cart)
		succeeds(t, got(siteregistry.Load[stocker](t.Context(), r, "p")).must(t).Stock(cart))
		equal(t, cart.Owner, "ada")
	}
}

func TestPackageOnAnotherRegistryIsNamed(t *testing.T) {
	function(t, `return Go.shop.Tax(1)`)
	shop.Registry = siteregistry.New(siteregistry.Options{})
	got(call()).fails(t, "exports it to another registry; to share one, give both packages a //lua:registry variable")
}

func TestReloadMovesTheForksThatShareItsScripts(t *testing.T) {
	source := func(n string) files {
		return files{"m.lua": `if picky and ` + n + ` == 2 then error("not for me") end ` + complete(`return `+n)}
	}
	scripts := edit(t, 1, source("1"))
	plain, picky := registry.Fork(nil), registry.Fork(withGlobals(map[string]any{"picky": true}))
	grandchild := plain.Fork(nil)
	apart := registry.Fork(func(o *siteregistry.Options) { o.Scripts = source("7").fs() })
	versions := func() (list []any) {
		for _, r := range []*siteregistry.Registry{registry, plain, grandchild, picky, apart} {
			list = append(list, got(callIn(t.Context(), r)).must(t))
		}
		return list
	}
	equal(t, versions(), []any{1.0, 1.0, 1.0, 1.0, 7.0})

	scripts.set(source("2"))
	err := registry.Reload(t.Context())
	fails(t, err, "1 of its 3 forks failed, and each such fork keeps its version")
	fails(t, err, "not for me")
	equal(t, versions(), []any{2.0, 2.0, 2.0, 1.0, 7.0})

	scripts.set(source("3"))
	succeeds(t, picky.Reload(t.Context()))
	equal(t, versions(), []any{2.0, 2.0, 2.0, 3.0, 7.0})

	scripts.set(files{"m.lua": `return (`})
	wraps(t, registry.Reload(t.Context()), siteregistry.ErrSyntax)
	equal(t, versions(), []any{2.0, 2.0, 2.0, 3.0, 7.0})
}

func TestClosingAParentClosesItsForks(t *testing.T) {
	function(t, `return 1`)
	first, second := registry.Fork(nil), registry.Fork(nil)
	grandchild := second.Fork(nil)
	succeeds(t, first.Close())
	got(callIn(t.Context(), second)).is(t, 1.0)
	succeeds(t, registry.Close())
	for _, r := range []*siteregistry.Registry{first, second, grandchild, registry.Fork(nil)} {
		_, err := callIn(t.Context(), r)
		wraps(t, err, siteregistry.ErrClosed)
	}
}

func TestForkThatNobodyHoldsIsFreed(t *testing.T) {
	function(t, `kept = v`)
	fork := registry.Fork(nil)
	got(callIn(t.Context(), fork, func() { runtime.KeepAlive(fork) })).must(t)
	gone := weak.Make(fork)
	fork = nil
	eventually(t, "the fork is collected", func() bool { return gone.Value() == nil })
	staysFlat(t, 2000, func() {
		fork := registry.Fork(nil)
		got(callIn(t.Context(), fork)).must(t)
		succeeds(t, fork.Close())
	})
}

func TestForkHasNoPatches(t *testing.T) {
	function(t, ``)
	fails(t, registry.Fork(nil).Patch(t.Context(), "m"), "patches belong to the parent")
}
