//go:build cgo && (luaweave_lua54 || luaweave_luajit)

package native

import (
	"context"
	_ "embed"
	"flag"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

//go:embed testdata/turmoil.lua
var turmoil string

var turmoilVMs = flag.Int("turmoil", 150, "how many VMs TestFailuresMayStrikeAnywhere tries")

func TestCompiledCodeRunsAfterAnotherThreadFails(t *testing.T) {
	l := newLua(t, contract.Config{JIT: true})
	failing := goFunc(func(list) (list, *contract.Raise) {
		l.do(`return 1`)
		return nil, &contract.Raise{Message: "no"}
	})
	equal(t, l.do(`local failing, sum = ..., 0
		local function add() for i = 1, 100 do sum = sum + #{i} end end
		for _ = 1, 100 do
			pcall(failing) add()
			pcall(coroutine.wrap(error)) add()
		end
		return sum`, failing), list{20000})
}

// The first builtin leaves the top of the stack low, where frames then come.
func TestMemoryMayRunOutInABuiltin(t *testing.T) {
	l := newLua(t, contract.Config{MaxMemory: 1 << 20})
	l.do(`large = ("x"):rep(200000) kept = {large .. 1, large .. 2}`)
	for locals := range 12 {
		equal(t, l.do(`local function fill() local a, b, c = large:upper(), large:sub(2), large:sub(3) return a, b, c end
			local function inner() return (fill()) end
			local function outer() `+strings.Repeat("local _ = 1 ", locals)+`return (pcall(inner)) end
			os.clock(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12)
			return (outer())`), list{false})
	}
}

func TestFailuresMayStrikeAnywhere(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range *turmoilVMs {
		l := unowned(t, contract.Config{MaxMemory: 60_000 + random.Int64N(500_000), JIT: i%2 == 0, Trusted: i%3 == 0})
		chunk, check := l.compile("turmoil.lua", turmoil), l.function(`return function(n) return n + 1 end`)
		nested := goFunc(func(args list) (list, *contract.Raise) {
			if random.IntN(4) == 0 && l.CanSuspend() {
				defer l.Resume(l.Suspend())
			}
			if _, failed := l.call(args[0].(*Ref), &shallow); failed != nil {
				return nil, &contract.Raise{Message: "nested"}
			}
			return list{&thing{}, args[1]}, nil
		})
		for range 5 {
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(random.Int64N(int64(8*time.Millisecond))))
			l.ctx = ctx
			l.call(l.run, &shallow, chunk, primitives{}, nested, random.IntN(1e9))
			cancel()
			wantAtRest(t, l)
			if l.c.used > l.c.limit+4<<20 { // LuaJIT's compiler and stacks may pass it a little
				t.Fatalf("the heap has %d bytes, with a limit of %d", l.c.used, l.c.limit)
			}
		}
		// The functions that Go dropped may still fill the heap.
		l.ctx, l.c.limit = nil, l.c.limit*2
		equal(t, l.must(l.call(check, &shallow, 1)), list{2})
		l.Close()
	}
}

// Calls take turns on each VM, move between OS threads, and are alerted anywhere.
func TestSuspendedCallsInTurmoil(t *testing.T) {
	var calls sync.WaitGroup
	for i := range *turmoilVMs / 50 {
		l := newLua(t, contract.Config{JIT: i%2 == 0, Trusted: i%3 == 0})
		chunk := l.compile("turmoil.lua", turmoil)
		var turn sync.Mutex
		pause := goFunc(func(args list) (list, *contract.Raise) {
			frames := l.Suspend()
			turn.Unlock()
			runtime.Gosched()
			turn.Lock()
			l.Resume(frames)
			return args[1:], nil
		})
		for seed := range 20 {
			calls.Go(func() {
				turn.Lock()
				defer turn.Unlock()
				l.ctx = t.Context()
				if _, failed := l.call(l.run, &shallow, chunk, primitives{}, pause, 20*i+seed); failed != nil {
					t.Errorf("seed %d: %+v", 20*i+seed, failed)
				}
			})
		}
		defer wantAtRest(t, l)
	}
	calls.Wait()
}
