package gopher

import (
	"github.com/luaweave/luaweave/internal/lua51"
	"github.com/luaweave/luaweave/internal/lua51/table"
	lua "github.com/yuin/gopher-lua"
)

func (vm *VM) Primitives() Value {
	t := table.New(0, 8)
	table.SetString(t, "globals", vm.lua.Globals())
	table.SetString(t, "objects", vm.objects)
	for name, f := range map[string]lua.LGFunction{
		"enter": func(L *lua.LState) int {
			vm.enter(L.CheckTable(1))
			return 0
		},
		"current": func(L *lua.LState) int {
			L.Push(vm.world)
			return 1
		},
		"array": func(L *lua.LState) int {
			table.MarkArray(L.CheckTable(1))
			L.SetTop(1)
			return 1
		},
		"is_array": func(L *lua.LState) int {
			L.Push(lua.LBool(table.IsArray(L.CheckTable(1))))
			return 1
		},
		"copy": func(L *lua.LState) int {
			L.Push(table.Copy(L.CheckTable(1)))
			return 1
		},
		"guard": guard,
		"resume": func(L *lua.LState) int {
			lua51.Resume(L)
			L.SetTop(3)
			return 3
		},
	} {
		table.SetString(t, name, newFunction(f))
	}
	return t
}

func guard(L *lua.LState) int {
	t, key := L.CheckTable(1), L.Get(2)
	table.Set(t, key, lua.LTrue)
	defer table.Set(t, key, lua.LNil)
	L.Call(L.GetTop()-3, lua.MultRet)
	return L.GetTop() - 2
}
