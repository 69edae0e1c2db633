package lua51

import (
	"context"

	"github.com/luaweave/luaweave/internal/lua51/private"
	lua "github.com/yuin/gopher-lua"
)

// maxIdleRegisters is the size beyond which a thread is not kept for reuse.
const maxIdleRegisters = 1 << 13

// A thread is our side of a lua.LState, which finds it as its context.
type thread struct {
	context.Context
	private.Thread
	L  *lua.LState
	vm *VM

	globals   *lua.LTable // as set by setfenv(0, ...), or nil
	coroutine coroutine
}

func (vm *VM) newThread() *thread {
	L, _ := vm.root.NewThread()
	t := &thread{Context: context.Background(), L: L, vm: vm}
	t.Thread = private.Adopt(L, t, t.run)
	t.Frames.Limit = maxCallDepth
	L.Panic = panicWithTop
	return t
}

func threadOf(L *lua.LState) *thread { return L.Context().(*thread) }

// Thread returns a thread with an empty stack, for a Call. Release takes it back.
func (vm *VM) Thread() *lua.LState {
	last := len(vm.idle) - 1
	if last < 0 {
		return vm.newThread().L
	}
	t := vm.idle[last]
	vm.idle[last], vm.idle = nil, vm.idle[:last]
	return t.L
}

// Release ends the use of a thread that Thread returned.
func (vm *VM) Release(L *lua.LState) {
	t := threadOf(L)
	if len(t.Registers.Array) <= maxIdleRegisters {
		t.setTop(0)
		t.globals = nil
		vm.idle = append(vm.idle, t)
	}
}

// Push pushes v on L's stack. Unlike L.Push it takes constant time, and cannot
// fail outside a call: a stack past its limit is an error in the call to come.
func Push(L *lua.LState, v lua.LValue) {
	r := private.RegistersOf(L)
	if r.Top == len(r.Array) {
		r.Array = append(r.Array, nil)
		r.Array = r.Array[:cap(r.Array)]
	}
	r.Array[r.Top] = v
	r.Top++
}

// Call calls the function that lies below nargs arguments on L's stack, and
// replaces them all with its results, or with nothing if it fails. A Go function
// that Lua called may use Call again, on another thread.
func (vm *VM) Call(L *lua.LState, nargs int) *Error {
	t := threadOf(L)
	entry := t.checkpoint(nargs)
	failure := t.try(nargs, lua.MultRet)
	if failure == nil {
		return nil
	}
	err := &Error{Value: failure.value, Frames: t.trace(failure.frames), Interrupted: vm.interrupted()}
	t.unwind(entry)
	return err
}

func (t *thread) frame() *private.Frame { return *t.Current }

func (t *thread) currentGlobals() *lua.LTable {
	if t.globals != nil {
		return t.globals
	}
	return t.vm.globals
}

// setTop discards the registers from top on.
func (t *thread) setTop(top int) {
	r := t.Registers
	for i := top; i < r.Top; i++ {
		r.Array[i] = nil
	}
	r.Top = top
}

// set writes a register of a running function.
func (t *thread) set(register int, v lua.LValue) {
	r := t.Registers
	r.Array[register] = v
	if register >= r.Top {
		r.Top = register + 1
	}
}

// reserve makes room for n more values in one step, where pushing them one by
// one would take many.
func (t *thread) reserve(n int) {
	if r := t.Registers; r.Top+n > len(r.Array) {
		r.GrowBy = max(r.GrowBy, n)
	}
}

// push pushes values and returns their number, as a Go function's result.
func (t *thread) push(values ...lua.LValue) int {
	if r := t.Registers; r.Top+len(values) <= len(r.Array) {
		for _, v := range values {
			r.Array[r.Top] = v
			r.Top++
		}
		return len(values)
	}
	t.reserve(len(values))
	for _, v := range values {
		t.L.Push(v)
	}
	return len(values)
}
