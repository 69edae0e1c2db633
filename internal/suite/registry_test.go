package suite

import (
	"bytes"
	"context"
	"io/fs"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/luaweave/luaweave/siteregistry"
)

// inParallel runs work on n goroutines, and waits for them.
func inParallel(n int, work func(i int)) {
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() { work(i) })
	}
	wg.Wait()
}

func TestStatefulScriptLosesNoUpdate(t *testing.T) {
	function(t, `count = (count or 0) + v return count`)
	inParallel(16, func(int) {
		for range 500 {
			add(1, 0)
		}
		runtime.GC()
	})
	equal(t, add(0, 0), 8000)
}

// A countingFS counts the scripts that are opened.
type countingFS struct {
	fs.FS
	opened atomic.Int32
}

func (c *countingFS) Open(name string) (fs.File, error) {
	if strings.HasSuffix(name, ".lua") {
		c.opened.Add(1)
	}
	return c.FS.Open(name)
}

func TestVMsRunInParallelOnOneReadingOfTheScript(t *testing.T) {
	scripts := &countingFS{FS: files{"m.lua": module(`calls = (calls or 0) + 1 v() return calls`)}.fs()}
	use(t, siteregistry.Options{Scripts: scripts, VMs: 4})
	var together sync.WaitGroup
	together.Add(4)
	inParallel(4, func(int) {
		got(call(func() { together.Done(); together.Wait() })).is(t, 1.0)
	})
	equal(t, scripts.opened.Load(), 1)
}

func TestPrintGoesToStdout(t *testing.T) {
	var out bytes.Buffer
	use(t, siteregistry.Options{Scripts: files{"m.lua": module(`print("a", 1, nil)`)}.fs(), Stdout: &out, VMs: 4})
	inParallel(8, func(int) { call() })
	equal(t, out.String(), strings.Repeat("a\t1\tnil\n", 8))
}

func TestCheckReportsEverySiteThatFails(t *testing.T) {
	script(t, `function f() end return { f = f }`)
	err := registry.Check(t.Context())
	wraps(t, err, siteregistry.ErrNotFound)
	fails(t, err, `m.lua has no function "a.b.f"`)
	fails(t, err, `m.lua has no function "a.f"`)
	equal(t, strings.Count(err.Error(), "\n"), 1)
}

// complete returns a script that has a function for every site in the package.
func complete(body string) string {
	return `function f(...) local v = ... ` + body + "\nend return { f = f, a = { f = f, b = { f = f } } }"
}

func TestCheckResolvesOnEveryVM(t *testing.T) {
	var out bytes.Buffer
	use(t, siteregistry.Options{Scripts: files{"m.lua": `if ... then print "loaded" end ` + complete(``)}.fs(), Stdout: &out, VMs: 3})
	succeeds(t, registry.Check(t.Context()))
	equal(t, out.String(), "loaded\nloaded\nloaded\n")
}

func TestClose(t *testing.T) {
	function(t, `v() return "finished"`)
	got(call(func() { succeeds(t, registry.Close()) })).is(t, "finished")
	_, err := call()
	wraps(t, err, siteregistry.ErrClosed)
	wraps(t, registry.Check(t.Context()), siteregistry.ErrClosed)
	wraps(t, registry.Reload(t.Context()), siteregistry.ErrClosed)
	succeeds(t, registry.Close())
}

func TestUnusableRegistries(t *testing.T) {
	registry = nil
	got(call()).fails(t, "the //lua:registry variable github.com/luaweave/luaweave/internal/suite.registry is nil")
	registry = new(siteregistry.Registry)
	got(call()).fails(t, "not made by siteregistry.New")
	use(t, siteregistry.Options{VMs: -1})
	got(call()).fails(t, "an option is negative: VMs -1")
}

// It passes by returning at all.
func TestBusyCallersStarveNoOther(t *testing.T) {
	for _, vms := range []int{1, 3} {
		use(t, siteregistry.Options{VMs: vms, Scripts: files{"m.lua": complete(`for _ = 1, 200 do end return v`)}.fs()})
		var patient atomic.Int32
		inParallel(12, func(i int) {
			if i < 4 {
				defer patient.Add(1)
				for n := range 20 {
					got(call(n)).is(t, float64(n))
				}
				succeeds(t, registry.Check(t.Context())) // it waits for each VM in particular
				return
			}
			for patient.Load() < 4 {
				ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i)*20*time.Microsecond)
				if _, err := callWith(ctx); err != nil { // it may have given up after it was woken
					wraps(t, err, context.DeadlineExceeded)
				}
				cancel()
			}
		})
	}
}
