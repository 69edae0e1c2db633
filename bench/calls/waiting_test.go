package calls

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/luaweave/luaweave/siteregistry"
)

//lua:invoke quests quest
func quest(wait func() bool) error

//lua:invoke quests report
func report(stall time.Duration) error

// Wait parks the call while wait runs.
//
//lua:export -async
func Wait(wait func() bool) bool { return wait() }

//lua:export
func Query(stall time.Duration) { time.Sleep(stall) }

// BenchmarkAddWithTimeout has no Options.Timeout in the baseline.
func BenchmarkAddWithTimeout(b *testing.B) {
	use(b, defaults)
	measure(b, "base", 3003, wovenAdd)
	use(b, siteregistry.Options{Timeout: time.Second})
	measure(b, "luaweave", 3003, wovenAdd)
}

// BenchmarkWaking lets 1,000 parked calls go at once in the baseline, and then 50,000. The time is for each.
func BenchmarkWaking(b *testing.B) {
	for i, impl := range []string{"base", "luaweave"} {
		b.Run("impl="+impl, func(b *testing.B) {
			use(b, defaults)
			n, took := []int{1000, 50_000}[i], time.Duration(0)
			for b.Loop() {
				var parked, calls sync.WaitGroup
				gate := make(chan struct{})
				parked.Add(n)
				for range n {
					calls.Go(func() { must(b, quest(func() bool { parked.Done(); <-gate; return false })) })
				}
				parked.Wait()
				began := time.Now()
				close(gate)
				calls.Wait()
				took += time.Since(began)
			}
			b.ReportMetric(float64(took)/float64(n*b.N), "ns/op")
		})
	}
}

// BenchmarkStall has 20,000 quests that each wake once a second, and one call that keeps the
// VM for 500 ms, or in the baseline for no time. The time is that between two wakings, over the
// second second after that call.
func BenchmarkStall(b *testing.B) {
	const quests, period = 20_000, time.Second
	use(b, defaults)
	var woken atomic.Int64
	var over atomic.Bool
	var calls sync.WaitGroup
	for i := range time.Duration(quests) {
		calls.Go(func() {
			time.Sleep(period * i / quests)
			must(b, quest(func() bool { woken.Add(1); time.Sleep(period); return !over.Load() }))
		})
	}
	defer calls.Wait()
	defer over.Store(true)
	time.Sleep(period)
	for i, impl := range []string{"base", "luaweave"} {
		b.Run("impl="+impl, func(b *testing.B) {
			var wakings int64
			for b.Loop() {
				must(b, report(time.Duration(i)*500*time.Millisecond))
				time.Sleep(time.Second)
				before := woken.Load()
				time.Sleep(time.Second)
				wakings += woken.Load() - before
			}
			b.ReportMetric(float64(time.Second)*float64(b.N)/float64(wakings), "ns/op")
		})
	}
}

func must(b *testing.B, err error) {
	if err != nil {
		b.Error(err)
	}
}
