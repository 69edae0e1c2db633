//go:build woven

package hotfix

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/luaweave/luaweave/siteregistry"
)

// patch applies a patch that has the entries, to a new registry.
func patch(t *testing.T, entries string) {
	t.Helper()
	use(t)("fix", "return { "+entries+" }")
	equal(t, registry.Patch(t.Context(), "fix"), nil)
}

// reported returns the next error that OnError has got, or nil.
func reported() error {
	if len(reports) == 0 {
		return nil
	}
	return <-reports
}

func panics(f func()) (err error) {
	defer func() { err, _ = recover().(error) }()
	f()
	return nil
}

func TestPatchAndUnpatch(t *testing.T) {
	save := use(t)
	for n := 1; n <= 2; n++ { // the second reads the file afresh, and replaces the first
		save("fix", fmt.Sprintf(`return { ["hotfix.Tax"] = function(orig, cents) return orig(cents) + %d end }`, n))
		equal(t, registry.Patch(t.Context(), "fix"), nil)
		equal(t, Tax(100), 20+n)
	}
	equal(t, registry.Reload(t.Context()), nil)
	save("fix", `broken (`)
	fails(t, registry.Patch(t.Context(), "fix"), "fix.lua:1:")
	equal(t, Tax(100), 22)
	equal(t, fmt.Sprint(registry.Patches()), "[fix]")
	fails(t, registry.Unpatch("fixx"), `did you mean "fix"?`)
	equal(t, registry.Unpatch("fix"), nil)
	equal(t, Tax(100), 20)
	equal(t, len(registry.Patches()), 0)
}

func TestPatchAppliesAllOrNothing(t *testing.T) {
	save := use(t)
	save("other", `return { ["hotfix.Fee"] = function() return 2 end }`)
	equal(t, registry.Patch(t.Context(), "other"), nil)
	for entry, want := range map[string]string{
		`["hotfix.Cart.Totl"] = print`: `"hotfix.Cart.Totl" is not a //lua:hotfix function of this registry; did you mean "hotfix.Cart.Total"?`,
		`["hotfix.Cart.Wait"] = print`: `"hotfix.Cart.Wait" is not a //lua:hotfix function`,
		`["hotfix.Depth"] = 3`:         `"hotfix.Depth" is a number, not a function`,
		`["hotfix.Fee"] = print`:       `hotfix.Fee is patched by other`,
	} {
		save("fix", `return { ["hotfix.Tax"] = function() return 0 end, `+entry+` }`)
		fails(t, registry.Patch(t.Context(), "fix"), want)
		equal(t, Tax(100)+Fee(0), 22)
	}
	save("fix", `function Tax() end`)
	fails(t, registry.Patch(t.Context(), "fix"), "must return a table of functions")
	equal(t, errors.Is(registry.Patch(t.Context(), "absent"), siteregistry.ErrNotFound), true)
	equal(t, registry.Close(), nil)
	equal(t, Fee(0), 1)
}

func TestPatchSeesUnexportedFields(t *testing.T) {
	patch(t, `
		["hotfix.Cart.Total"] = function(orig, cart)
			cart.prices[#cart.prices + 1], cart.owed.serial = 10, 7
			return orig(cart)
		end,
		["hotfix.Cart.Renamed"] = function(orig, cart, suffix) cart.Owner = "copy" return orig(cart, suffix) end,
		["hotfix.Serial"] = function(orig, receipt, note) return orig(receipt, note) + receipt.serial end,
		["hotfix.Till.Peek"] = function(_, till) return till.secret end`)
	cart := &Cart{Owner: "a", prices: []int{1}, owed: &Receipt{}}
	equal(t, cart.Total(), 11)
	equal(t, fmt.Sprint(cart.prices, cart.owed.serial), "[1 10] 7")
	equal(t, cart.Renamed(t.Context(), "!")+cart.Owner, "copy!a")
	equal(t, Serial(Receipt{serial: 4}, ""), 8)
	equal(t, (&Till{secret: 7}).Peek(), 7)
	_, err := peek(&Till{secret: 7})
	fails(t, err, `has no field or method "secret"`)
}

func TestSliceAndMapReceiversShareTheirItems(t *testing.T) {
	patch(t, `
		["hotfix.Set.Add"] = function(orig, set, name) set[name .. "2"] = true orig(set, name) set.seen = set[name] end,
		["hotfix.Ranks.Raise"] = function(orig, ranks) ranks[2] = 7 return orig(ranks) + ranks[1] end,
		["hotfix.Ranks.Join"] = function(orig, ranks, rank) ranks[#ranks + 1] = 0 orig(ranks, rank) end`)
	set, ranks := Set{}, Ranks{1, 2}
	set.Add("a")
	equal(t, ranks.Raise(), 4)
	ranks.Join(5)
	equal(t, fmt.Sprint(set, ranks), "map[a:true a2:true seen:true] [2 7 0 5]")
}

func TestPatchFailures(t *testing.T) {
	patch(t, `
		["hotfix.Tax"] = function(orig, cents) if cents < 0 then orig("x") end return orig(cents) + 1 end,
		["hotfix.Read"] = function(orig, ...) assert(... ~= 0, "empty") return orig(...) end,
		["hotfix.Cart.Total"] = function(_, cart) return cart:Total() end`)
	equal(t, Tax(-10), -2)
	fails(t, reported(), "fix.hotfix.Tax: fix.lua:2: hotfix.Tax: argument 1: got string, want int")
	equal(t, Tax(100), 21)
	_, err := Read(0)
	fails(t, err, "empty")
	_, err = Read()
	equal(t, err, io.EOF)
	equal(t, (&Cart{prices: []int{4}}).Total(), 4)
	fails(t, reported(), "nested more than 500 deep")
}

func TestFailedPatchGivesTheGoBodysResult(t *testing.T) {
	for body, want := range map[string]string{
		`return tape.raeds`:               `did you mean "reads"?`,
		`orig(tape, by) error("after")`:   "after",
		`return orig(tape, by) .. "!"`:    "result 1: got string, want int",
		`pcall(orig, tape, by) return {}`: "result 1: got table, want int",
	} {
		patch(t, `["hotfix.Tape.Advance"] = function(orig, tape, by) `+body+` end`)
		tape := &Tape{}
		equal(t, tape.Advance(3), 4)
		equal(t, tape.reads, 3) // the body ran once
		fails(t, reported(), want)
	}
}

func TestPanicOfTheGoBodyStaysOne(t *testing.T) {
	patch(t, `["hotfix.Tape.Advance"] = function(orig, ...) return orig(...) end`)
	tape := &Tape{}
	_, isRuntime := errors.AsType[runtime.Error](panics(func() { tape.Advance(0) }))
	equal(t, isRuntime, true)
	equal(t, tape.Advance(4), 3)
}

func TestPatchCallsUnexportedFunctions(t *testing.T) {
	save := use(t)
	save("fix", `return { ["hotfix.Tax"] = function(orig, cents) return Go.hotfix.rounded(orig(cents)) end }`)
	equal(t, registry.Patch(t.Context(), "fix"), nil)
	equal(t, Tax(130), 30)
	_, err := registry.Eval(t.Context(), `return Go.hotfix.rounded`)
	fails(t, err, `has no export "rounded"`)
}

func TestRecursiveBodyStillSeesThePatch(t *testing.T) {
	patch(t, `["hotfix.Depth"] = function(orig, n) return orig(n) + 1 end`)
	equal(t, Depth(400), 801)
}

func TestTopLevelOfAPatchGetsTheGoBodies(t *testing.T) {
	use(t)("fix", `local base = Go.hotfix.Fee(0) return {
		["hotfix.Fee"] = function() return base + 1 end,
		["hotfix.Await"] = function(orig, f) return orig(f) end,
	}`)
	for range 2 {
		equal(t, registry.Patch(t.Context(), "fix"), nil)
		equal(t, Fee(0), 2)
		equal(t, Await(t.Context(), func() { // it has the first VM, so Fee needs another
			Spawn(func() { equal(t, Fee(0), 2) })
		}), nil)
	}
}

func TestPatchedFunctionStaysConcurrent(t *testing.T) {
	patch(t, `["hotfix.Await"] = function(orig, f) orig(f) return "patched" end`)
	var together, callers sync.WaitGroup
	together.Add(20)
	for range 20 {
		callers.Go(func() {
			fails(t, Await(context.Background(), func() {
				together.Done()
				together.Wait()
				// The others are inside orig, and this call must still be patched.
				fails(t, Await(context.Background(), func() {}), "patched")
			}), "patched")
		})
	}
	callers.Wait()
}

func TestPatchAndUnpatchUnderLoad(t *testing.T) {
	use(t)("fix", `return { ["hotfix.Tax"] = function(orig, cents) return orig(cents) + 1 end }`)
	var stop atomic.Bool
	var patched atomic.Int64
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for !stop.Load() {
				if tax := Tax(100); tax == 21 {
					patched.Add(1)
				} else {
					equal(t, tax, 20)
				}
				runtime.Gosched()
			}
		})
	}
	for range 100 {
		equal(t, registry.Patch(t.Context(), "fix"), nil)
		for before := patched.Load(); patched.Load() == before; {
			runtime.Gosched()
		}
		equal(t, registry.Unpatch("fix"), nil)
		equal(t, Tax(100), 20)
	}
	stop.Store(true)
	callers.Wait()
}

func TestPatchNeverWaitsForAVM(t *testing.T) {
	patch(t, `["hotfix.Await"] = function(orig, f) return orig(f) end`)
	var inside, calls sync.WaitGroup
	inside.Add(100)
	for range 100 {
		calls.Go(func() { equal(t, Await(t.Context(), func() { inside.Done(); inside.Wait() }), nil) })
	}
	calls.Wait()
	equal(t, registry.Shutdown(t.Context()), nil)
}
