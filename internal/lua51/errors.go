package lua51

import (
	"fmt"

	"github.com/luaweave/luaweave/internal/lua51/private"
	lua "github.com/yuin/gopher-lua"
)

// An Error is the failure of a Call.
type Error struct {
	Value       lua.LValue // what was raised
	Frames      []Frame    // the Lua functions that were running, innermost first; at most 64
	Interrupted bool       // whether the VM's context has ended
}

// A failure is a Lua error on its way up the Go stack, as the value of a panic.
type failure struct {
	value  lua.LValue
	frames []Frame // of the coroutines that it has ended
}

// panicWithTop is what gopher-lua calls to raise the value on top of the stack.
func panicWithTop(L *lua.LState) { panic(&failure{value: L.Get(-1)}) }

func raise(value lua.LValue) { panic(&failure{value: value}) }

// errorf raises an error in a library function, at the line that called it.
func (t *thread) errorf(format string, args ...any) {
	raise(lua.LString(t.where(1) + fmt.Sprintf(format, args...)))
}

// faultf raises an error in an operation, at the line that is running.
func (t *thread) faultf(format string, args ...any) {
	raise(lua.LString(t.where(0) + fmt.Sprintf(format, args...)))
}

// noRegister is the register of a value that no instruction reads.
const noRegister = -1

// operandError reports that an action cannot be done to v, which the running
// instruction read from a register.
func (t *thread) operandError(action string, v lua.LValue, register int) {
	if name := operandName(t.frame(), register); name.Kind != "" {
		t.faultf("attempt to %s %s '%s' (a %s value)", action, name.Kind, name.Text, v.Type())
	}
	t.faultf("attempt to %s a %s value", action, v.Type())
}

// A checkpoint is the state of a thread before a protected call.
type checkpoint struct {
	frame      *private.Frame
	depth, top int
}

// checkpoint returns the state below a function and its nargs arguments.
func (t *thread) checkpoint(nargs int) checkpoint {
	return checkpoint{t.frame(), t.Frames.Depth, t.Registers.Top - nargs - 1}
}

// failureOf returns the Lua error that a panic stands for.
func failureOf(recovered any) *failure {
	if f, ok := recovered.(*failure); ok {
		return f
	}
	return &failure{value: lua.LString(fmt.Sprint("panic: ", recovered))}
}

// try makes a protected call. A failure leaves the Lua frames in place, for
// handlers and tracebacks to see, so the caller must unwind.
func (t *thread) try(nargs, nresults int) (caught *failure) {
	nesting, returned := t.vm.nesting, false
	defer func() {
		if !returned {
			caught, t.vm.nesting = failureOf(recover()), nesting
		}
	}()
	t.invoke(nargs, nresults)
	returned = true
	return nil
}

// unwind drops what a failed call left, and closes its upvalues.
func (t *thread) unwind(to checkpoint) {
	t.closeUpvalues(to.top)
	*t.Current, t.Frames.Depth = to.frame, to.depth
	t.setTop(to.top)
}

func basePcall(t *thread) int {
	t.checkAny(1)
	return t.protectedCall(nil)
}

func baseXpcall(t *thread) int {
	handler := t.checkAny(2)
	t.L.SetTop(1)
	return t.protectedCall(handler)
}

// protectedCall calls the first argument with the others, and returns as pcall
// does. The handler may be nil.
func (t *thread) protectedCall(handler lua.LValue) int {
	nargs := t.L.GetTop() - 1
	entry := t.checkpoint(nargs)
	failure := t.try(nargs, lua.MultRet)
	if failure == nil {
		t.L.Insert(lua.LTrue, 1)
		return t.L.GetTop()
	}
	t.vm.poll()
	if handler != nil {
		failure.value = t.handle(handler, failure.value)
	}
	t.unwind(entry)
	return t.push(lua.LFalse, failure.value)
}

// handle calls an error handler on top of the failed call, with room to spare
// in case that call overflowed the stack.
func (t *thread) handle(handler, value lua.LValue) lua.LValue {
	limit, size := t.Frames.Limit, t.Registers.MaxSize
	t.Frames.Limit, t.Registers.MaxSize = maxCallDepth+200, maxRegisters+maxIdleRegisters
	defer func() { t.Frames.Limit, t.Registers.MaxSize = limit, size }()
	// As in Lua, an error in the handler goes to the handler again.
	for range 200 {
		t.push(handler, value)
		entry := t.checkpoint(1)
		failure := t.try(1, 1)
		if failure == nil {
			return t.Registers.Array[t.Registers.Top-1]
		}
		t.vm.poll()
		t.unwind(entry)
		value = failure.value
	}
	return lua.LString("error in error handling")
}

func baseError(t *thread) int {
	value := t.arg(1)
	if level := t.optInt(2, 1); level > 0 {
		if message, ok := toString(value); ok {
			value = t.join(t.where(level), message)
		}
	}
	raise(value)
	return 0
}

func baseAssert(t *thread) int {
	if lua.LVIsFalse(t.checkAny(1)) {
		if reason := t.arg(2); reason.Type() == lua.LTUserData {
			raise(reason) // Lua 5.1 refuses it, but `assert(pcall(f))` must not lose a Go error
		}
		t.errorf("%s", t.optString(2, "assertion failed!"))
	}
	return t.L.GetTop()
}
