package gopher

import (
	"iter"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/internal/engine/contract"
	lua "github.com/yuin/gopher-lua"
)

func (vm *VM) Count() int { return vm.count }

func (vm *VM) Value(i int) Value {
	if i >= vm.count {
		return lua.LNil
	}
	return vm.thread.Get(i + 1)
}

func (vm *VM) Kind(v Value) contract.Kind {
	switch v.(type) {
	case lua.LNumber:
		return contract.KindFloat
	case lua.LString:
		return contract.KindString
	case *lua.LTable:
		return contract.KindTable
	case *lua.LNilType:
		return contract.KindNil
	case lua.LBool:
		return contract.KindBool
	case object:
		return contract.KindObject
	case *lua.LFunction:
		return contract.KindFunction
	}
	if v.Type() == lua.LTThread {
		return contract.KindThread
	}
	return contract.KindUserdata
}

func (vm *VM) AsBool(v Value) bool              { return bool(v.(lua.LBool)) }
func (vm *VM) AsInteger(v Value) int64          { return int64(v.(lua.LNumber)) }
func (vm *VM) AsFloat(v Value) float64          { return float64(v.(lua.LNumber)) }
func (vm *VM) AsString(v Value) string          { return string(v.(lua.LString)) }
func (vm *VM) AsBytes(v Value) []byte           { return []byte(v.(lua.LString)) }
func (vm *VM) AsObject(v Value) contract.Object { return v.(object).Object }

func (vm *VM) Items(table Value) (n int, ok bool) {
	var greatest lua.LNumber
	for key := range vm.Entries(table) {
		i, isNumber := key.(lua.LNumber)
		if !isNumber || i < 1 || i != lua.LNumber(int64(i)) {
			return 0, false
		}
		n, greatest = n+1, max(greatest, i)
	}
	return n, greatest == lua.LNumber(n)
}

func (vm *VM) Item(table Value, i int) Value { return table.(*lua.LTable).RawGetInt(i + 1) }

func (vm *VM) IsArray(table Value) bool { return vm.lua.IsArray(table.(*lua.LTable)) }

func (vm *VM) Entries(table Value) iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		t := table.(*lua.LTable)
		for key, value := vm.lua.Next(t, lua.LNil); key != lua.LNil && yield(key, value); {
			key, value = vm.lua.Next(t, key)
		}
	}
}

func (vm *VM) Field(table Value, s *contract.Struct, i int) (Value, *contract.Failure[Value]) {
	t, name := table.(*lua.LTable), s.Names[i]
	value := t.RawGetString(name)
	if value == lua.LNil && vm.lua.Metatable(t) != nil {
		var failure *contract.Failure[Value]
		if value, failure = vm.inherited(t, name); failure != nil {
			return lua.LNil, failure
		}
	}
	if value != lua.LNil {
		return value, nil
	}
	var least string
	for k, v := range vm.Entries(t) {
		key, _ := k.(lua.LString)
		if key != "" && strings.EqualFold(string(key), name) && (least == "" || string(key) < least) && !slices.Contains(s.Names, string(key)) {
			least, value = string(key), v
		}
	}
	return value, nil
}

var getField = newFunction(func(L *lua.LState) int {
	L.Push(L.GetField(L.Get(1), L.ToString(2)))
	return 1
})

// inherited looks a name up through __index, which may be a function that fails.
func (vm *VM) inherited(t *lua.LTable, name string) (Value, *contract.Failure[Value]) {
	vm.Begin(&Ref{getField, vm.world})
	defer vm.End()
	vm.Push(t)
	vm.Push(lua.LString(name))
	failure := vm.Call(vm.bound, nil)
	return vm.Value(0), failure
}
