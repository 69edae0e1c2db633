package lua51

import (
	"strings"

	"github.com/luaweave/luaweave/internal/lua51/codegen"
	"github.com/luaweave/luaweave/internal/lua51/private"
	"github.com/luaweave/luaweave/internal/lua51/table"
	lua "github.com/yuin/gopher-lua"
)

func (vm *VM) openDebug() {
	vm.open("debug", library{
		"getfenv":      debugGetfenv,
		"gethook":      func(t *thread) int { return t.push(lua.LNil, lua.LString(""), t.integer(0)) },
		"getinfo":      debugGetInfo,
		"getlocal":     debugGetLocal,
		"getmetatable": func(t *thread) int { return t.pushMetatable(t.checkAny(1)) },
		"getregistry":  func(t *thread) int { return t.push(t.L.G.Registry) },
		"getupvalue":   debugGetUpvalue,
		"setfenv":      debugSetfenv,
		"sethook":      debugSetHook,
		"setlocal":     debugSetLocal,
		"setmetatable": func(t *thread) int { vm.setMetatable(t.arg(1), t.checkMetatable(2)); return t.push(lua.LTrue) },
		"setupvalue":   debugSetUpvalue,
	})
}

func debugGetfenv(t *thread) int {
	if L, ok := t.checkAny(1).(*lua.LState); ok {
		return t.push(threadOf(L).currentGlobals())
	}
	if env, ok := t.L.GetFEnv(t.arg(1)).(*lua.LTable); ok && env != nil {
		return t.push(env)
	}
	return t.push(lua.LNil)
}

func debugSetfenv(t *thread) int {
	switch env := t.checkTable(2); v := t.arg(1).(type) {
	case *lua.LState:
		threadOf(v).globals = env
	case *lua.LFunction, *lua.LUserData:
		t.L.SetFEnv(v, env)
	default:
		t.errorf("'setfenv' cannot change environment of given object")
	}
	return t.push(t.arg(1))
}

func debugGetInfo(t *thread) int {
	subject, skipped := t.subject()
	options := t.optString(skipped+2, "flnSu")
	var frame *private.Frame
	fn, isFunction := t.arg(skipped + 1).(*lua.LFunction)
	if level, ok := toNumber(t.arg(skipped + 1)); ok {
		if frame, ok = subject.level(toInt(level)); !ok {
			return t.push(lua.LNil)
		}
		if frame != nil {
			fn = frame.Fn
		}
	} else if !isFunction {
		t.argError(skipped+1, "function or level expected")
	}
	if strings.Trim(options, "flnSuL") != "" {
		t.argError(skipped+2, "invalid option")
	}
	info := table.New(0, 12)
	for _, option := range options {
		t.addInfo(info, option, fn, frame)
	}
	return t.push(info)
}

// addInfo sets the fields of one option of getinfo. The frame is nil for a
// function that is not running, and the function too for a lost tail call.
func (t *thread) addInfo(info *lua.LTable, option rune, fn *lua.LFunction, frame *private.Frame) {
	switch {
	case option == 'S':
		what, source, first, last := "tail", "=(tail call)", -1, -1
		if fn != nil && fn.IsG {
			what, source = "C", "=[C]"
		} else if fn != nil {
			what, source, first, last = "Lua", "@"+fn.Proto.SourceName, fn.Proto.LineDefined, fn.Proto.LastLineDefined
			if first == 0 {
				what = "main"
			}
		}
		table.SetString(info, "what", lua.LString(what))
		table.SetString(info, "source", lua.LString(source))
		table.SetString(info, "short_src", lua.LString(source[1:]))
		table.SetString(info, "linedefined", t.integer(first))
		table.SetString(info, "lastlinedefined", t.integer(last))
	case option == 'l':
		line := -1
		if isLua(frame) {
			line = currentLine(frame)
		}
		table.SetString(info, "currentline", t.integer(line))
	case option == 'n':
		var name codegen.Name
		if frame != nil {
			name = calledAs(frame)
		}
		if table.SetString(info, "namewhat", lua.LString(name.Kind)); name.Kind != "" {
			table.SetString(info, "name", lua.LString(name.Text))
		}
	case option == 'u' && fn != nil:
		table.SetString(info, "nups", t.integer(len(fn.Upvalues)))
	case option == 'f' && fn != nil:
		table.SetString(info, "func", fn)
	case option == 'L' && fn != nil && !fn.IsG:
		lines := table.New(0, 0)
		for _, line := range fn.Proto.DbgSourcePositions {
			table.Set(lines, t.integer(line), lua.LTrue)
		}
		table.SetString(info, "activelines", lines)
	}
}

// checkLocal finds the local variable that the arguments name. It returns a nil
// slot if there is none.
func (t *thread) checkLocal() (name lua.LValue, slot *lua.LValue) {
	subject, skipped := t.subject()
	f, exists := subject.level(t.checkInt(skipped + 1))
	if !exists {
		t.argError(skipped+1, "level out of range")
	}
	wanted, register := t.checkInt(skipped+2)-1, 0
	if !isLua(f) {
		return lua.LNil, nil
	}
	for _, local := range f.Fn.Proto.DbgLocals {
		if local.StartPc >= f.Pc || f.Pc > local.EndPc {
			continue
		}
		if register == wanted {
			return lua.LString(local.Name), &subject.Registers.Array[f.LocalBase+register]
		}
		register++
	}
	return lua.LNil, nil
}

func debugGetLocal(t *thread) int {
	name, slot := t.checkLocal()
	if slot == nil || *slot == nil {
		return t.push(name)
	}
	return t.push(name, *slot)
}

func debugSetLocal(t *thread) int {
	_, skipped := t.subject()
	name, slot := t.checkLocal()
	if value := t.checkAny(skipped + 3); slot != nil {
		*slot = value
	}
	return t.push(name)
}

func debugGetUpvalue(t *thread) int {
	if name, value := t.L.GetUpvalue(t.checkFunction(1), t.checkInt(2)); name != "" {
		return t.push(lua.LString(name), value)
	}
	return 0
}

func debugSetUpvalue(t *thread) int {
	if name := t.L.SetUpvalue(t.checkFunction(1), t.checkInt(2), t.checkAny(3)); name != "" {
		return t.pushString(name)
	}
	return 0
}

// debugSetHook can only turn hooks off, which libraries do to be safe.
func debugSetHook(t *thread) int {
	if _, skipped := t.subject(); !t.lacks(skipped + 1) {
		t.errorf("debug hooks are not supported on this engine")
	}
	return 0
}
