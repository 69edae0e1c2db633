package gopher

import (
	"iter"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/internal/lua51/table"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	lua "github.com/yuin/gopher-lua"
)

func (vm *VM) Count() int { return len(vm.values) }

func (vm *VM) Value(i int) Value {
	if i >= len(vm.values) {
		return lua.LNil
	}
	return vm.values[i]
}

func (vm *VM) Kind(v Value) contract.Kind {
	if _, ok := v.(lua.LNumber); ok { // this much is inlined
		return contract.KindFloat
	}
	return kindOf(v)
}

func kindOf(v Value) contract.Kind {
	switch v.(type) {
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

func (vm *VM) Items(t Value) (n int, ok bool)          { return table.Sequence(t.(*lua.LTable)) }
func (vm *VM) Item(t Value, i int) Value               { return table.GetInt(t.(*lua.LTable), i+1) }
func (vm *VM) IsArray(t Value) bool                    { return table.IsArray(t.(*lua.LTable)) }
func (vm *VM) Entries(t Value) iter.Seq2[Value, Value] { return vm.lua.Entries(t.(*lua.LTable)) }

func (vm *VM) Field(record Value, s *contract.Struct, i int) (Value, *contract.Failure[Value]) {
	t, name := record.(*lua.LTable), s.Names[i]
	value := table.GetString(t, name)
	if table.IsNil(value) && table.Metatable(t) != nil {
		var failure *contract.Failure[Value]
		if value, failure = vm.inherited(t, name); failure != nil {
			return lua.LNil, failure
		}
	}
	if !table.IsNil(value) {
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
	bound := vm.bound
	vm.Begin(&Ref{getField, vm.world})
	defer vm.End()
	vm.Push(t)
	vm.Push(lua.LString(name))
	failure := vm.Call(bound, nil)
	return vm.Value(0), failure
}
