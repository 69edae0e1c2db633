package lua51

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/luaweave/luaweave/internal/lua51/codegen"
	"github.com/luaweave/luaweave/internal/lua51/private"
	lua "github.com/yuin/gopher-lua"
)

const maxErrorFrames = 64

// A Frame is a Lua function that was running when an error was raised.
type Frame struct {
	File     string
	Line     int
	Function string // as its caller named it, or else as declared; may be empty
}

// innermost returns the frame at level 0. gopher-lua drops the frame of a yield,
// so a suspended coroutine gets a stand-in.
func (t *thread) innermost() *private.Frame {
	if t.coroutine.status == suspended {
		return &private.Frame{Fn: t.vm.function(coroutineYield), Parent: t.frame()}
	}
	return t.frame()
}

// level returns the frame at a level of the stack, where 0 is the running
// function. The frame is nil at a level that a tail call replaced.
func (t *thread) level(n int) (frame *private.Frame, exists bool) {
	for f := t.innermost(); f != nil && n >= 0; f = f.Parent {
		if n == 0 {
			return f, true
		}
		if n -= 1 + f.TailCall; n < 0 {
			return nil, true
		}
	}
	return nil, false
}

func isLua(f *private.Frame) bool { return f != nil && !f.Fn.IsG }

func currentLine(f *private.Frame) int { return f.Fn.Proto.DbgSourcePositions[max(f.Pc-1, 0)] }

func prefix(f *private.Frame) string {
	return fmt.Sprintf("%s:%d: ", f.Fn.Proto.SourceName, currentLine(f))
}

// where returns the prefix of an error message that blames a level.
func (t *thread) where(level int) string {
	if f, _ := t.level(level); f != nil && t.vm.isScript(f.Fn) {
		return prefix(f)
	}
	return ""
}

func (vm *VM) isScript(fn *lua.LFunction) bool { return !fn.IsG && fn.Proto.SourceName != vm.hidden }

// Where returns the position of the innermost script that is running on L or has
// resumed it, as the prefix of a message, or "".
func Where(L *lua.LState) string {
	for t := threadOf(L); t != nil; t = t.coroutine.resumer {
		for f := t.frame(); f != nil; f = f.Parent {
			if t.vm.isScript(f.Fn) {
				return prefix(f)
			}
		}
	}
	return ""
}

// operandName returns the name of a register that f's instruction reads.
func operandName(f *private.Frame, register int) codegen.Name {
	if !isLua(f) {
		return codegen.Name{}
	}
	return codegen.NamesOf(f.Fn.Proto).Operand(f.Pc-1, register)
}

// calledAs returns the name under which f was called.
func calledAs(f *private.Frame) codegen.Name {
	if caller := f.Parent; isLua(caller) && f.TailCall == 0 && caller.Pc > 0 {
		switch in := codegen.Instruction(caller.Fn.Proto.Code[caller.Pc-1]); in.Op() {
		case lua.OP_CALL, lua.OP_TAILCALL, lua.OP_TFORLOOP:
			return operandName(caller, in.A())
		}
	}
	return codegen.Name{}
}

// trace appends the thread's Lua frames.
func (t *thread) trace(frames []Frame) []Frame {
	for f := t.frame(); f != nil && len(frames) < maxErrorFrames; f = f.Parent {
		if t.vm.isScript(f.Fn) {
			name := calledAs(f).Text
			if name == "?" {
				name = ""
			}
			name = cmp.Or(name, codegen.NamesOf(f.Fn.Proto).Function)
			frames = append(frames, Frame{f.Fn.Proto.SourceName, currentLine(f), name})
		}
	}
	return frames
}

// subject returns the thread that a function of the debug library is about, and
// the number of arguments that it took to name it.
func (t *thread) subject() (*thread, int) {
	if L, ok := t.arg(1).(*lua.LState); ok {
		return threadOf(L), 1
	}
	return t, 0
}

func debugTraceback(t *thread) int {
	const head, tail = 12, 10 // the levels shown of a deep stack
	subject, skipped := t.subject()
	var text strings.Builder
	if t.L.GetTop() > skipped {
		message, ok := toString(t.arg(skipped + 1))
		if !ok {
			return t.push(t.arg(skipped + 1))
		}
		text.WriteString(message + "\n")
	}
	first := 0
	if level, ok := toNumber(t.arg(skipped + 2)); ok {
		first = toInt(level)
	} else if subject == t {
		first = 1
	}
	levels := 0
	for f := subject.innermost(); f != nil; f = f.Parent {
		levels += 1 + f.TailCall
	}
	text.WriteString("stack traceback:")
	for n := first; 0 <= n && n < levels; n++ {
		if n >= head && n < levels-tail-1 {
			text.WriteString("\n\t...")
			n = levels - tail
		}
		f, _ := subject.level(n)
		text.WriteString("\n\t" + describe(f))
	}
	return t.push(t.join("", text.String()))
}

// describe returns one line of a traceback.
func describe(f *private.Frame) string {
	if f == nil {
		return "(tail call): ?"
	}
	place, name := "[C]", calledAs(f)
	if isLua(f) {
		place = fmt.Sprintf("%s:%d", f.Fn.Proto.SourceName, currentLine(f))
	}
	switch {
	case name.Kind != "":
		return fmt.Sprintf("%s: in function '%s'", place, name.Text)
	case f.Fn.IsG:
		return place + ": ?"
	case f.Fn.Proto.LineDefined == 0:
		return place + ": in main chunk"
	}
	return fmt.Sprintf("%s: in function <%s:%d>", place, f.Fn.Proto.SourceName, f.Fn.Proto.LineDefined)
}
