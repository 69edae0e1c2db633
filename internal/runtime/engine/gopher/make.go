package gopher

import (
	"fmt"

	"github.com/luaweave/luaweave/internal/lua51/table"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	lua "github.com/yuin/gopher-lua"
)

// An object is comparable, so two that are equal in Go are one value in Lua
// with no cache to keep them so.
type object struct{ contract.Object }

func (object) Type() lua.LValueType { return lua.LTUserData }
func (o object) String() string     { return fmt.Sprintf("userdata: %s", o.TypeName()) }

func newFunction(f lua.LGFunction) *lua.LFunction { return &lua.LFunction{IsG: true, GFunction: f} }

func (vm *VM) Nil() Value                     { return lua.LNil }
func (vm *VM) Bool(b bool) Value              { return lua.LBool(b) }
func (vm *VM) Integer(n int64) Value          { return vm.lua.Number(float64(n)) }
func (vm *VM) Float(f float64) Value          { return vm.lua.Number(f) }
func (vm *VM) String(s string) Value          { return vm.lua.String(s) }
func (vm *VM) Bytes(b []byte) Value           { return vm.lua.String(string(b)) }
func (vm *VM) Object(o contract.Object) Value { return object{o} }
func (vm *VM) Ref(ref *Ref) Value             { return ref.value }

func (vm *VM) List(n int) Value {
	t := table.New(n, 0)
	table.MarkArray(t)
	return t
}

func (vm *VM) SetItem(list Value, i int, item Value) { table.SetInt(list.(*lua.LTable), i+1, item) }

func (vm *VM) Record(s *contract.Struct) Value {
	id := s.ID()
	for id >= len(vm.layouts) {
		vm.layouts = append(vm.layouts, nil)
	}
	if vm.layouts[id] == nil {
		vm.layouts[id] = table.NewLayout(s.Names)
	}
	return vm.layouts[id].New()
}

func (vm *VM) SetField(record Value, s *contract.Struct, i int, value Value) {
	table.SetField(record.(*lua.LTable), s.Names[i], value)
}

func (vm *VM) Map(n int) Value { return table.New(0, n) }

func (vm *VM) SetEntry(t, key, value Value) { table.Set(t.(*lua.LTable), key, value) }

func (vm *VM) Function(f *contract.Function) Value {
	if !f.Lasting {
		return vm.served(f)
	}
	made := vm.lasting[f]
	if made == nil {
		made = vm.served(f)
		vm.lasting[f] = made
	}
	return made
}

func (vm *VM) Chunk(chunk *Chunk) Value {
	return newFunction(func(L *lua.LState) int {
		instance := vm.lua.Load(chunk)
		instance.Env = L.CheckTable(1)
		L.Push(instance)
		return 1
	})
}
