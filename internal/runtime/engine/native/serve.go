//go:build cgo && (luaweave_lua54 || luaweave_luajit)

package native

// #include <stdlib.h>
// #include "bridge.h"
import "C"

import (
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// The functions that C calls. No panic leaves them, since C's frames are below.

//export luaweaveServe
func luaweaveServe(id C.uintptr_t, handle C.uint32_t, reply *C.lw_reply) {
	vm := vms.find(id)
	f := vm.open()
	caller := f.outer
	f.given = vm.c.given
	if vm.c.dead.len != 0 {
		vm.takeBackHandles()
	}
	returned := false
	defer func() {
		if returned {
			return
		}
		vm.unwindTo(f)
		if p := recover(); p != nil {
			vm.reply(f, reply, &contract.Raise{Message: fmt.Sprint("panic: ", p)})
			return
		}
		vm.End()
		vm.abandon(caller)
	}()
	raise := vm.config.Serve(vm.handles.entries[handle].function)
	returned = true
	vm.reply(f, reply, raise)
	// The function may have returned because of the context, before its signal.
	if caller.ctx != nil && caller.ctx.Err() != nil {
		atomic.StoreInt32(caller.stop, 1)
	}
}

// reply gives C the frame's results, or what to raise, and closes the frame.
func (vm *VM) reply(f *frame, reply *C.lw_reply, raise *contract.Raise) {
	if raise != nil {
		vm.unmake(f.in)
		f.pushed, reply.status = 1, C.LW_RAISED
		if raise.Object != nil {
			vm.Object(raise.Object)
		} else {
			vm.String(raise.Message)
		}
	}
	if f.given.loans != 0 {
		vm.returnLoans(f)
	}
	vm.seal(f, &reply.message)
	vm.settle(f, &reply.message)
	// C may not keep a pointer to Go's memory, so it gets a copy.
	cells, to := vm.in[f.in:], unsafe.Pointer(&reply.small)
	if len(cells) > len(reply.small) {
		to = C.realloc(nil, C.size_t(len(cells)*cellSize)) // unlike C.malloc, it may fail
		reply.spill = (*C.lw_cell)(to)
	}
	if to != nil {
		copy(unsafe.Slice((*cell)(to), len(cells)), cells)
		vm.sent(f)
	} else {
		reply.status, reply.message = C.LW_NO_MEMORY, C.lw_message{}
	}
	vm.End()
}

// unwindTo closes the frames that were left open inside f.
func (vm *VM) unwindTo(f *frame) {
	for vm.top != f {
		vm.End()
	}
}

// abandon lets the VM go on after runtime.Goexit, which discards the C frames
// of the caller's call.
func (vm *VM) abandon(caller *frame) {
	C.lw_abandon(vm.c)
	vm.sent(caller)
	caller.given = C.lw_given{loans: vm.c.given.loans}
}

// luaweavePrint returns the length of the problem that it describes, if any.
//
//export luaweavePrint
func luaweavePrint(id C.uintptr_t, line *C.char, length C.size_t, problem *C.char, room C.size_t) (n C.int) {
	vm := vms.find(id)
	if vm == nil {
		return 0
	}
	caller, returned := vm.top, false
	defer func() {
		if returned {
			return
		}
		vm.unwindTo(caller)
		if p := recover(); p != nil {
			n = C.int(copy(unsafe.Slice((*byte)(unsafe.Pointer(problem)), room), fmt.Sprint("print: panic: ", p)))
		} else if caller != &vm.root {
			vm.abandon(caller)
		}
	}()
	// As in Lua, print does not report that it could not write.
	_, _ = vm.config.Stdout.Write(C.GoBytes(unsafe.Pointer(line), C.int(length)))
	returned = true
	return 0
}
