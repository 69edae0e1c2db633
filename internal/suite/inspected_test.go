package suite

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"
	"weak"

	"github.com/luaweave/luaweave/internal/runtime/inspect"
	"github.com/luaweave/luaweave/siteregistry"
)

// sampling takes samples without a pause until the test ends, and reports whether any
// has been in a function.
func sampling(t *testing.T) (seen func(name string) bool) {
	var names sync.Map
	stop := inspect.Watch(&inspect.Watcher{Sampled: func(vm *inspect.VM, _ time.Duration) {
		for _, f := range vm.Stack(10) {
			names.Store(f.Name(), true)
		}
	}})
	var sampler sync.WaitGroup
	sampler.Go(func() {
		for ; t.Context().Err() == nil; runtime.Gosched() {
			inspect.Sample(1)
		}
	})
	t.Cleanup(func() { sampler.Wait(); stop() })
	return func(name string) bool { _, ok := names.Load(name); return ok }
}

func TestSamplingKeepsNoForkAlive(t *testing.T) {
	function(t, `return 1`)
	sampling(t)
	fork := registry.Fork(nil)
	got(callIn(t.Context(), fork)).is(t, 1.0)
	dropped := weak.Make(fork)
	eventually(t, "the fork is freed", func() bool { return dropped.Value() == nil })
}

func TestACallIsSampledAgainAfterItHasParked(t *testing.T) {
	script(t, "local function busy() while true do end end\nreturn { f = function(gate) gate:Pass('on') busy() end }")
	seen, gate := sampling(t), newGate()
	ctx, cancel := context.WithCancel(t.Context())
	var caller sync.WaitGroup
	caller.Go(func() { _, _ = callWith(ctx, gate) })
	<-gate.arrived
	eventually(t, "the VM is free", func() bool { return registry.Stats().Busy == 0 })
	inspect.Sample(1)
	close(gate.opened)
	eventually(t, "the loop is sampled", func() bool { return seen("m.busy") })
	cancel()
	caller.Wait()
}

func TestWatchingSeesTheTextThatRunsAndReadsNoScriptAgain(t *testing.T) {
	scripts := &countingFS{FS: files{"m.lua": "return 0"}.fs()}
	use(t, siteregistry.Options{Scripts: scripts})
	var texts []string
	defer inspect.Watch(&inspect.Watcher{Reached: func(_ *inspect.VM, at inspect.Frame) { texts = append(texts, string(at.Script.Source)) }})()
	first, second := got(registry.Compile("rule.lua", "return 1")).must(t), got(registry.Compile("rule.lua", "\nreturn 2")).must(t)
	for _, s := range []*siteregistry.Script{first, second, first} {
		got(runScript(t.Context(), registry, s, nil)).must(t)
	}
	got(run("m", nil)).is(t, 0.0)
	if want := []string{"return 1", "\nreturn 2", "return 1", "return 0"}; !slices.Equal(texts, want) || scripts.opened.Load() != 1 {
		t.Errorf("got %q after %d reads, want %q after 1", texts, scripts.opened.Load(), want)
	}
}
