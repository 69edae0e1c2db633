//go:build cgo && (luaweave_lua54 || luaweave_luajit)

package native

// #include <stdlib.h>
// #include "bridge.h"
import "C"

import (
	"context"
	"fmt"
	"unsafe"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// A request is a Go function that Lua has called, and waits for.
type request struct {
	frame  *frame
	reply  *C.lw_reply
	handle C.uint32_t
}

// attend answers what the caller's call asks of Go, until that call ends.
func (vm *VM) attend(ctx context.Context, caller *frame) {
	for vm.c.status >= C.LW_SERVE {
		vm.answerUntilPanic(ctx, caller)
	}
}

func (vm *VM) answerUntilPanic(ctx context.Context, caller *frame) {
	var r request
	c := vm.c
	returned := false
	defer func() {
		if returned {
			return
		}
		if r.frame == nil { // it was the context that did not return
			vm.abandon(caller)
			return
		}
		for vm.top != r.frame {
			vm.End()
		}
		p := recover()
		if p == nil {
			vm.reply(r, &stop)
			vm.abandon(caller)
			return
		}
		message := fmt.Sprint("panic: ", p)
		if r.handle == C.LW_PRINT {
			message = "print: " + message
		}
		vm.reply(r, &contract.Raise{Message: message})
		c.context = phaseOf(ctx)
		C.lw_continue(vm.address())
	}()
	for c.status >= C.LW_SERVE {
		switch c.status {
		case C.LW_SERVE:
			r = vm.receive()
			if r.handle == C.LW_PRINT {
				// As in Lua, print does not report that it could not write.
				_, _ = vm.config.Stdout.Write(vm.AsBytes(vm.Value(0)))
				vm.reply(r, nil)
			} else {
				vm.reply(r, vm.config.Serve(vm.handles.entries[r.handle].function))
			}
			r.frame = nil
		case C.LW_SEED:
			c.seed = newSeed()
		case C.LW_EVENT:
			vm.tellPause()
		}
		if cares(c, C.LW_AWAY) {
			vm.sampleAway()
		}
		c.context = phaseOf(ctx)
		C.lw_continue(vm.address())
	}
	returned = true
}

var stop = contract.Raise{Stop: true}

// abandon ends a call whose goroutine will not return to it, as after runtime.Goexit.
func (vm *VM) abandon(caller *frame) {
	c := vm.c
	for {
		c.context = C.LW_GRACE
		C.lw_continue(vm.address())
		switch c.status {
		case C.LW_SERVE:
			vm.reply(vm.receive(), &stop)
		case C.LW_SEED:
			c.seed = newSeed()
		case C.LW_LOOK, C.LW_EVENT:
		default:
			caller.pinner.Unpin()
			vm.sent(caller)
			caller.given = C.lw_given{loans: c.given.loans}
			return
		}
	}
}

// receive opens the frame of a request.
func (vm *VM) receive() request {
	c := vm.c
	f := vm.open()
	f.given = c.given
	if c.dead.len != 0 {
		vm.takeBackHandles()
	}
	return request{f, c.reply, c.function}
}

// reply gives C the frame's results, or what to raise, and closes the frame.
func (vm *VM) reply(r request, raise *contract.Raise) {
	f, reply := r.frame, r.reply
	if raise != nil {
		vm.unmake(f.in)
		f.pushed, reply.status = 1, C.LW_RAISED
		switch {
		case raise.Stop:
			f.pushed, reply.status = 0, C.LW_INTERRUPTED
		case raise.Object != nil:
			vm.Object(raise.Object)
		default:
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
		reply.message = C.lw_message{}
		if reply.status != C.LW_INTERRUPTED {
			reply.status = C.LW_NO_MEMORY
		}
	}
	vm.End()
}
