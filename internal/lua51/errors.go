package lua51

import (
	"fmt"

	"github.com/luaweave/luaweave/internal/lua51/codegen"
	"github.com/luaweave/luaweave/internal/lua51/value"
	lua "github.com/yuin/gopher-lua"
)

// An Error is the failure of a Call.
type Error struct {
	Value       Value   // what was raised
	Frames      []Frame // the Lua functions that were running, innermost first; at most 64
	Interrupted bool    // whether its grace ran out, or Stop ended it
}

func (e *Error) Error() string {
	if text, ok := toString(e.Value); ok {
		return text
	}
	return "a " + e.Value.Type().String() + " was raised"
}

// A failure is a Lua error on its way up the Go stack, as the value of a panic.
type failure struct {
	value  Value
	frames []Frame // of the coroutines that it has ended
}

// Error is what gopher-lua's PCall makes of a failure that it catches.
func (f *failure) Error() string {
	text, _ := toString(f.value)
	return text
}

func raise(v Value) { panic(&failure{value: v}) }

// raiseText raises a message that has just been made.
func (t *Thread) raiseText(message string) {
	t.vm.owe(len(message))
	raise(value.String(message))
}

// errorf raises an error in a library function, at the line that called it.
func (t *Thread) errorf(format string, args ...any) {
	t.raiseText(t.where(1) + fmt.Sprintf(format, args...))
}

// faultf raises an error in an operation, at the line that is running.
func (t *Thread) faultf(format string, args ...any) {
	t.raiseText(t.where(0) + fmt.Sprintf(format, args...))
}

// noRegister is the register of a value that no instruction reads.
const noRegister = -1

// operandError reports that an action cannot be done to v, which the running
// instruction read from a register.
func (t *Thread) operandError(action string, v Value, register int) {
	if name := t.operandName(t.frame(), register); name.Kind != "" {
		t.faultf("attempt to %s %s '%s' (a %s value)", action, name.Kind, name.Text, v.Type())
	}
	t.faultf("attempt to %s a %s value", action, v.Type())
}

// failureOf returns the Lua error that a panic stands for.
func failureOf(recovered any) *failure {
	if f, ok := recovered.(*failure); ok {
		return f
	}
	return &failure{value: value.String(fmt.Sprint("panic: ", recovered))}
}

// try runs body, protected. A failure leaves the Lua frames in place, for handlers
// and tracebacks to see, so the caller must unwind.
func (t *Thread) try(body func()) (caught *failure) {
	vm := t.vm
	nesting, blocked, current, values, returned := vm.nesting, t.blocked, vm.Current, vm.Values, false
	defer func() {
		if !returned {
			caught = failureOf(recover())
			vm.nesting, t.blocked, vm.Current, vm.Values = nesting, blocked, current, values
		}
	}()
	body()
	returned = true
	return nil
}

// extent returns the end of what the running function may have on the stack.
func (t *Thread) extent() int {
	if f := t.frame(); f.pc != nil {
		return max(t.top, int(f.base)+t.closure(f).proto.Size)
	}
	return t.top
}

// unwind drops the frames above depth and the values from top on.
func (t *Thread) unwind(depth, top int) {
	t.closeUpvalues(top)
	clear(t.stack[top:max(top, t.extent())])
	t.depth, t.top = depth, top
}

// A protected call needs nothing of its Go function but its frame, so a yield can
// return through that, and proceed finishes the call when the thread is resumed.

func basePcall(t *Thread) int {
	t.checkAny(1)
	f := t.frame()
	f.kind = pcallFrame
	return t.protectedCall(int(f.base))
}

func baseXpcall(t *Thread) int {
	t.checkAny(2)
	f, args := t.frame(), t.args()
	args[0], args[1], f.kind, t.top = args[1], args[0], xpcallFrame, int(f.base)+2
	return t.protectedCall(int(f.base) + 1)
}

func (t *Thread) protectedCall(slot int) int {
	depth, hasYielded := t.depth, false
	if failure := t.try(func() { hasYielded = t.invokeYielding(slot, codegen.All) }); failure != nil {
		return t.protectedFailure(depth, failure)
	}
	if hasYielded {
		return yielding
	}
	return t.protectedResults()
}

// protectedResults returns from a protected call whose function has returned.
func (t *Thread) protectedResults() int {
	f := t.frame()
	base := int(f.base)
	if f.kind == xpcallFrame {
		t.stack[base] = value.True
	} else {
		t.insert(base, value.True)
	}
	f.kind = plainFrame
	return t.top - base
}

// protectedFailure returns from the protected call at depth, which has failed.
func (t *Thread) protectedFailure(depth int, failure *failure) int {
	t.vm.checkStopped()
	f, v := t.frames[depth], failure.value
	t.frames[depth].kind = plainFrame
	if f.kind == xpcallFrame && v != notEnoughMemory { // as in Lua
		v = t.handle(t.stack[f.base], v)
	}
	t.unwind(depth, int(f.base))
	return t.push(value.False, v)
}

// handle calls an error handler on top of the failed call, with room to spare
// in case that call overflowed the stack.
func (t *Thread) handle(handler, v Value) Value {
	defer func(handling bool) {
		if t.handling = handling; !handling && len(t.frames) > maxCallDepth+1 && t.depth <= maxCallDepth {
			t.frames = t.frames[:maxCallDepth+1]
		}
	}(t.handling)
	t.handling = true
	depth, slot := t.depth, t.extent()
	// As in Lua, an error in the handler goes to the handler again.
	for range 200 {
		t.top = slot
		t.Push(handler)
		t.Push(v)
		failure := t.try(func() { t.invoke(slot, 1) })
		if failure == nil {
			return t.stack[slot]
		}
		t.vm.checkStopped()
		t.unwind(depth, slot)
		v = failure.value
	}
	return value.String("error in error handling")
}

func baseError(t *Thread) int {
	v := t.Arg(1)
	if level := t.optInt(2, 1); level > 0 {
		if message, ok := toString(v); ok {
			v = t.join(t.where(level), message)
		}
	}
	raise(v)
	return 0
}

func baseAssert(t *Thread) int {
	if !t.checkAny(1).Truth() {
		if reason := t.Arg(2); reason.Type() == lua.LTUserData {
			raise(reason) // Lua 5.1 refuses it, but `assert(pcall(f))` must not lose a Go error
		}
		raise(t.join(t.where(1), t.optString(2, "assertion failed!")))
	}
	return len(t.args())
}
