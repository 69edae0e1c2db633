// Package inspect follows the scripts of every VM in the process, for coverage,
// profiles and the debugger. It turns each engine's events into the same ones: a
// statement begins, or time was spent in a stack.
package inspect

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/luaweave/luaweave/internal/outline"
	"github.com/luaweave/luaweave/internal/runtime/call"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// A Watcher has functions that are called on the goroutine of a VM's call, which waits
// meanwhile. Any may be nil. With only Sampled, scripts run at full speed.
type Watcher struct {
	// Began comes before a call from Go that is inside no other on its VM.
	Began func(*VM)
	// Called comes before the first statement of a function.
	Called func(*Script, *outline.Function)
	// Reached comes before a statement.
	Reached func(*VM, Frame)
	// Failed comes before an error ends a call from Go, a coroutine or the loading of
	// a module, and only once as the error goes on through those.
	Failed func(*VM)
	// Sampled answers [Sample].
	Sampled func(*VM, time.Duration)
	// Hold replaces the context of each call that has one. Only one watcher may set it.
	Hold func(context.Context) context.Context
}

var (
	changing sync.Mutex
	watchers atomic.Pointer[[]*Watcher]
)

func current() []*Watcher {
	if list := watchers.Load(); list != nil {
		return *list
	}
	return nil
}

// Watch adds a watcher, until stop is called. An event that is under way may still
// reach it after that.
func Watch(w *Watcher) (stop func()) {
	change(func(list []*Watcher) []*Watcher { return append(list, w) })
	return func() {
		change(func(list []*Watcher) []*Watcher {
			return slices.DeleteFunc(list, func(other *Watcher) bool { return other == w })
		})
	}
}

func change(edit func([]*Watcher) []*Watcher) {
	changing.Lock()
	defer changing.Unlock()
	list := edit(slices.Clone(current()))
	watchers.Store(&list)
	wanted := call.Inspection{New: newVM}
	for _, w := range list {
		wanted.Trace = wanted.Trace || w.Began != nil || w.Called != nil || w.Reached != nil || w.Failed != nil
		wanted.Samples = wanted.Samples || w.Sampled != nil
		if w.Hold != nil {
			wanted.Hold = w.Hold
		}
	}
	call.Inspect(wanted)
}

// Sample has each VM that is running a call report where it is, with that weight.
func Sample(weight time.Duration) { call.Sample(weight) }

// A VM is good only during the call of a Watcher's function.
type VM struct {
	*call.Probe
	version uint64
	scripts map[string]*Script // by the engine's name for them; nil for one that is not known
	levels  []contract.Level

	watchers *[]*Watcher     // under which the following were noted
	last     map[uintptr]int // by frame, the line of its last statement
	called   bool            // the next line is a function's first
	failing  bool            // no line has run since an error
}

// These bound what a VM remembers of scripts and frames that may be long gone.
const (
	maxScripts = 1 << 10
	maxFrames  = 1 << 16
)

func newVM(p *call.Probe) call.Inspector {
	return &VM{Probe: p, scripts: map[string]*Script{}, last: map[uintptr]int{}}
}

// Inspect implements [call.Inspector].
func (vm *VM) Inspect(event *contract.Event) {
	list := watchers.Load()
	if list != vm.watchers || len(vm.last) > maxFrames {
		vm.watchers = list
		clear(vm.last)
	}
	switch event.Kind {
	case contract.Called:
		vm.called = true
	case contract.Reached:
		vm.reach(*list, event)
	case contract.Began:
		vm.called, vm.failing = false, false
		vm.forgetCompiled()
		for _, w := range *list {
			if w.Began != nil {
				w.Began(vm)
			}
		}
	case contract.Failed:
		for _, w := range *list {
			if w.Failed != nil && !vm.failing {
				w.Failed(vm)
			}
		}
		vm.failing = true
	case contract.Sampled:
		vm.forgetCompiled()
		for _, w := range *list {
			if w.Sampled != nil {
				w.Sampled(vm, event.Weight)
			}
		}
	}
}

func (vm *VM) reach(list []*Watcher, event *contract.Event) {
	called, at := vm.called, vm.frameAt(event.Place)
	if vm.called, vm.failing = false, false; at.Script == nil {
		return
	}
	statement := at.Function.Statement(event.Line)
	begins := called || statement.Line != vm.last[event.Frame] || statement.Repeats && !event.Resumed
	vm.last[event.Frame] = statement.Line
	for _, w := range list {
		if called && w.Called != nil {
			w.Called(at.Script, at.Function)
		}
		if begins && statement.Line != 0 && w.Reached != nil {
			w.Reached(vm, at)
		}
	}
}
