package suite

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/luaweave/luaweave/internal/suite/shop"
	"github.com/luaweave/luaweave/siteregistry"
)

type step func(ctx context.Context, by int) (int, error)

//lua:invoke m f
func toStep(inner func(int) int) (step, error)

//lua:invoke m f
func toRunner() (func(then func()) int, error)

const counter = `local n = 0 return function(by) while by == 0 do end n = n + (v and v(by) or by) return n end`

func TestFunctionsCrossBothWays(t *testing.T) {
	function(t, counter)
	count := got(toStep(func(n int) int { return 10 * n })).must(t)
	got(count(t.Context(), 1)).is(t, 10)
	_, err := count(soon(t), 0)
	wraps(t, err, context.DeadlineExceeded)
	got(count(t.Context(), 2)).is(t, 30)

	function(t, `return nil`)
	got(toStep(nil)).is(t, nil)
	function(t, `return 1`)
	got(toStep(nil)).fails(t, "got number, want function")

	cart := changes(t, &shop.Cart{}, `v.OnAdd = function(item) v.Owner = item.name end`)
	equal(t, cart.Add(shop.Item{Name: "tea"}).Owner, "tea")
}

func TestClosureRunsOnItsVMFromAnyGoroutineAndSurvivesReload(t *testing.T) {
	use(t, siteregistry.Options{VMs: 3, Scripts: files{"m.lua": complete(counter)}.fs()})
	count := got(toStep(nil)).must(t)
	inParallel(8, func(i int) {
		for range 100 {
			count(t.Context(), 1)
		}
		if err := registry.Reload(t.Context()); err != nil {
			t.Error(err)
		}
	})
	liveHeap()
	got(count(t.Context(), 1)).is(t, 801)
	succeeds(t, registry.Close())
	_, err := count(t.Context(), 1)
	wraps(t, err, siteregistry.ErrClosed)
}

func TestOneOfTwoClosuresThatWaitForEachOtherFails(t *testing.T) {
	use(t, siteregistry.Options{Scripts: files{
		"m.lua": complete(`local n = 0 return function(next) n = n + 1 if next then next() end return n end`),
	}.fs()})
	var runners [2]func(func()) int
	for i := range runners {
		runners[i] = got(toRunner()).must(t)
		succeeds(t, registry.Reload(t.Context()))
	}
	for range 100 {
		var bothInside sync.WaitGroup
		bothInside.Add(2)
		inParallel(2, func(i int) {
			runners[i](func() {
				bothInside.Done()
				bothInside.Wait()
				if err := panics(func() { runners[1-i](nil) }); err != nil {
					wraps(t, err, siteregistry.ErrDeadlock)
				}
			})
		})
	}
	equal(t, runners[0](nil)+runners[1](nil), 2*100+100+2)
}

func TestCallsNestAcrossVMs(t *testing.T) {
	publish := func(n int) files {
		return files{"m.lua": complete(fmt.Sprintf(`if v == "version" then return %d end
			return function(f) while not f do end return f() end`, n))}
	}
	scripts := edit(t, 1, publish(1))
	old := got(newCaller()).must(t)
	scripts.set(publish(2))
	succeeds(t, registry.Reload(t.Context()))
	current := got(newCaller()).must(t)

	var versions []any
	note := func() { versions = append(versions, got(call("version")).must(t)) }
	within := func(vm caller, f func()) { succeeds(t, vm(t.Context(), f)) }
	within(old, func() {
		within(current, func() {
			within(old, note)
			note()
		})
		note()
	})
	equal(t, versions, []any{1.0, 2.0, 1.0})

	// The inner call loops, and only the context of the call around it can end that.
	var inner error
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_ = current(ctx, func() {
		cancel()
		inner = old(context.Background(), nil)
	})
	wraps(t, inner, context.Canceled)
}

type caller func(context.Context, func()) error

//lua:invoke m f
func newCaller() (caller, error)

func TestShortLivedClosuresLeaveMemoryFlat(t *testing.T) {
	function(t, counter)
	staysFlat(t, 200_000, func() {
		captured := make([]byte, 64)
		if _, err := toStep(func(int) int { return len(captured) }); err != nil {
			t.Fatal(err)
		}
	})
}
