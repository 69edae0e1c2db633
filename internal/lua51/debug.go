package lua51

import (
	"strings"

	"github.com/luaweave/luaweave/internal/lua51/codegen"
	"github.com/luaweave/luaweave/internal/lua51/value"
	lua "github.com/yuin/gopher-lua"
)

var debugLibrary = library{
	"getfenv":      debugGetfenv,
	"gethook":      debugGetHook,
	"getinfo":      debugGetInfo,
	"getlocal":     debugGetLocal,
	"getmetatable": func(t *Thread) int { return t.Return(t.vm.metatable(t.checkAny(1)).OrNil()) },
	"getregistry":  func(t *Thread) int { return t.Return(t.vm.registry().Value()) },
	"getupvalue":   debugGetUpvalue,
	"setfenv":      debugSetfenv,
	"sethook":      debugSetHook,
	"setlocal":     debugSetLocal,
	"setmetatable": func(t *Thread) int { t.vm.setMetatable(t.Arg(1), t.checkMetatable(2)); return t.Return(value.True) },
	"setupvalue":   debugSetUpvalue,
}

// scriptOf returns the Lua function that v is, unless it is hidden, or else nil.
func scriptOf(v Value) *closure {
	if v.Is(value.Closure) && !value.Unwrap[closure](v).proto.Hidden {
		return value.Unwrap[closure](v)
	}
	return nil
}

func debugGetfenv(t *Thread) int {
	switch v := t.checkAny(1); {
	case v.Is(value.Thread):
		return t.Return(value.Unwrap[Thread](v).currentGlobals().Value())
	case v.Is(value.Userdata):
		return t.Return(value.TableOf(value.Unwrap[lua.LUserData](v).Env).OrNil())
	case v.IsFunction():
		return t.Return(t.environment(v).Value())
	}
	return t.Return(value.Nil)
}

func debugSetfenv(t *Thread) int {
	switch env, v := t.CheckTable(2), t.Arg(1); {
	case v.Is(value.Thread):
		value.Unwrap[Thread](v).globals = env
	case v.Is(value.Userdata):
		value.Unwrap[lua.LUserData](v).Env = t.vm.forUserdata(env).(*lua.LTable)
	case scriptOf(v) != nil:
		t.vm.setEnvironment(scriptOf(v), env)
	default:
		t.errorf("'setfenv' cannot change environment of given object")
	}
	return t.Return(t.Arg(1))
}

func debugGetInfo(t *Thread) int {
	subject, skipped := t.subject()
	options := t.optString(skipped+2, "flnSu")
	fn, depth := t.Arg(skipped+1), lost
	if level, ok := t.toNumber(fn); ok {
		if depth, ok = subject.level(toInt(level)); !ok {
			return t.Return(value.Nil)
		}
		if fn = value.Nil; depth != lost {
			fn = subject.function(&subject.frames[depth])
		}
	} else if !fn.IsFunction() {
		t.argError(skipped+1, "function or level expected")
	}
	if strings.Trim(options, "flnSuL") != "" {
		t.argError(skipped+2, "invalid option")
	}
	info := value.NewTable(&t.vm.heap, 0, 12)
	t.Push(info.Value())
	for _, option := range "SlnuLf" {
		if strings.ContainsRune(options, option) {
			subject.addInfo(info, option, fn, depth)
		}
	}
	return 1
}

func (t *Thread) setNamed(table *Table, name string, v Value) {
	table.Set(&t.vm.heap, value.String(name), v)
}

// addInfo sets the fields of one option of getinfo. The depth is lost for a
// function that is not running, and the function is nil for a lost tail call.
func (t *Thread) addInfo(info *Table, option rune, fn Value, depth int) {
	var proto *codegen.Proto
	if fn.Is(value.Closure) {
		proto = value.Unwrap[closure](fn).proto
	}
	switch option {
	case 'S':
		what, source, short, first, last := "C", "=[C]", "[C]", -1, -1
		if fn.IsNil() {
			what, source, short = "tail", "=(tail call)", "(tail call)"
		} else if proto != nil {
			what, source, short, first, last = "Lua", proto.Origin, displayName(proto.Origin, runTimeWidth), proto.Line, proto.LastLine
			if first == 0 {
				what = "main"
			}
		}
		t.setNamed(info, "what", value.String(what))
		t.setNamed(info, "source", value.String(source))
		t.setNamed(info, "short_src", value.String(short))
		t.setNamed(info, "linedefined", value.Int(first))
		t.setNamed(info, "lastlinedefined", value.Int(last))
	case 'l':
		line := -1
		if pc := t.frames[depth].pc; pc != nil {
			line = int(pc.Line)
		}
		t.setNamed(info, "currentline", value.Int(line))
	case 'n':
		name := t.calledAs(depth)
		if t.setNamed(info, "namewhat", value.String(name.Kind)); name.Kind != "" || fn.IsNil() {
			t.setNamed(info, "name", value.String(name.Text))
		}
	case 'u':
		count := 0
		if proto != nil {
			count = len(proto.Upvalues)
		}
		t.setNamed(info, "nups", value.Int(count))
	case 'f':
		t.setNamed(info, "func", fn)
	case 'L':
		if proto != nil {
			lines := value.NewTable(&t.vm.heap, 0, 0)
			t.setNamed(info, "activelines", lines.Value())
			for _, in := range proto.Code {
				lines.SetInt(&t.vm.heap, int(in.Line), value.True)
			}
		}
	}
}

// checkLocal finds the local variable that the arguments name. It returns a nil
// slot if there is none.
func (t *Thread) checkLocal() (name Value, slot *Value) {
	subject, skipped := t.subject()
	depth, exists := subject.level(t.checkInt(skipped + 1))
	if !exists {
		t.argError(skipped+1, "level out of range")
	}
	wanted := t.checkInt(skipped+2) - 1
	if f := &subject.frames[depth]; f.pc != nil {
		for local := range subject.locals(f) {
			if local.Register == wanted {
				return value.String(local.Name), &subject.stack[int(f.base)+wanted]
			}
		}
	}
	return value.Nil, nil
}

func debugGetLocal(t *Thread) int {
	name, slot := t.checkLocal()
	if slot == nil {
		return t.Return(name)
	}
	return t.push(name, visible(*slot))
}

func debugSetLocal(t *Thread) int {
	_, skipped := t.subject()
	name, slot := t.checkLocal()
	if v := t.checkAny(skipped + 3); slot != nil {
		*slot = v
	}
	return t.Return(name)
}

// checkUpvalue is like checkLocal.
func (t *Thread) checkUpvalue() (name Value, slot *Value) {
	n, fn := t.checkInt(2), t.checkFunction(1)
	if c := scriptOf(fn); c != nil && 1 <= n && n <= len(c.upvalues) {
		return value.String(c.proto.Upvalues[n-1].Name), c.upvalues[n-1].p
	}
	return value.Nil, nil
}

func debugGetUpvalue(t *Thread) int {
	if name, slot := t.checkUpvalue(); slot != nil {
		return t.push(name, *slot)
	}
	return 0
}

func debugSetUpvalue(t *Thread) int {
	v := t.checkAny(3)
	if name, slot := t.checkUpvalue(); slot != nil {
		*slot = v
		return t.Return(name)
	}
	return 0
}
