package calls

import (
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"

	"github.com/luaweave/luaweave/siteregistry"
	lua "github.com/yuin/gopher-lua"
)

// BenchmarkAddOnAFork runs on the parent in the baseline, by a site with no registry parameter.
func BenchmarkAddOnAFork(b *testing.B) {
	use(b, defaults)
	fork := registry.Fork(nil)
	measure(b, "base", 3003, wovenAdd)
	measure(b, "luaweave", 3003, func() (int, error) { return addOn(fork, left, right) })
}

// BenchmarkNewFork makes a fork, calls it and closes it. The baseline only makes a
// gopher-lua state and closes it.
func BenchmarkNewFork(b *testing.B) {
	compare(b, defaults, 3003, func() (int, error) {
		lua.NewState().Close()
		return 3003, nil
	}, func() (int, error) {
		fork := registry.Fork(nil)
		defer fork.Close()
		return addOn(fork, left, right)
	})
}

func usedForks(b *testing.B, parent *siteregistry.Registry, n int) []*siteregistry.Registry {
	forks := make([]*siteregistry.Registry, n)
	for i := range forks {
		forks[i] = parent.Fork(nil)
		if _, err := addOn(forks[i], left, right); err != nil {
			b.Fatal(err)
		}
	}
	return forks
}

// resident returns the bytes that the process has in memory, which only Linux tells.
func resident(b *testing.B) int {
	debug.FreeOSMemory()
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		b.Fatal(err)
	}
	pages, _ := strconv.Atoi(strings.Fields(string(statm))[1])
	return pages * os.Getpagesize()
}

// BenchmarkIdleFork reports what a fork that has made a call keeps, in Go and in C.
// Its forks are held to the end, so that none has the memory that another freed.
func BenchmarkIdleFork(b *testing.B) {
	const forks = 5000
	use(b, defaults)
	b.Run("impl=luaweave", func(b *testing.B) {
		usedForks(b, registry, forks/5)
		before := resident(b)
		held := usedForks(b, registry, forks)
		for b.Loop() {
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(resident(b)-before)/forks, "B/fork")
		runtime.KeepAlive(held)
	})
}

// BenchmarkTenfoldForks reloads and closes 1,000 forks in the baseline, and then ten
// times as many.
func BenchmarkTenfoldForks(b *testing.B) {
	for i, impl := range []string{"base", "luaweave"} {
		n := []int{1000, 10_000}[i]
		b.Run("impl="+impl, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				use(b, defaults)
				held := usedForks(b, registry, n)
				b.StartTimer()
				if err := registry.Reload(b.Context()); err != nil {
					b.Fatal(err)
				}
				registry.Close()
				runtime.KeepAlive(held)
			}
		})
	}
}
