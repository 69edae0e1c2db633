//go:build cgo && (luaweave_lua54 || luaweave_luajit)

package native

// #include "bridge.h"
import "C"

import (
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A Ref keeps a Lua value, and the world that it was taken in.
type Ref struct {
	hold    C.lw_hold
	cleanup runtime.Cleanup
}

// refs tracks the holds that C is to release. They go with the next message, so
// that letting go of a value is never a crossing.
type refs struct {
	unsent      []*Ref // those in the values being made, which must stay alive
	unsentAside int    // how many more of those are in suspended frames
	released    []C.lw_hold
	dropped     *dropped
	pace        goPace
	wanted      bool   // Go should collect for Lua's sake, before more Lua runs
	uncollected uint64 // holds dropped since Lua was last asked to
}

// dropped collects the holds of the references that Go has collected.
type dropped struct {
	waiting atomic.Bool
	mu      sync.Mutex
	holds   []C.lw_hold
}

func (d *dropped) add(hold C.lw_hold) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.holds = append(d.holds, hold)
	d.waiting.Store(true)
}

func (vm *VM) loan(at Value) *C.lw_loan { return (*C.lw_loan)(unsafe.Pointer(vm.cell(at))) }

func (vm *VM) loanOf(v Value) *C.lw_loan {
	at := vm.cell(v).links().loan
	if at == 0 {
		panic(beyondShape)
	}
	return vm.loan(at)
}

// Identity returns a number that is a value's alone while it lives.
func (vm *VM) Identity(v Value) uintptr { return uintptr(vm.loanOf(v).identity) }

// Hold returns a reference to a value that Lua gave.
func (vm *VM) Hold(v Value) *Ref {
	loan := vm.loanOf(v)
	r := &Ref{hold: loan.hold}
	loan.hold = C.lw_hold{}
	r.cleanup = runtime.AddCleanup(r, vm.refs.dropped.add, r.hold)
	if vm.refs.pace.due(uint64(vm.c.used), uint64(vm.c.tidy_size), uint64(vm.c.limit)) {
		vm.refs.wanted = true // not now, since the caller may be about to drop this one
	}
	return r
}

// Beside returns callee's function in the world of other.
func (vm *VM) Beside(callee, other *Ref) *Ref {
	r := &Ref{hold: other.hold}
	r.hold.slot = callee.hold.slot
	return r
}

// Release lets go of a reference.
func (vm *VM) Release(r *Ref) {
	if r.hold.slot == 0 {
		return
	}
	r.cleanup.Stop()
	vm.refs.pace.released()
	vm.refs.released = append(vm.refs.released, r.hold)
	r.hold.slot = 0
}

// returnLoans releases what C lent to the frame, and Go did not hold.
func (vm *VM) returnLoans(f *frame) {
	for at := f.given.loans; at != 0; {
		loan := vm.loan(Value(at))
		if loan.hold.slot != 0 {
			vm.refs.released = append(vm.refs.released, loan.hold)
		}
		at = loan.previous
	}
	f.given.loans = 0
}

func (r *refs) pending() bool { return len(r.released) > 0 || r.wanted || r.dropped.waiting.Load() }

func (r *refs) unsettled() bool { return len(r.unsent) > 0 || r.pending() }

func (r *refs) forget(from int) {
	if len(r.unsent) > from {
		clear(r.unsent[from:])
		r.unsent = r.unsent[:from]
	}
}

// addReleases makes a cell for each pending release, and returns their number.
func (vm *VM) addReleases() int {
	holds, collected := vm.refs.released, vm.refs.wanted && vm.refs.pace.holds > 0
	if vm.refs.wanted = false; collected {
		collectGo()
		vm.refs.pace, vm.c.collect = goPace{}, true
	}
	if d := vm.refs.dropped; d.waiting.Load() {
		d.mu.Lock()
		vm.refs.uncollected += uint64(len(d.holds))
		holds, d.holds = append(holds, d.holds...), nil
		d.waiting.Store(false)
		d.mu.Unlock()
		if collected || vm.refs.uncollected*holdWeight > uint64(vm.c.used) {
			vm.refs.uncollected, vm.c.collect = 0, true
			vm.handles.afterDrop = true
		}
	}
	for _, hold := range holds {
		vm.add(cell{n: uint32(hold.slot), word: uint64(hold.world_slot)})
	}
	vm.refs.released = holds[:0]
	if cap(holds) > smallBuffer {
		vm.refs.released = nil
	}
	return len(holds)
}
