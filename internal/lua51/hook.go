package lua51

import (
	"strings"

	"github.com/luaweave/luaweave/internal/lua51/codegen"
	"github.com/luaweave/luaweave/internal/lua51/value"
)

// A hook is what a script asked of debug.sethook. It sees nothing of hidden Lua, nor
// of itself.
type hook struct {
	function              Value
	calls, returns, lines bool
	count                 int // of instructions between two events, or 0 for none
	counted               int
}

// watched is the hook of a thread that has none of its own, and that only the Watcher
// needs to see each instruction of.
var watched = new(hook)

// setHook sets a script's hook, or with nil removes it.
func (t *Thread) setHook(h *hook) {
	if h == nil && t.vm.alert.Load()&(tracing|counting) != 0 {
		h = watched
	}
	if t.hook == nil && h != nil {
		for depth := t.depth; depth > 0; depth-- {
			if f := &t.frames[depth]; f.pc != nil {
				f.extra = int32(t.position(f))
			}
		}
	}
	t.hook = h
}

// pause runs body between two of the thread's instructions. It may make calls.
func (t *Thread) pause(body func()) {
	top, hooking := t.top, t.hooking
	t.top, t.hooking = t.extent(), true
	t.vm.pinned++
	defer func() {
		t.hooking = hooking
		t.vm.pinned--
	}()
	body()
	t.top = top
}

// fire calls the script's hook.
func (t *Thread) fire(event string, line Value) {
	if h := t.hook; h != nil && h != watched && !t.hooking && !t.isHidden(t.depth) {
		t.pause(func() { t.call(h.function, value.String(event), line) })
	}
}

func (t *Thread) hookCall() {
	if t.hook.calls {
		t.fire("call", value.Nil)
	}
	if t.isScript(t.frame()) && t.isTraced() {
		t.vm.config.Watcher.Called()
	}
}

func (t *Thread) hookReturn() {
	if !t.hook.returns {
		return
	}
	t.fire("return", value.Nil)
	for tails := t.frame().tails; tails > 0 && t.hook != nil && !t.hooking; tails-- {
		t.vm.work(int(tails))
		t.fire("tail return", value.Nil)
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
	if h.count > 0 {
		if h.counted++; h.counted >= h.count {
			h.counted = 0
			t.fire("count", value.Nil)
		}
	}
	newLine := !in.IsGlue() && (last == 0 || pc <= last || in.Line != skip(in, last-pc).Line)
	if h.lines && newLine {
		t.fire("line", value.Int(int(in.Line)))
	}
	t.watchInstruction(newLine)
}

func debugSetHook(t *Thread) int {
	subject, skipped := t.subject()
	var h *hook
	if !t.lacks(skipped + 1) {
		mask := t.checkString(skipped + 2)
		h = &hook{
			function: t.checkFunction(skipped + 1), count: max(t.optInt(skipped+3, 0), 0),
			calls: strings.Contains(mask, "c"), returns: strings.Contains(mask, "r"), lines: strings.Contains(mask, "l"),
		}
		t.vm.alert.Or(scriptHooks)
	}
	if subject.setHook(h); subject.status == notCoroutine {
		t.vm.mainHook = h
	}
	return 0
}

func debugGetHook(t *Thread) int {
	subject, _ := t.subject()
	if subject.hook == nil || subject.hook == watched {
		return t.push(value.Nil, value.String(""), value.Int(0))
	}
	h, mask := subject.hook, ""
	for i, set := range [...]bool{h.calls, h.returns, h.lines} {
		if set {
			mask += "crl"[i : i+1]
		}
	}
	return t.push(h.function, value.String(mask), value.Int(h.count))
}
