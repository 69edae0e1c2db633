//go:build cgo && (luaweave_lua54 || luaweave_luajit)

package native

// #include "bridge.h"
import "C"

// A Suspended is a set of open frames that has been put aside. While it is a
// spare, it has the buffers of a VM with no frame open.
type Suspended struct {
	first, top *frame
	in         []cell
	unsent     []*Ref
	problem    string

	level *C.lw_level
	out   C.lw_buffer
	stack *C.struct_lw_stack
}

const maxSpares = 4

// CanSuspend reports whether the open frames may be set aside. They may not
// inside a finalizer or a debug hook.
func (vm *VM) CanSuspend() bool { return !bool(vm.c.level.pinned) }

// Suspend sets aside all open frames, so that other calls can be made.
func (vm *VM) Suspend() *Suspended {
	var s *Suspended
	if last := len(vm.spares) - 1; last >= 0 {
		s, vm.spares[last] = vm.spares[last], nil
		vm.spares = vm.spares[:last]
	} else {
		s = &Suspended{top: &vm.root, level: &vm.c.root, out: vm.c.no_out}
	}
	vm.refs.unsentAside += len(vm.refs.unsent)
	vm.exchange(s)
	return s
}

// Resume puts the frames back. No other frame is open.
func (vm *VM) Resume(s *Suspended) {
	vm.exchange(s)
	vm.refs.unsentAside -= len(vm.refs.unsent)
	if len(vm.spares) < maxSpares && cap(s.in) <= smallSpare && s.out.cap <= smallSpare {
		vm.spares = append(vm.spares, s)
	} else if s.out.cells != vm.c.no_out.cells {
		C.lw_free_out(s.out)
	}
}

// smallSpare is how many cells each buffer of a spare may have.
const smallSpare = 1 << 10

func (vm *VM) exchange(s *Suspended) {
	c := vm.c
	s.first, vm.root.inner = vm.root.inner, s.first
	s.top, vm.top = vm.top, s.top
	s.in, vm.in = vm.in, s.in
	s.unsent, vm.refs.unsent = vm.refs.unsent, s.unsent
	s.problem, vm.problem = vm.problem, s.problem
	s.level, c.level = c.level, s.level
	s.out, c.out = c.out, s.out
	s.stack, c.stack = c.stack, s.stack
}
