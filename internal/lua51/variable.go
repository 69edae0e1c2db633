package lua51

import "github.com/luaweave/luaweave/internal/lua51/value"

// Paused is a builtin that returns, during a Watcher's event, the world of the
// call and the error, if there is one.
func Paused(t *Thread) int { return t.push(t.vm.watch.world.OrNil(), t.vm.watch.raised) }

// Variable is a builtin that takes a level of [VM.Stack], counting from 0, a kind,
// and a number from 1. It returns the name and value of that variable, or nothing.
// A fourth argument is assigned to a local or an upvalue.
func Variable(t *Thread) int {
	level, kind, n := t.checkInt(1), t.checkString(2), t.checkInt(3)
	for subject, f := range t.vm.levels {
		if level--; level >= 0 {
			continue
		}
		if f.pc == nil || n < 1 {
			break
		}
		name, slot := subject.variable(f, kind, n)
		if slot == nil {
			break
		}
		if len(t.args()) > 3 {
			*slot = t.Arg(4)
		}
		return t.push(value.String(name), visible(*slot))
	}
	return 0
}

func (t *Thread) variable(f *frame, kind string, n int) (name string, slot *Value) {
	c := t.closure(f)
	switch p := c.proto; {
	case kind == "local":
		for local := range t.locals(f) {
			if local.Register != n-1 {
				continue
			}
			if name = local.Name; p.HasArg && !p.NeedsArg && local.Register == p.Params {
				name = "(arg)"
			}
			return name, &t.stack[int(f.base)+local.Register]
		}
	case kind == "upvalue" && n <= len(c.upvalues):
		return p.Upvalues[n-1].Name, c.upvalues[n-1].p
	case kind == "vararg" && p.Vararg && n <= len(t.varargs(f)):
		return "...", &t.varargs(f)[n-1]
	case kind == "environment" && n == 1:
		return "_ENV", new(c.env.Value())
	}
	return "", nil
}
