package lua51

import (
	"slices"

	"github.com/luaweave/luaweave/internal/lua51/codegen"
	"github.com/luaweave/luaweave/internal/lua51/private"
	lua "github.com/yuin/gopher-lua"
)

// An openUpvalue is a local variable that closures share while it is in scope.
type openUpvalue struct {
	*lua.Upvalue
	register int
}

// closure makes a function of proto. The words after f's instruction say where
// its upvalues come from.
func (t *thread) closure(f *private.Frame, proto *lua.FunctionProto) *lua.LFunction {
	upvalues := make([]*lua.Upvalue, proto.NumUpvalues)
	for i := range upvalues {
		from := codegen.Instruction(f.Fn.Proto.Code[f.Pc])
		f.Pc++
		if from.Op() == lua.OP_MOVE {
			upvalues[i] = t.upvalue(f.LocalBase + from.B())
		} else {
			upvalues[i] = f.Fn.Upvalues[from.B()]
		}
	}
	return &lua.LFunction{Env: f.Fn.Env, Proto: proto, Upvalues: upvalues}
}

// upvalue returns the upvalue of a register of the running function.
func (t *thread) upvalue(register int) *lua.Upvalue {
	i := len(t.upvalues)
	for i > 0 && t.upvalues[i-1].register >= register {
		i--
	}
	if i == len(t.upvalues) || t.upvalues[i].register != register {
		t.upvalues = slices.Insert(t.upvalues, i, openUpvalue{t.Registers.OpenUpvalue(register), register})
	}
	return t.upvalues[i].Upvalue
}

// closeUpvalues ends the scope of the registers from first on.
func (t *thread) closeUpvalues(first int) {
	for len(t.upvalues) > 0 && t.upvalues[len(t.upvalues)-1].register >= first {
		t.closeLastUpvalue()
	}
}

func (t *thread) closeLastUpvalue() {
	last := len(t.upvalues) - 1
	u := t.upvalues[last].Upvalue
	value := u.Value()
	*u = lua.Upvalue{} // u.Close would keep all the thread's registers alive
	u.SetValue(value)
	t.upvalues[last], t.upvalues = openUpvalue{}, t.upvalues[:last]
}
