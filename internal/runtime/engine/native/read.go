//go:build cgo && (luaweave_lua54 || luaweave_luajit)

package native

// #include "bridge.h"
import "C"

import (
	"iter"
	"math"
	"unsafe"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// The methods of [contract.Reader]. They read what C copied out, and never cross.

func (vm *VM) cell(v Value) *cell {
	return (*cell)(unsafe.Add(unsafe.Pointer(vm.c.out.cells), uintptr(v)*uintptr(cellSize)))
}

func (vm *VM) Count() int { return int(vm.top.given.count) }

func (vm *VM) Value(i int) Value {
	given := &vm.top.given
	if uint(i) >= uint(given.count) {
		return C.LW_NIL_CELL
	}
	return Value(given.first) + Value(i)
}

func (vm *VM) Kind(v Value) contract.Kind       { return contract.Kind(vm.cell(v).head) }
func (vm *VM) AsBool(v Value) bool              { return vm.cell(v).n != 0 }
func (vm *VM) AsInteger(v Value) int64          { return int64(vm.cell(v).word) }
func (vm *VM) AsFloat(v Value) float64          { return math.Float64frombits(vm.cell(v).word) }
func (vm *VM) AsString(v Value) string          { return string(vm.bytes(v)) }
func (vm *VM) AsBytes(v Value) []byte           { return append([]byte{}, vm.bytes(v)...) }
func (vm *VM) AsObject(v Value) contract.Object { return vm.handles.entries[vm.cell(v).n].object }

func (vm *VM) PeekString(v Value) string {
	b := vm.bytes(v)
	return unsafe.String(unsafe.SliceData(b), len(b))
}

func (vm *VM) AsFunction(v Value) *contract.Function {
	if handle := vm.cell(v).n; handle != 0 {
		return vm.handles.entries[handle].function
	}
	return nil
}

func (vm *VM) bytes(v Value) []byte {
	if v == problemValue {
		return unsafe.Slice(unsafe.StringData(vm.problem), len(vm.problem))
	}
	c := vm.cell(v)
	return unsafe.Slice((*byte)(unsafe.Pointer(vm.cell(c.links().first))), c.n)
}

func (vm *VM) Items(table Value) (n int, ok bool) {
	c := vm.cell(table)
	return int(c.n), c.head&C.LW_PAIRS == 0
}

// A read beyond a value's shape would be a read of whatever lies in C's memory.
const beyondShape = "luaweave: a table is read beyond its shape"

func (vm *VM) Item(table Value, i int) Value {
	c := vm.cell(table)
	if uint(i) >= uint(c.n) {
		panic(beyondShape)
	}
	return c.links().first + Value(i)
}

func (vm *VM) IsArray(table Value) bool { return vm.cell(table).head&C.LW_ARRAY != 0 }

func (vm *VM) Note(table Value) contract.Object {
	if c := vm.cell(table); c.head&C.LW_NOTED != 0 {
		return vm.AsObject(c.links().first - 1)
	}
	return nil
}

// Contents has nothing to do, since C asked the prelude before it copied the table.
func (vm *VM) Contents(table Value) (Value, *contract.Failure[Value]) { return table, nil }

func (vm *VM) Entries(table Value) iter.Seq2[Value, Value] {
	return func(yield func(key, value Value) bool) {
		c := *vm.cell(table)
		if c.n > 0 && c.head&C.LW_PAIRS == 0 {
			panic(beyondShape)
		}
		for key := c.links().first; c.n > 0 && yield(key, key+1); key += 2 {
			c.n--
		}
	}
}

func (vm *VM) Field(table Value, _ *contract.Struct, i int) (Value, *contract.Failure[Value]) {
	return vm.Item(table, i), nil
}
