package lua51

import (
	"strings"

	"github.com/luaweave/luaweave/internal/lua51/codegen"
	"github.com/luaweave/luaweave/internal/lua51/value"
)

// An Event is what a Hook is called for. The names are Lua's.
type Event string

const (
	CallEvent       Event = "call"
	ReturnEvent     Event = "return"
	TailReturnEvent Event = "tail return" // one for each frame that a tail call replaced
	LineEvent       Event = "line"
	CountEvent      Event = "count"
)

// A Hook watches a thread run. It sees nothing of hidden Lua, nor of itself.
type Hook struct {
	Calls, Returns, Lines bool
	// Count is the number of instructions between two CountEvents, or 0 for none.
	Count int
	// Func may look at the thread, whose innermost frame is the one that the event
	// is about, and may make calls. The line is that of a LineEvent, or else 0.
	Func func(t *Thread, event Event, line int)

	counted  int
	function Value // that debug.sethook was given
}

// SetHook sets the hook of every thread that a script has not given one, from its
// next call or resumption on. Nil removes it.
func (vm *VM) SetHook(h *Hook) { vm.hook = h }

// setHook sets a script's hook, or with nil goes back to the VM's.
func (t *Thread) setHook(own *Hook) {
	if t.hook == nil {
		for depth := t.depth; depth > 0; depth-- {
			if f := &t.frames[depth]; f.pc != nil {
				f.extra = int32(t.position(f))
			}
		}
	}
	if t.hook, t.ownHook = own, own != nil; own == nil {
		t.hook = t.vm.hook
	}
}

func (t *Thread) fire(event Event, line int) {
	if t.hook == nil || t.hooking || t.isHidden(t.depth) {
		return
	}
	top := t.top
	t.top, t.hooking = t.extent(), true
	t.vm.pinned++
	defer func() {
		t.hooking = false
		t.vm.pinned--
	}()
	t.hook.Func(t, event, line)
	t.top = top
}

func (t *Thread) hookCall() {
	if t.hook.Calls {
		t.fire(CallEvent, 0)
	}
}

func (t *Thread) hookReturn() {
	if !t.hook.Returns {
		return
	}
	t.fire(ReturnEvent, 0)
	for tails := t.frame().tails; tails > 0 && t.hook != nil && !t.hooking; tails-- {
		t.vm.work(int(tails))
		t.fire(TailReturnEvent, 0)
	}
}

// hookInstruction comes before each instruction of a thread with a hook.
func (t *Thread) hookInstruction(in *codegen.Instruction) {
	f, h := t.frame(), t.hook
	if h == nil || t.hooking {
		return
	}
	f.pc = in
	pc, last := int32(t.position(f)), f.extra
	if !in.IsGlue() {
		f.extra = pc
	}
	if h.counted++; h.Count > 0 && h.counted >= h.Count {
		h.counted = 0
		t.fire(CountEvent, 0)
	}
	if h.Lines && !in.IsGlue() && (last == 0 || pc <= last || in.Line != skip(in, last-pc).Line) {
		t.fire(LineEvent, int(in.Line))
	}
}

func debugSetHook(t *Thread) int {
	subject, skipped := t.subject()
	var hook *Hook
	if !t.lacks(skipped + 1) {
		mask := t.checkString(skipped + 2)
		function := t.checkFunction(skipped + 1)
		hook = &Hook{
			Calls: strings.Contains(mask, "c"), Returns: strings.Contains(mask, "r"), Lines: strings.Contains(mask, "l"),
			Count: max(t.optInt(skipped+3, 0), 0), function: function,
			Func: func(t *Thread, event Event, line int) {
				where := value.Nil
				if event == LineEvent {
					where = value.Int(line)
				}
				t.call(function, value.String(string(event)), where)
			},
		}
	}
	if subject.setHook(hook); subject.status == notCoroutine {
		t.vm.mainHook = hook
	}
	return 0
}

func debugGetHook(t *Thread) int {
	subject, _ := t.subject()
	if !subject.ownHook {
		return t.push(value.Nil, value.String(""), value.Int(0))
	}
	h, mask := subject.hook, ""
	for i, set := range [...]bool{h.Calls, h.Returns, h.Lines} {
		if set {
			mask += "crl"[i : i+1]
		}
	}
	return t.push(h.function, value.String(mask), value.Int(h.Count))
}
