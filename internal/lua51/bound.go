package lua51

import (
	"context"
	"runtime"
	"time"

	"github.com/luaweave/luaweave/internal/lua51/value"
)

// Every loop passes a backward jump or a call, which take from the VM's budget.
// When that runs out there is a tick, which looks at the context. So a context
// needs no watcher, and costs a running script no more than having none.
const (
	tickInterval = 512

	// A pass of a loop counts as its length, up to a bound, since most of a long one
	// may be branches that are not taken.
	maxLoopCost = 16
	callCost    = 8
)

// A Grace is how long a script may run on once its context is done.
type Grace struct {
	Instructions int
	Time         time.Duration
}

// A bound is the context of a call.
type bound struct {
	ctx   context.Context
	grace *grace // once the context is known to be done
}

// A grace is what is left of a Grace.
type grace struct {
	Grace
	since   time.Time // when Time was last brought up to date
	stopped bool
}

// lasting returns the context, which may be nil, for code that may keep it. The embedder's
// may be one that it uses again, if that has a method for this.
func (b *bound) lasting() context.Context {
	if brief, ok := b.ctx.(interface{ Lasting() context.Context }); ok {
		return brief.Lasting()
	}
	return b.ctx
}

func (b *bound) stopped() bool { return b.grace != nil && b.grace.stopped }

// excuse leaves the time since the last look out of the grace.
func (b *bound) excuse() {
	if b.grace != nil {
		b.grace.since = time.Now()
	}
}

// Stop interrupts the running call. Whatever catches errors calls checkStopped, so
// that scripts cannot swallow this one.
func (vm *VM) Stop() {
	if vm.bound.grace == nil {
		vm.bound.grace = new(grace)
	}
	vm.bound.grace.stopped = true
	raise(value.String("interrupted"))
}

func (vm *VM) checkStopped() {
	if vm.bound.stopped() {
		vm.Stop()
	}
}

// Overdue reports whether the context is done and the time of grace is over.
func (vm *VM) Overdue() bool {
	if runtime.GOARCH == "wasm" && vm.bound.ctx != nil {
		runtime.Gosched() // nothing is preempted there, so no timer could end the context
	}
	return vm.overdue()
}

func (vm *VM) overdue() bool {
	b := &vm.bound
	if b.grace == nil {
		if b.ctx == nil || b.ctx.Err() == nil {
			return false
		}
		b.grace = &grace{Grace: vm.config.Grace, since: time.Now()}
	}
	g, now := b.grace, time.Now()
	g.Time, g.since = g.Time-now.Sub(g.since), now
	return g.stopped || g.Time <= 0
}

// look interrupts the call if it is Overdue. It runs no Lua.
func (vm *VM) look() {
	if vm.Overdue() {
		vm.Stop()
	}
}

// tick does what a running script must now and then stop for.
func (vm *VM) tick() {
	vm.budget = tickInterval
	if vm.ticks++; vm.ticks%32 == 0 {
		vm.look()
		vm.publish()
	} else if vm.overdue() {
		vm.Stop()
	}
	if g := vm.bound.grace; g != nil {
		if g.Instructions -= tickInterval; g.Instructions < 0 {
			vm.Stop()
		}
	}
	if vm.alert.Load() != 0 && vm.Current != nil {
		vm.running().attend()
	}
	vm.heap.Reserve(0)
	if len(vm.proxies.doomed) > 0 {
		vm.finalize()
	}
}

// step counts one pass of a builtin's loop. It may run finalizers.
func (vm *VM) step() {
	if vm.budget -= 2; vm.budget < 0 {
		vm.tick()
	}
}

// work counts an operation on so many bytes. A long one uses up the time of a
// grace, and not its instructions.
func (vm *VM) work(bytes int) {
	if bytes > 4096 {
		vm.workLong()
	}
}

func (vm *VM) workLong() {
	if vm.look(); vm.alert.Load() != 0 && vm.Current != nil {
		vm.running().sampleIfDue()
	}
}

// weigh counts the hashing or comparing of v.
func (vm *VM) weigh(v Value) {
	if v.IsLongString() {
		vm.weighString(v)
	}
}

//go:noinline
func (vm *VM) weighString(v Value) { vm.work(v.Len()) }

// Reading counts the reading of n values by the embedder, and reports whether it
// should ask Overdue.
func (vm *VM) Reading(n int) bool {
	vm.reading -= n
	return vm.reading < 0
}

// ReadOverdue is Overdue, if Reading has said to ask.
func (vm *VM) ReadOverdue() bool {
	if vm.reading >= 0 {
		return false
	}
	if vm.Overdue() {
		return true
	}
	vm.reading = 1 << 14
	return false
}
