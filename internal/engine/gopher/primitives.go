package gopher

import lua "github.com/yuin/gopher-lua"

func (vm *VM) Primitives() Value {
	t := newTable(0, 8)
	t.RawSetString("globals", vm.lua.Globals())
	t.RawSetString("objects", vm.objects)
	resume := vm.lua.Globals().RawGetString("coroutine").(*lua.LTable).RawGetString("resume")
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
			vm.lua.MarkArray(L.CheckTable(1))
			L.SetTop(1)
			return 1
		},
		"copy":  vm.copyTable,
		"guard": vm.guard,
		"resume": func(L *lua.LState) int {
			L.Insert(resume, 1)
			L.Call(1, 2)
			if L.Get(1) == lua.LFalse {
				L.Error(L.Get(2), 0)
			}
			return 2
		},
	} {
		t.RawSetString(name, newFunction(f))
	}
	return t
}

func (vm *VM) copyTable(L *lua.LState) int {
	from, to := L.CheckTable(1), newTable(0, 8)
	for key, value := range vm.Entries(from) {
		vm.lua.RawSet(to, key, value)
	}
	L.Push(to)
	return 1
}

func (vm *VM) guard(L *lua.LState) int {
	t, key := L.CheckTable(1), L.Get(2)
	vm.lua.RawSet(t, key, lua.LTrue)
	defer vm.lua.RawSet(t, key, lua.LNil)
	L.Call(L.GetTop()-3, lua.MultRet)
	return L.GetTop() - 2
}
