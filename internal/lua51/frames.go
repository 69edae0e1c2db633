package lua51

import (
	"cmp"
	"fmt"
	"iter"
	"strings"
	"unsafe"

	"github.com/luaweave/luaweave/internal/lua51/codegen"
	"github.com/luaweave/luaweave/internal/lua51/value"
)

const maxErrorFrames = 64

// A Frame is a Lua function that is running.
type Frame struct {
	File     string
	Line     int
	Function string // as its caller named it, or else as declared; may be empty
}

// lost is the depth of a level that a tail call replaced.
const lost = 0

// level returns the depth of the frame at a level of the stack, where 0 is the
// running function.
func (t *Thread) level(n int) (depth int, exists bool) {
	for depth = t.depth; depth > 0 && n >= 0; depth-- {
		if n == 0 {
			return depth, true
		}
		if n -= 1 + int(t.frames[depth].tails); n < 0 {
			return lost, true
		}
	}
	return lost, false
}

// isScript reports whether a frame runs Lua that is not hidden.
func (t *Thread) isScript(f *frame) bool { return f.pc != nil && !t.closure(f).proto.Hidden }

// position returns the index of a Lua frame's instruction.
func (t *Thread) position(f *frame) int {
	first := unsafe.SliceData(t.closure(f).proto.Code)
	return int(uintptr(unsafe.Pointer(f.pc))-uintptr(unsafe.Pointer(first))) / codegen.InstructionSize
}

// locals yields the variables that are in scope in a Lua frame.
func (t *Thread) locals(f *frame) iter.Seq[*codegen.Local] {
	return func(yield func(*codegen.Local) bool) {
		pc := t.position(f)
		for _, local := range t.closure(f).proto.Locals {
			if local.Start <= pc && pc < local.End && !yield(local) {
				return
			}
		}
	}
}

func (t *Thread) prefix(f *frame) string {
	return fmt.Sprintf("%s:%d: ", t.closure(f).proto.File, f.pc.Line)
}

// where returns the prefix of an error message that blames a level.
func (t *Thread) where(level int) string {
	if depth, _ := t.level(level); t.isScript(&t.frames[depth]) {
		return t.prefix(&t.frames[depth])
	}
	return ""
}

// innermostScript returns the frame of the innermost script that is running on t,
// or has resumed it or called the Go function that made it. It may be nil.
func (t *Thread) innermostScript() (*Thread, *frame) {
	for ; t != nil; t = t.resumer {
		for depth := t.depth; depth > 0; depth-- {
			if f := &t.frames[depth]; t.isScript(f) {
				return t, f
			}
		}
	}
	return nil, nil
}

// Where returns the position of the innermost script as the prefix of a message,
// or "".
func (t *Thread) Where() string {
	if t, f := t.innermostScript(); f != nil {
		return t.prefix(f)
	}
	return ""
}

// operandName returns the name of a register that f's instruction reads.
func (t *Thread) operandName(f *frame, register int) codegen.Name {
	if f.pc == nil {
		return codegen.Name{}
	}
	return t.closure(f).proto.Operand(t.position(f), register)
}

// calledAs returns the name under which the frame at depth was called.
func (t *Thread) calledAs(depth int) codegen.Name {
	if depth == lost || t.frames[depth].tails > 0 {
		return codegen.Name{}
	}
	if caller := &t.frames[depth-1]; caller.pc != nil {
		switch in := caller.pc; in.Op {
		case codegen.Call, codegen.TailCall, codegen.ForIn:
			return t.operandName(caller, in.A.N())
		}
	}
	return codegen.Name{}
}

// trace appends the thread's Lua frames that are above a depth.
func (t *Thread) trace(frames []Frame, above int) []Frame {
	for depth := t.depth; depth > above && len(frames) < maxErrorFrames; depth-- {
		if f := &t.frames[depth]; t.isScript(f) {
			name, p := t.calledAs(depth).Text, t.closure(f).proto
			if name == "?" {
				name = ""
			}
			frames = append(frames, Frame{p.File, int(f.pc.Line), cmp.Or(name, p.Name)})
		}
	}
	return frames
}

// subject returns the thread that a function of the debug library is about, and
// the number of arguments that it took to name it.
func (t *Thread) subject() (*Thread, int) {
	if v := t.Arg(1); v.Is(value.Thread) {
		return value.Unwrap[Thread](v), 1
	}
	return t, 0
}

// isHidden reports whether a frame runs hidden Lua, or a Go function that such Lua
// called.
func (t *Thread) isHidden(depth int) bool {
	f := &t.frames[depth]
	if f.pc == nil {
		f = &t.frames[depth-1]
	}
	return f.pc != nil && !t.isScript(f)
}

// A span is the levels of a traceback that one frame accounts for.
type span struct{ depth, levels int }

// spans returns what a traceback shows from a level on.
func (t *Thread) spans(first int) (spans []span, total int) {
	add := func(depth, levels int, shown bool) {
		skipped := min(first, levels)
		if first -= skipped; shown && levels > skipped {
			spans, total = append(spans, span{depth, levels - skipped}), total+levels-skipped
		}
	}
	for depth := t.depth; depth > 0; depth-- {
		add(depth, 1, !t.isHidden(depth))
		add(lost, int(t.frames[depth].tails), true)
	}
	return spans, total
}

func debugTraceback(t *Thread) int {
	const head, tail = 12, 10 // the levels shown of a deep stack
	subject, skipped := t.subject()
	var text strings.Builder
	if len(t.args()) > skipped {
		message, ok := toString(t.Arg(skipped + 1))
		if !ok {
			return t.Return(t.Arg(skipped + 1))
		}
		t.hold(len(message))
		text.WriteString(message)
		text.WriteByte('\n')
	}
	first := 0
	if level, ok := t.toNumber(t.Arg(skipped + 2)); ok {
		first = toInt(level)
	} else if subject == t {
		first = 1
	}
	text.WriteString("stack traceback:")
	t.vm.work(subject.depth * frameSize)
	spans, total := subject.spans(max(first, 0))
	passed := 0 // the levels of the spans that have been left behind
	for n := 0; first >= 0 && n < total; n++ {
		if first+n >= head && n < total-tail-1 {
			text.WriteString("\n\t...")
			n = total - tail
		}
		for n >= passed+spans[0].levels {
			passed, spans = passed+spans[0].levels, spans[1:]
		}
		line := subject.describe(spans[0].depth)
		t.hold(len(line))
		text.WriteString("\n\t" + line)
	}
	return t.Return(t.newString(text.String()))
}

// describe returns one line of a traceback.
func (t *Thread) describe(depth int) string {
	if depth == lost {
		return "(tail call): ?"
	}
	f, place, name := &t.frames[depth], "[C]", t.calledAs(depth)
	if f.pc != nil {
		place = fmt.Sprintf("%s:%d", t.closure(f).proto.File, f.pc.Line)
	}
	switch {
	case name.Kind != "" && t.isScript(&t.frames[depth-1]):
		return fmt.Sprintf("%s: in function '%s'", place, name.Text)
	case f.pc == nil:
		return place + ": ?"
	}
	if p := t.closure(f).proto; p.Line > 0 {
		return fmt.Sprintf("%s: in function <%s:%d>", place, p.File, p.Line)
	}
	return place + ": in main chunk"
}
