package lua51

import (
	"context"
	"time"

	lua "github.com/yuin/gopher-lua"
)

// A Grace is how long a script may run on once its context is done.
type Grace struct {
	Instructions int
	Time         time.Duration
}

// A Bound is the context of a call, and what is left of its grace.
type Bound struct {
	ctx     context.Context
	done    <-chan struct{}
	ends    time.Time // of the grace, once it has begun
	spent   int
	stopped bool
}

// SetContext makes ctx bound the Lua code that runs from now on, on any thread.
// Nil removes the bound. It returns the bound that it replaces.
func (vm *VM) SetContext(ctx context.Context) Bound {
	outer := vm.Bound
	if vm.Bound = (Bound{ctx: ctx}); ctx != nil {
		vm.done = ctx.Done()
	}
	return outer
}

// Context returns the context, or nil.
func (b *Bound) Context() context.Context { return b.ctx }

// InGrace reports whether the grace has begun.
func (b *Bound) InGrace() bool { return b.spent > 0 }

// Excuse leaves the time since start out of the grace.
func (b *Bound) Excuse(start time.Time) { b.ends = b.ends.Add(time.Since(start)) }

// Stop interrupts the running call.
func (vm *VM) Stop() {
	vm.stopped = true
	raise(lua.LString("interrupted"))
}

// SwapNesting replaces the count of nested calls.
func (vm *VM) SwapNesting(n int) int {
	n, vm.nesting = vm.nesting, n
	return n
}

func (vm *VM) interrupted() bool { return vm.stopped }

// poll raises an error if the grace has ended. Whatever catches errors polls
// again, so that scripts cannot swallow this one.
func (vm *VM) poll() {
	if vm.done != nil || vm.stopped {
		vm.pollContext()
	}
}

func (vm *VM) pollContext() {
	if vm.stopped {
		vm.Stop()
	}
	select {
	case <-vm.done:
		if vm.spent == 0 {
			vm.ends = time.Now().Add(vm.grace.Time)
		}
		if vm.spent += 3; vm.spent > vm.grace.Instructions || time.Now().After(vm.ends) {
			vm.Stop()
		}
	default:
	}
}
