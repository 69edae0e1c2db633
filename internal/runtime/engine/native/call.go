//go:build cgo && (luaweave_lua54 || luaweave_luajit)

package native

// #include "bridge.h"
import "C"

import (
	"context"
	"runtime"
	"unsafe"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// A frame is one call, in either direction. Frames are used again.
type frame struct {
	outer, inner *frame
	callee       *Ref

	// Where its own start, among the cells made, the references in those, and
	// the cells given:
	in, unsent int
	out        C.uint32_t

	pushed C.uint32_t
	given  C.lw_given

	pinner runtime.Pinner // of a long message, which C reads across returns to Go
}

func (vm *VM) open() *frame {
	f := vm.top.inner
	if f == nil {
		f = &frame{outer: vm.top}
		vm.top.inner = f
	}
	f.in, f.unsent, f.out = len(vm.in), len(vm.refs.unsent), vm.c.out.len
	f.pushed, f.given = 0, C.lw_given{}
	vm.top = f
	return f
}

// Begin opens a frame to call a function.
func (vm *VM) Begin(callee *Ref) { vm.open().callee = callee }

// Push adds an argument or a result.
func (vm *VM) Push(Value) { vm.top.pushed++ }

// End closes the frame.
func (vm *VM) End() {
	f, c := vm.top, vm.c
	if len(vm.in) > f.in {
		vm.unmake(f.in)
	}
	vm.refs.forget(f.unsent)
	if f.given.loans != 0 {
		vm.returnLoans(f)
	}
	used := c.out.len
	c.out.len, f.callee, vm.top = f.out, nil, f.outer
	if c.out.cap > smallBuffer && vm.top == &vm.root && oversized(int(c.out.cap), int(used)) {
		C.lw_free_out(c.out)
		c.out = c.no_out
	}
}

// A buffer of more cells than smallBuffer is kept only while calls need it, and
// one of more than hugeBuffer not at all. After a script has been sent, tinyBuffer
// stands for smallBuffer, since many VMs load their scripts and then rest.
const (
	tinyBuffer  = 1 << 5
	smallBuffer = 1 << 16
	hugeBuffer  = 1 << 21
)

func oversized(capacity, used int) bool { return capacity > hugeBuffer || capacity > 8*used }

// seal describes the frame's cells, which are now C's to answer for.
func (vm *VM) seal(f *frame, message *C.lw_message) {
	message.count, message.len, message.releases = f.pushed, C.uint32_t(len(vm.in)-f.in), 0
}

// settle follows seal. It adds the pending releases to the message.
func (vm *VM) settle(f *frame, message *C.lw_message) {
	// A reference that another frame has yet to send may be among the releases.
	if vm.refs.pending() && f.unsent == 0 && vm.refs.unsentAside == 0 {
		message.releases = C.uint32_t(vm.addReleases())
	}
	vm.refs.forget(f.unsent)
}

// sent drops the frame's cells.
func (vm *VM) sent(f *frame) {
	used := len(vm.in)
	vm.in = vm.in[:f.in]
	if cap(vm.in) > vm.inKept && f.outer == &vm.root && oversized(cap(vm.in), used) {
		vm.in, vm.inKept = nil, smallBuffer
	}
}

// Call calls the frame's function.
func (vm *VM) Call(ctx context.Context, stub *contract.Stub) *contract.Failure[Value] {
	f, c := vm.top, vm.c
	if cares(c, C.LW_TRACING|C.LW_AWAY|C.LW_WAKING) {
		vm.beginCall()
	}
	c.callee = f.callee.hold
	if c.plan = known(vm.plans, stub.ID()); c.plan == nil {
		c.plan = vm.plan(stub)
	}
	vm.seal(f, &c.message)
	if vm.refs.unsettled() {
		vm.settle(f, &c.message)
	}
	if c.context = C.LW_UNTIMED; ctx != nil {
		c.context = phaseOf(ctx)
	}
	cells := vm.in[f.in:]
	long := len(cells) > C.LW_SHORT_MESSAGE
	if long {
		f.pinner.Pin(&cells[0])
	}
	C.lw_call(vm.address(), (*C.lw_cell)(unsafe.Pointer(unsafe.SliceData(cells))))
	if c.status >= C.LW_SERVE {
		vm.attend(ctx, f)
	}
	if long {
		f.pinner.Unpin()
	}
	vm.sent(f)
	f.given = c.given
	if c.dead.len != 0 {
		vm.takeBackHandles()
	}
	if c.status != C.LW_OK {
		return vm.failure(c.status)
	}
	return nil
}

func (vm *VM) address() C.uintptr_t { return C.uintptr_t(uintptr(unsafe.Pointer(vm.c))) }

func phaseOf(ctx context.Context) C.int {
	switch {
	case ctx == nil:
		return C.LW_UNTIMED
	case ctx.Err() == nil:
		return C.LW_TIMED
	}
	return C.LW_GRACE
}

var problems = [...]string{
	C.LW_NO_MEMORY:   C.LW_NO_MEMORY_TEXT,
	C.LW_LONG_STRING: C.LW_LONG_STRING_TEXT,
	C.LW_TOO_NESTED:  C.LW_TOO_NESTED_TEXT,
	C.LW_TOO_MANY:    C.LW_TOO_MANY_TEXT,
	C.LW_NO_STUB:     C.LW_NO_STUB_TEXT,
	C.LW_NO_STACK:    C.LW_NO_STACK_TEXT,
	C.LW_NO_WATCHER:  C.LW_NO_WATCHER_TEXT,
}

func (vm *VM) failure(status C.int) *contract.Failure[Value] {
	failure := new(contract.Failure[Value])
	switch status {
	case C.LW_RAISED:
		failure.Value, failure.Frames = vm.Value(0), vm.trace()
	case C.LW_INTERRUPTED:
		failure.Interrupted, failure.Frames = true, vm.trace()
	default:
		failure.Value, vm.problem = problemValue, problems[status]
	}
	vm.top.given.count = 0
	return failure
}

func (vm *VM) trace() []contract.Frame {
	var frames []contract.Frame
	for cells := cellsOf(&vm.c.trace); len(cells) > 0; {
		c := cells[0]
		text := string(bytesOf(cells[1:])[:uint64(c.n)+c.word])
		frames = append(frames, contract.Frame{File: text[:c.n], Line: int(c.head), Function: text[c.n:]})
		cells = cells[1+cellsFor(len(text)):]
	}
	return frames
}
