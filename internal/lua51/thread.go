package lua51

import (
	"context"

	"github.com/luaweave/luaweave/internal/lua51/private"
	lua "github.com/yuin/gopher-lua"
)

const (
	initialRegisters = 32
	maxIdleRegisters = 1 << 13 // Reset frees a larger stack
)

// A thread is our side of a lua.LState, which finds it as its context.
type thread struct {
	context.Context
	private.Thread
	L  *lua.LState
	vm *VM

	globals   *lua.LTable   // as set by setfenv(0, ...), or nil
	upvalues  []openUpvalue // in the order of their registers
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

// NewThread returns a thread with an empty stack, for calls from Go.
func (vm *VM) NewThread() *lua.LState { return vm.newThread().L }

// Reset makes a thread that is not running as good as new.
func Reset(L *lua.LState) {
	t := threadOf(L)
	if t.frame() != nil { // runtime.Goexit cut a call short
		t.unwind(checkpoint{})
	}
	t.setTop(0)
	t.globals = nil
	if len(t.Registers.Array) > maxIdleRegisters {
		t.Registers.Array, t.upvalues = make([]lua.LValue, initialRegisters), nil
		t.Frames.FreeAll()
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

// Values returns what L.Get would give, from 1 to L.GetTop. The slice stays valid
// while values are only pushed.
func Values(L *lua.LState) []lua.LValue {
	r := private.RegistersOf(L)
	return r.Array[r.Top-L.GetTop() : r.Top]
}

// Call calls the first value on L's stack with the others, and replaces them all
// with its results, or with nothing if it fails. A Go function that Lua called
// may use Call again, on another thread.
func Call(L *lua.LState) *Error {
	t := threadOf(L)
	failure := t.try(t.Registers.Top-1, lua.MultRet)
	if failure == nil {
		return nil
	}
	err := &Error{Value: failure.value, Frames: t.trace(failure.frames), Interrupted: t.vm.interrupted()}
	t.unwind(checkpoint{})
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
