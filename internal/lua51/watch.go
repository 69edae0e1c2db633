package lua51

import (
	"iter"
	"math/rand/v2"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/luaweave/luaweave/internal/lua51/value"
)

// A Watcher is told how scripts run, on the goroutine that runs them. It hears
// nothing of hidden Lua, nor of the calls that it makes itself.
type Watcher interface {
	// Began comes before a call from Go that is inside no other.
	Began()
	// Called comes before the first line of a Lua function.
	Called()
	// Reached comes before a line. The frame differs between any two functions
	// that are running or suspended. It may make calls.
	Reached(at Place, frame uintptr)
	// Failed comes before an error ends a call from Go or a coroutine. It may make calls.
	Failed()
	// Sampled comes where the time was spent that Sample asked about.
	Sampled(weight time.Duration)
}

// A Place is a line in a Lua function, which spans the lines First to Last.
type Place struct {
	File              string
	Line, First, Last int
}

// The bits of VM.alert.
const (
	scriptHooks = 1 << iota // a script has set one, at some time
	tracing
	waking
	sampleDue
	counting // down to the instruction that takes a sample
)

type watch struct {
	owed      atomic.Int64 // the weight of the next sample
	countdown int

	// While the Watcher is told of an event:
	subject *Thread
	world   *Table
	raised  Value
}

// Trace turns all of the Watcher's events but Sampled on or off, and drops the
// weight that no sample has taken yet. Any goroutine may call it.
func (vm *VM) Trace(on bool) {
	if vm.watch.owed.Store(0); on {
		vm.alert.Or(tracing)
	} else {
		vm.alert.And(^uint32(tracing))
	}
}

// Sample asks for a sample, if a call is running. Any goroutine may call it.
func (vm *VM) Sample(weight time.Duration) {
	if vm.isRunning() {
		vm.watch.owed.Add(int64(weight))
		vm.alert.Or(sampleDue)
	}
}

// Wake asks for the next Began, even without Trace. Any goroutine may call it.
func (vm *VM) Wake() { vm.alert.Or(waking) }

// isRunning may be a moment out of date, which is as good for a sample.
//
//go:norace
func (vm *VM) isRunning() bool { return vm.nesting > 0 }

func (vm *VM) running() *Thread {
	t := vm.Current
	for t.resumed != nil {
		t = t.resumed
	}
	return t
}

// attend brings the running thread up to date with the alert.
//
// A sample that fell due in Lua is noticed only at a call or a loop, which would
// then get the blame for all the code before it. So it is taken a random number of
// instructions later.
func (t *Thread) attend() {
	vm := t.vm
	if vm.alert.Load()&sampleDue != 0 {
		vm.watch.countdown = 1 + rand.IntN(2*tickInterval)
		vm.alert.Or(counting)
		vm.alert.And(^uint32(sampleDue))
	}
	if t.hook == nil || t.hook == watched {
		t.setHook(nil)
	}
}

func (t *Thread) beginAlertly() {
	if t.resumer != nil {
		t.resumer.sampleIfDue()
	} else if t.vm.alert.Load()&(tracing|waking) != 0 {
		t.vm.alert.And(^uint32(waking))
		t.vm.config.Watcher.Began()
	}
	t.setHook(t.vm.mainHook)
	t.attend()
}

func (t *Thread) enterGoAlertly() {
	if t.attend(); t.hook != nil {
		t.hookCall()
	}
}

func (t *Thread) leaveGoAlertly() {
	t.sampleIfDue()
	t.attend()
}

// sampleIfDue follows Go code that may have run for long.
func (t *Thread) sampleIfDue() {
	if t.vm.alert.Load()&sampleDue != 0 {
		t.sample()
	}
}

func (t *Thread) sample() {
	vm := t.vm
	vm.alert.And(^uint32(sampleDue | counting))
	if weight := vm.watch.owed.Swap(0); weight > 0 && vm.watch.subject == nil {
		vm.watch.subject = t
		vm.config.Watcher.Sampled(time.Duration(weight))
		vm.watch.subject = nil
	}
}

func (t *Thread) isTraced() bool {
	return t.vm.alert.Load()&tracing != 0 && t.vm.watch.subject == nil && !t.hooking
}

func (t *Thread) watchInstruction(newLine bool) {
	vm := t.vm
	switch alert := vm.alert.Load(); {
	case alert&counting != 0:
		if vm.watch.countdown--; vm.watch.countdown <= 0 {
			t.sample()
		}
	case alert&tracing == 0 && t.hook == watched:
		t.hook = nil
	}
	if f := t.frame(); newLine && t.isScript(f) && t.isTraced() && !t.endsChunk(f) {
		// A thread is larger than 256 bytes, so deep frames are told apart in the high bits.
		frame := uintptr(unsafe.Pointer(t)) + uintptr(t.depth&0xff) + uintptr(uint64(t.depth>>8)<<56)
		t.tell(value.Nil, func() { vm.config.Watcher.Reached(t.place(f), frame) })
	}
}

// endsChunk reports whether a frame is at the return that follows a chunk's text. That
// has the line of the last statement, which may not have run.
func (t *Thread) endsChunk(f *frame) bool {
	p := t.closure(f).proto
	return p.Line == 0 && t.position(f) == len(p.Code)-2
}

// report tells the Watcher of a failure whose frames are still in place.
func (t *Thread) report(f *failure) {
	if t.isTraced() && !t.vm.bound.stopped() && f.value != notEnoughMemory {
		t.tell(f.value, t.vm.config.Watcher.Failed)
	}
}

func (t *Thread) tell(raised Value, event func()) {
	vm, w := t.vm, &t.vm.watch
	w.subject, w.world, w.raised = t, vm.world, raised
	if vm.bound.grace != nil {
		vm.overdue() // to charge the time so far
	}
	defer func() {
		vm.world = w.world
		w.subject, w.world, w.raised = nil, nil, value.Nil
		vm.bound.excuse()
	}()
	t.pause(event)
}

func (t *Thread) place(f *frame) Place {
	p := t.closure(f).proto
	return Place{p.File, int(f.pc.Line), p.Line, p.LastLine}
}

// levels yields the frames of scripts and of the embedder's functions that an event
// is about, innermost first.
func (vm *VM) levels(yield func(*Thread, *frame) bool) {
	for t := vm.watch.subject; t != nil; t = t.resumer {
		for depth := t.depth; depth > 0; depth-- {
			if f := &t.frames[depth]; (t.isScript(f) || t.function(f).Is(value.Host)) && !yield(t, f) {
				return
			}
		}
	}
}

// Stack yields, during an event, each function that is running, innermost first: a
// script's place, or else a value.Host function.
func (vm *VM) Stack() iter.Seq2[Place, Value] {
	return func(yield func(Place, Value) bool) {
		for t, f := range vm.levels {
			if f.pc != nil && !yield(t.place(f), value.Nil) || f.pc == nil && !yield(Place{}, t.function(f)) {
				return
			}
		}
	}
}

// Depth counts, during an event, all the frames that are under way.
func (vm *VM) Depth() (depth int) {
	for t := vm.watch.subject; t != nil; t = t.resumer {
		depth += t.depth
	}
	return depth
}
