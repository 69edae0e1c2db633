package gopher

import (
	"sync"

	"github.com/luaweave/luaweave/internal/lua51"
	"github.com/luaweave/luaweave/internal/lua51/value"
)

var primitives = sync.OnceValue(func() lua51.Template {
	return lua51.NewTemplate(map[string]lua51.Builtin{
		"array": func(t *lua51.Thread) int {
			t.CheckTable(1).MarkArray()
			return t.Return(t.Arg(1))
		},
		"bit":     func(t *lua51.Thread) int { return t.Return(lua51.Bit().New(t.Heap()).Value()) },
		"copy":    func(t *lua51.Thread) int { return t.Return(t.CheckTable(1).Copy(t.Heap()).Value()) },
		"current": func(t *lua51.Thread) int { return t.Return(t.VM().World().Value()) },
		"enter": func(t *lua51.Thread) int {
			t.VM().Enter(t.CheckTable(1))
			return 0
		},
		"guard":   guard,
		"looping": looping,
		"mark_like": func(t *lua51.Thread) int {
			t.CheckTable(1).MarkLike(t.CheckTable(2))
			return t.Return(t.Arg(1))
		},
		"paused":   lua51.Paused,
		"resume":   lua51.Resume,
		"variable": lua51.Variable,
	}, map[string]Value{"globals": {}, "hooks": {}, "objects": {}, "setup": {}})
})

func (vm *VM) Primitives() Value {
	h := &vm.lua.Made
	t := primitives().New(h)
	t.Set(h, value.String("globals"), vm.lua.Builtins().Value())
	t.Set(h, value.String("hooks"), vm.lua.Hooks.Value())
	t.Set(h, value.String("objects"), vm.lua.Objects.Value())
	if vm.setup != nil {
		t.Set(h, value.String("setup"), lua51.Static(vm.setup))
	}
	return t.Value()
}

func guard(t *lua51.Thread) int {
	guarded, key := t.CheckTable(1), t.Arg(2)
	guarded.Set(t.Heap(), key, value.True)
	defer guarded.Set(t.Heap(), key, value.Nil)
	return t.CallRestGuarded(3, key)
}

func looping(t *lua51.Thread) int {
	subject := t
	if !t.Arg(2).IsNil() {
		subject = t.CheckThread(2)
	}
	t.Push(value.Int(subject.Looping(t.Arg(1))))
	t.Push(subject.Value())
	return 2
}
