package lua51

import (
	"unsafe"

	"github.com/luaweave/luaweave/internal/lua51/codegen"
	"github.com/luaweave/luaweave/internal/lua51/value"
)

const (
	minRegisters     = 8
	maxIdleRegisters = 1 << 13 // reset frees a larger stack
	maxIdleFrames    = 1 << 10

	// An error handler has this much room past the limits, in case they were the error.
	spareFrames    = 200
	spareRegisters = 1 << 13
)

// A Thread is a coroutine, or the stack of a call from Go.
type Thread struct {
	vm *VM
	// The length of stack is as far as it may hold anything. A function's value is
	// just below its registers.
	stack  []Value
	top    int     // the end of a Go function's values, or of an open list of Lua's
	frames []frame // the first is no function's
	depth  int     // the index of the innermost

	hook     *hook      // a script's, or watched, or nil
	upvalues []*upvalue // the open ones, in the order of their registers
	globals  *Table     // as set by setfenv(0, ...), or nil
	resumer  *Thread    // that waits for this one
	resumed  *Thread    // that this one waits for

	blocked  int32 // the Go functions under way that a yield cannot cross
	epoch    uint32
	status   status
	hooking  bool
	handling bool // whether an error handler is running

	firstFrames [4]frame
	firstStack  [16]Value
}

// A frame is a call that is under way.
type frame struct {
	pc    *codegen.Instruction // that is being executed, or nil in a Go function
	base  int32                // of its registers or arguments
	slot  int32                // where its results go
	want  int32                // how many, or codegen.All
	tails int32                // the frames that tail calls replaced
	// In a Go function, the memory that only it holds, in units of value.Size. In a
	// Lua function, the last instruction that a hook has seen.
	extra int32
	kind  frameKind
}

type frameKind uint8

const (
	plainFrame    frameKind = iota
	boundaryFrame           // a Lua function that Go called, and execute returns from
	pcallFrame
	xpcallFrame // whose first value is the handler
)

const (
	frameSize  = int(unsafe.Sizeof(frame{}))
	threadSize = int(unsafe.Sizeof(Thread{}))
)

func (t *Thread) init(vm *VM) {
	t.vm, t.stack, t.frames = vm, t.firstStack[:minRegisters], t.firstFrames[:]
	vm.heap.Credit -= int64(threadSize)
}

// reset makes a thread that is not running as good as new.
func (t *Thread) reset() {
	if len(t.stack) == minRegisters {
		*(*[minRegisters]Value)(t.stack) = [minRegisters]Value{}
	} else {
		t.shrink()
	}
	t.top = 0
	if t.globals != nil || t.hook != nil {
		t.globals, t.hook = nil, nil
	}
}

func (t *Thread) shrink() {
	if cap(t.stack) > maxIdleRegisters {
		t.stack, t.upvalues = t.firstStack[:], nil
	}
	if cap(t.frames) > maxIdleFrames {
		t.frames = t.firstFrames[:]
	}
	clear(t.stack)
	t.stack = t.stack[:minRegisters]
}

// Value returns t as a Value.
func (t *Thread) Value() Value { return value.Wrap(value.Thread, t) }

// VM returns the VM that t belongs to.
func (t *Thread) VM() *VM { return t.vm }

func (t *Thread) frame() *frame { return &t.frames[t.depth] }

// function returns the function that a frame is running.
func (t *Thread) function(f *frame) Value { return t.stack[f.base-1] }

// closure returns the Lua function that a frame is running.
func (t *Thread) closure(f *frame) *closure { return value.Unwrap[closure](t.function(f)) }

func (t *Thread) currentGlobals() *Table {
	if t.globals != nil {
		return t.globals
	}
	return t.vm.Globals()
}

// ensure makes the stack at least n long, or raises an error.
func (t *Thread) ensure(n int) {
	if n > len(t.stack) {
		t.ensureMore(n)
	}
}

func (t *Thread) ensureMore(n int) {
	if n > maxRegisters && (!t.handling || n > maxRegisters+spareRegisters) {
		t.faultf("stack overflow (more than %d values)", maxRegisters)
	}
	t.growStack(n)
}

// growStack leaves it to the next tick to see whether there was memory for it,
// since a census cannot make sense of a call that is half made.
func (t *Thread) growStack(n int) {
	n = max(n, min(2*len(t.stack), maxRegisters))
	if n <= cap(t.stack) {
		t.stack = t.stack[:n]
		return
	}
	t.vm.owe(n * value.Size)
	old := t.stack
	t.stack = make([]Value, n)
	copy(t.stack, old)
	for _, u := range t.upvalues {
		u.p = &t.stack[u.register]
	}
	if vm := t.vm; vm.Current == t && len(vm.Values) > 0 {
		vm.Values = t.stack[t.frame().base:][:len(vm.Values)]
	}
	clear(t.firstStack[:])
}

// nextFrame returns a new innermost frame, to be filled in.
func (t *Thread) nextFrame() *frame {
	if t.depth+1 >= len(t.frames) {
		t.growFrames()
	}
	t.depth++
	return &t.frames[t.depth]
}

func (t *Thread) growFrames() {
	limit := maxCallDepth + 1
	if t.handling {
		limit += spareFrames
	}
	if len(t.frames) >= limit {
		t.faultf("stack overflow")
	}
	frames := make([]frame, min(2*len(t.frames), limit))
	t.vm.owe(len(frames) * frameSize)
	copy(frames, t.frames)
	t.frames = frames
}

// Push pushes v. It cannot fail: a stack past its limit is an error when it next
// has to grow for Lua.
func (t *Thread) Push(v Value) {
	if t.top == len(t.stack) {
		t.growForPush()
	}
	t.stack[t.top] = v
	t.top++
}

//go:noinline
func (t *Thread) growForPush() { t.growStack(t.top + 1 + t.top/4) }

// Return pushes v and returns 1, as a builtin's result.
func (t *Thread) Return(v Value) int {
	t.Push(v)
	return 1
}

// push pushes values and returns their number, as a builtin's result.
func (t *Thread) push(values ...Value) int {
	t.ensure(t.top + len(values))
	for i, v := range values {
		t.stack[t.top+i] = v
	}
	t.top += len(values)
	return len(values)
}
