package gopher

import (
	"iter"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/internal/lua51"
	"github.com/luaweave/luaweave/internal/lua51/value"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	lua "github.com/yuin/gopher-lua"
)

func (vm *VM) Count() int { return len(vm.lua.Values) }

func (vm *VM) Value(i int) Value {
	if i >= len(vm.lua.Values) {
		return Value{}
	}
	return vm.lua.Values[i]
}

var kinds = [...]contract.Kind{
	lua.LTNil: contract.KindNil, lua.LTBool: contract.KindBool, lua.LTString: contract.KindString,
	lua.LTTable: contract.KindTable, lua.LTFunction: contract.KindFunction, lua.LTThread: contract.KindThread,
	lua.LTUserData: contract.KindUserdata,
}

func (vm *VM) Kind(v Value) contract.Kind {
	if v.IsNumber() {
		return contract.KindFloat
	} else if v.IsObject() {
		return contract.KindObject
	}
	return kinds[v.Type()]
}

func (vm *VM) AsBool(v Value) bool              { return v.Truth() }
func (vm *VM) AsInteger(v Value) int64          { return int64(v.Float()) }
func (vm *VM) AsFloat(v Value) float64          { return v.Float() }
func (vm *VM) AsString(v Value) string          { return v.Text() }
func (vm *VM) PeekString(v Value) string        { return v.Text() }
func (vm *VM) AsBytes(v Value) []byte           { return []byte(v.Text()) }
func (vm *VM) AsObject(v Value) contract.Object { return v.Object() }
func (vm *VM) Identity(v Value) uintptr         { return v.Address() }

func (vm *VM) AsFunction(v Value) *contract.Function {
	if !v.Is(value.Host) {
		return nil
	}
	return value.Unwrap[contract.Function](v)
}

func (vm *VM) Items(t Value) (n int, ok bool)          { return t.Table().Sequence() }
func (vm *VM) Item(t Value, i int) Value               { return t.Table().GetInt(i + 1) }
func (vm *VM) IsArray(t Value) bool                    { return t.Table().IsArray() }
func (vm *VM) Note(t Value) contract.Object            { return t.Table().Note() }
func (vm *VM) Entries(t Value) iter.Seq2[Value, Value] { return t.Table().All }

// Contents and Field are also where a deadline stops the reading of a huge value:
// they fail as Interrupted once the call's time of grace is over.
func (vm *VM) Contents(t Value) (Value, *contract.Failure[Value]) {
	if !vm.lua.Reading(t.Table().Weight()) && t.Table().IsBare() {
		return t, nil
	}
	return vm.contents(t)
}

var nameContents = value.Name("contents")

func (vm *VM) contents(t Value) (Value, *contract.Failure[Value]) {
	if vm.lua.ReadOverdue() {
		return Value{}, &contract.Failure[Value]{Interrupted: true}
	}
	hook := vm.lua.Hooks.Get(nameContents)
	if hook.IsNil() || t.Table().Metatable() == nil {
		return t, nil
	}
	contents, failure := vm.callWithin(hook, t, Value{})
	if failure == nil && !contents.IsTable() {
		return Value{}, &contract.Failure[Value]{Value: value.String("the contents of a table are a " + contents.Type().String())}
	}
	return contents, failure
}

func (vm *VM) Field(record Value, s *contract.Struct, i int) (Value, *contract.Failure[Value]) {
	t, name := record.Table(), recordOf(s).names[i]
	if vm.lua.Reading(1) && vm.lua.ReadOverdue() {
		return Value{}, &contract.Failure[Value]{Interrupted: true}
	}
	v := t.Get(name)
	if v.IsNil() && t.Metatable() != nil {
		var failure *contract.Failure[Value]
		if v, failure = vm.callWithin(lua51.Index, record, name); failure != nil {
			return Value{}, failure
		}
	}
	if !v.IsNil() {
		return v, nil
	}
	vm.lua.Reading(t.Weight())
	var least string
	for k, candidate := range t.All {
		if !k.IsString() {
			continue
		}
		if key := k.Text(); strings.EqualFold(key, s.Names[i]) && (least == "" || key < least) && !slices.Contains(s.Names, key) {
			least, v = key, candidate
		}
	}
	return v, nil
}

// callWithin calls Lua on behalf of the frame that is being read.
func (vm *VM) callWithin(function, a, b Value) (Value, *contract.Failure[Value]) {
	vm.lua.Begin(function, vm.lua.World())
	defer vm.End()
	if vm.Push(a); !b.IsNil() {
		vm.Push(b)
	}
	failure := failureOf(vm.lua.CallWithin())
	return vm.Value(0), failure
}
