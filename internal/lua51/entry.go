package lua51

import (
	"context"

	"github.com/luaweave/luaweave/internal/lua51/codegen"
)

// This file has the calls that Go makes into Lua. Each has a thread of its own, so
// setting them aside is a matter of a few pointers.

// calls is the state that belongs to the calls that are open.
type calls struct {
	// Current is the thread of the innermost Begin or Config.Serve.
	Current *Thread
	// Values are the results of its Call, or the arguments of its Serve.
	Values []Value

	open    *entry
	world   *Table
	bound   bound
	guest   *guest // the state that is running a module's function, or nil
	nesting int32
	pinned  int32 // the finalizers and hooks that are running
}

// An entry is one call from Go, with what End puts back.
type entry struct {
	Thread
	outer  *entry // or the next spare
	values []Value
	world  *Table // or nil to leave the world as it is
	bound  bound
}

const maxSpares = 4

type spares struct {
	entries   *entry
	count     int
	suspended []*Suspended
}

// Begin opens a call of function, whose arguments are then pushed on Current. It
// enters world until End. If that is nil, any world that the call enters stays.
func (vm *VM) Begin(function Value, world *Table) {
	e := vm.spares.entries
	if e == nil {
		e = new(entry)
		e.init(vm)
	} else {
		vm.spares.entries = e.outer
		vm.spares.count--
	}
	if e.outer = vm.open; e.outer != nil {
		e.resumer, e.values, e.bound = vm.Current, vm.Values, vm.bound
	}
	if world != nil {
		e.world, vm.world = vm.world, world
	}
	vm.open, vm.Current, vm.Values = e, &e.Thread, nil
	e.stack[0], e.top = function, 1
}

// Call makes the open call, and leaves its results in Values. Once ctx, which may
// be nil, is done, the script has the VM's Grace. A Go function that Lua called may
// Begin another call.
func (vm *VM) Call(ctx context.Context) *Error {
	vm.bound = bound{ctx: ctx}
	return vm.CallWithin()
}

// CallWithin is Call under the context of the enclosing call, and its grace.
func (vm *VM) CallWithin() (err *Error) {
	t, nesting, returned := vm.Current, vm.nesting, false
	defer func() {
		if !returned {
			vm.Current, vm.Values, vm.nesting = t, nil, nesting
			recovered := recover()
			failure := failureOf(recovered)
			if recovered != nil { // or the goroutine is ending
				t.report(failure)
			}
			err = t.fail(failure)
		}
	}()
	if vm.alert.Load() != 0 {
		t.beginAlertly()
	}
	vm.settle()
	t.invoke(0, codegen.All)
	vm.Values, returned = t.stack[:t.top], true
	return nil
}

func (t *Thread) fail(f *failure) *Error {
	err := &Error{Value: f.value, Frames: t.trace(f.frames, 0), Interrupted: t.vm.bound.stopped()}
	t.unwind(0, 0)
	t.blocked = 0
	t.Push(f.value) // where a census finds it
	return err
}

// End closes the innermost call, made or not.
func (vm *VM) End() {
	e := vm.open
	if e.world != nil {
		vm.world, e.world = e.world, nil
	}
	vm.open, vm.Current, vm.Values, vm.bound = e.outer, e.resumer, e.values, e.bound
	if e.outer != nil {
		e.resumer, e.values, e.bound = nil, nil, bound{}
	} else if len(vm.refs.young) > 0 || vm.heap.Credit != vm.memory.publishedCredit {
		vm.refs.weaken()
		vm.publish()
	}
	if e.reset(); vm.spares.count < maxSpares {
		e.outer, vm.spares.entries = vm.spares.entries, e
		vm.spares.count++
	}
}

// Suspended is the calls that Suspend has set aside.
type Suspended struct {
	calls
	index int
}

// CanSuspend reports whether no finalizer or hook is running.
func (vm *VM) CanSuspend() bool { return vm.pinned == 0 }

// Suspend sets all open calls aside, and leaves the VM as if none were.
func (vm *VM) Suspend() *Suspended {
	var s *Suspended
	if spare, last := vm.spares.suspended, len(vm.spares.suspended)-1; last >= 0 {
		s, spare[last], vm.spares.suspended = spare[last], nil, spare[:last]
	} else {
		s = new(Suspended)
	}
	s.calls, s.index = vm.calls, len(vm.suspended)
	vm.suspended = append(vm.suspended, s)
	vm.calls = calls{world: vm.world}
	for e := s.open; e != nil; e = e.outer {
		if e.world != nil {
			vm.world = e.world
		}
	}
	vm.refs.weaken()
	vm.publish()
	return s
}

// Resume puts back the calls that Suspend returned. None is open.
func (vm *VM) Resume(s *Suspended) {
	last := len(vm.suspended) - 1
	vm.suspended[last].index = s.index
	vm.suspended[s.index], vm.suspended[last] = vm.suspended[last], nil
	if vm.suspended = vm.suspended[:last]; last == 0 && cap(vm.suspended) > 64 {
		vm.suspended = nil
	}
	vm.calls, s.calls = s.calls, calls{}
	vm.bound.excuse()
	if len(vm.spares.suspended) < maxSpares {
		vm.spares.suspended = append(vm.spares.suspended, s)
	}
}

// serve runs the embedder's function of the current frame.
func (t *Thread) serve(function Value) int {
	vm, args := t.vm, t.args()
	top, current, values := t.top, vm.Current, vm.Values
	if vm.bound.grace != nil {
		vm.look()
	}
	vm.Current, vm.Values = t, args
	vm.config.Serve(function)
	vm.Current, vm.Values = current, values
	vm.bound.excuse()
	vm.settle()
	return t.top - top
}

// Raise raises an error from Config.Serve.
func (vm *VM) Raise(v Value) {
	vm.Current.sampleIfDue()
	vm.bound.excuse()
	raise(v)
}
