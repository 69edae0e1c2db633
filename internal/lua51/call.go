package lua51

import (
	"fmt"

	"github.com/luaweave/luaweave/internal/lua51/codegen"
	"github.com/luaweave/luaweave/internal/lua51/value"
	lua "github.com/yuin/gopher-lua"
)

// An outcome is how far a call has got.
type outcome uint8

const (
	returned outcome = iota
	entered          // a Lua function has its frame, and is yet to be executed
	yielded
)

// yielding is what a builtin returns in place of a number of results.
const yielding = -1

// call calls fn, unprotected, and returns its first result.
func (t *Thread) call(fn Value, args ...Value) Value {
	slot := t.pushFunction(fn)
	t.push(args...)
	return t.callPushed(slot)
}

// pushFunction pushes fn above all that the running function uses.
func (t *Thread) pushFunction(fn Value) (slot int) {
	if f := t.frame(); f.pc != nil && !t.hooking {
		t.top = int(f.base) + t.closure(f).proto.Size
	}
	t.Push(fn)
	return t.top - 1
}

// callPushed is call for a function and arguments that are on the stack.
func (t *Thread) callPushed(slot int) Value {
	t.invoke(slot, 1)
	t.top = slot
	return t.stack[slot]
}

// invoke replaces the function at slot, and the arguments above it, with its
// results. It is unprotected, and no yield can cross it.
func (t *Thread) invoke(slot, want int) {
	t.blocked++
	t.invokeYielding(slot, want)
	t.blocked--
}

// invokeYielding is invoke for a caller that proceed can stand in for. It reports
// whether the thread has yielded.
func (t *Thread) invokeYielding(slot, want int) bool {
	t.nest()
	outcome := entered
	if t.stack[slot].Is(value.Closure) { // as nearly always
		t.enter(slot, want, 0)
	} else {
		outcome = t.begin(slot, want, noRegister)
	}
	if outcome == entered {
		t.frame().kind = boundaryFrame
		outcome = t.run()
	}
	t.vm.nesting--
	return outcome == yielded
}

func (t *Thread) nest() {
	if t.vm.nesting++; t.vm.nesting > maxNesting {
		t.tooNested()
	}
}

func (t *Thread) tooNested() {
	t.raiseText(fmt.Sprintf("%sstack overflow (more than %d nested calls through Go)", t.Where(), maxNesting))
}

// begin starts a call of the value at slot, which was read from register, with the
// arguments up to top.
func (t *Thread) begin(slot, want, register int) outcome {
	fn := t.stack[slot]
	if !fn.IsFunction() {
		fn = t.insertCallHandler(slot, register)
	}
	if fn.Is(value.Closure) {
		t.enter(slot, want, 0)
		return entered
	}
	return t.callGo(slot, want)
}

// insertCallHandler makes the value at slot the first argument of its __call.
func (t *Thread) insertCallHandler(slot, register int) Value {
	handler := t.vm.metamethod(t.stack[slot], nameCall)
	if !handler.IsFunction() {
		t.operandError("call", t.stack[slot], register)
	}
	t.insert(slot, handler)
	return handler
}

// insert puts v at an index, below the values from there to top.
func (t *Thread) insert(at int, v Value) {
	t.Push(v)
	for i := t.top - 1; i > at; i-- {
		t.stack[i] = t.stack[i-1]
	}
	t.stack[at] = v
}

// enter makes the frame of the Lua function at slot.
func (t *Thread) enter(slot, want int, tails int32) {
	p, base := value.Unwrap[closure](t.stack[slot]).proto, slot+1
	if t.top-base < p.Plain {
		base = t.arrange(p, base)
	}
	t.ensure(base + p.Size)
	f := t.nextFrame()
	f.pc, f.base, f.slot, f.want, f.tails, f.extra, f.kind = &p.Code[0], int32(base), int32(slot), int32(want), tails, 0, plainFrame
	if t.vm.budget -= callCost; t.vm.budget < 0 {
		t.vm.tick()
	}
	if t.hook != nil {
		t.hookCall()
	}
}

// arrange fills in missing arguments. For a function with variable ones, it moves
// the function and its parameters above those. It returns the base.
func (t *Thread) arrange(p *codegen.Proto, first int) (base int) {
	t.ensure(t.top + 2*p.Params + 2)
	for ; t.top < first+p.Params; t.top++ {
		t.stack[t.top] = value.Nil
	}
	if !p.Vararg {
		return first
	}
	base = t.top + 1
	for i := -1; i < p.Params; i++ {
		t.stack[base+i], t.stack[first+i] = t.stack[first+i], value.Nil
	}
	t.stack[base+p.Params] = value.Nil
	extra := t.stack[first+p.Params : t.top]
	if p.NeedsArg {
		var owed value.Heap
		arg := value.NewTable(&owed, len(extra), 1)
		arg.SetList(&owed, 1, extra)
		arg.Set(&owed, nameN, value.Int(len(extra)))
		t.stack[base+p.Params] = arg.Value()
		t.vm.owe(int(-owed.Credit))
	}
	t.vm.work(len(extra) * value.Size)
	return base
}

// varargs returns the variable arguments of a frame.
func (t *Thread) varargs(f *frame) []Value {
	return t.stack[int(f.slot)+1+t.closure(f).proto.Params : f.base-1]
}

// callGo runs the Go function at slot.
func (t *Thread) callGo(slot, want int) outcome {
	fn := t.stack[slot]
	f := t.nextFrame()
	if f.pc != nil { // to spare the write barrier
		f.pc = nil
	}
	f.base, f.slot, f.want, f.tails, f.extra, f.kind = int32(slot+1), int32(slot), int32(want), 0, 0, plainFrame
	if t.vm.alert.Load() != 0 {
		t.enterGoAlertly()
	}
	var n int
	switch {
	case fn.Is(value.Builtin):
		n = value.Unwrap[builtinFunction](fn).call(t)
	case fn.Is(value.Host):
		n = t.serve(fn)
	default:
		n = t.callModule(value.Unwrap[lua.LFunction](fn))
	}
	if n == 1 && want == 1 && t.vm.alert.Load() == 0 {
		t.stack[slot], t.top = t.stack[t.top-1], slot+1
		t.depth--
	} else if n == yielding {
		return yielded
	} else {
		if t.vm.alert.Load() != 0 {
			t.leaveGoAlertly()
		}
		t.leave(t.top-n, n)
	}
	return returned
}

// leave ends the current frame, whose n results begin at first.
func (t *Thread) leave(first, n int) {
	if t.hook != nil {
		t.top = first + n
		t.hookReturn()
	}
	f := t.frame()
	slot, want := int(f.slot), int(f.want)
	if want == codegen.All {
		want = n
	}
	t.ensure(slot + want)
	results := t.stack[slot : slot+want]
	for i := range results {
		if i < n {
			results[i] = t.stack[first+i]
		} else {
			results[i] = value.Nil
		}
	}
	t.top = slot + want
	t.depth--
}

// tailCall replaces the running Lua function with the one at slot, or calls any
// other function as usual.
func (t *Thread) tailCall(slot int, in *codegen.Instruction) outcome {
	fn := t.stack[slot]
	if !fn.IsFunction() {
		fn = t.insertCallHandler(slot, in.A.N())
	}
	if !fn.Is(value.Closure) {
		return t.callGo(slot, codegen.All)
	}
	// Whatever may fail does so while the old frame is whole.
	p := value.Unwrap[closure](fn).proto
	t.ensure(t.top + 2*p.Params + 2 + p.Size)
	old := *t.frame()
	t.closeUpvalues(int(old.base))
	n := t.top - slot
	for i, v := range t.stack[slot:t.top] {
		t.stack[int(old.slot)+i] = v
	}
	t.top = int(old.slot) + n
	t.depth--
	t.enter(int(old.slot), int(old.want), min(old.tails, 1<<30)+in.N)
	t.frame().kind = old.kind
	return entered
}
