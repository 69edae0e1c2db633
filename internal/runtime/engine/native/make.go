//go:build cgo && (luaweave_lua54 || luaweave_luajit)

package native

// #include "bridge.h"
import "C"

import (
	"math"
	"slices"
	"unsafe"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// The methods of [contract.Maker]. Values are made in the order in which C will
// build them, so storing one in a table only has to count it.

func (vm *VM) add(c cell) Value {
	vm.in = append(vm.in, c)
	return Value(len(vm.in) - 1)
}

// reserve makes room for n cells. It doubles, where append would add a quarter.
func (vm *VM) reserve(n int) {
	if cap(vm.in)-len(vm.in) < n {
		vm.in = slices.Grow(vm.in, max(n, len(vm.in)))
	}
}

func addBytes[T string | []byte](vm *VM, tag uint32, b T) Value {
	if len(b) > C.LW_MAX_STRING {
		return vm.add(cell{head: C.LW_TOO_LARGE})
	}
	at, n := len(vm.in), 1+cellsFor(len(b))
	vm.reserve(n)
	vm.in = vm.in[:at+n]
	vm.in[at] = cell{head: tag, n: uint32(len(b))}
	copy(bytesOf(vm.in[at+1:]), b)
	return Value(at)
}

func (vm *VM) Nil() Value { return vm.add(cell{head: C.LW_NIL}) }

func (vm *VM) Bool(b bool) Value {
	c := cell{head: C.LW_BOOL}
	if b {
		c.n = 1
	}
	return vm.add(c)
}

func (vm *VM) Integer(n int64) Value { return vm.add(cell{head: C.LW_INTEGER, word: uint64(n)}) }
func (vm *VM) Float(f float64) Value {
	return vm.add(cell{head: C.LW_FLOAT, word: math.Float64bits(f)})
}
func (vm *VM) String(s string) Value { return addBytes(vm, C.LW_STRING, s) }
func (vm *VM) Bytes(b []byte) Value  { return addBytes(vm, C.LW_STRING, b) }

func (vm *VM) List(n int) Value {
	vm.reserve(1 + n)
	return vm.add(cell{head: C.LW_LIST})
}

func (vm *VM) SetItem(list Value, _ int, _ Value) { vm.in[list].n++ }

func (vm *VM) Record(s *contract.Struct) Value {
	shape := known(vm.records, s.ID())
	if shape == nil {
		shape = vm.record(s)
	}
	vm.reserve(1 + len(s.Names))
	return vm.add(cell{head: C.LW_RECORD, word: uint64(uintptr(unsafe.Pointer(shape)))})
}

func (vm *VM) SetField(record Value, _ *contract.Struct, i int, value Value) {
	if vm.in[value].head == C.LW_NIL {
		vm.in = vm.in[:value]
		return
	}
	vm.in[value].head |= uint32(i) << C.LW_TAG_BITS
	vm.in[record].n++
}

func (vm *VM) Map(n int) Value {
	vm.reserve(1 + 2*n)
	return vm.add(cell{head: C.LW_MAP})
}

func (vm *VM) SetEntry(table, key, value Value) {
	if vm.in[value].head == C.LW_NIL {
		vm.unmake(int(key))
		return
	}
	vm.in[table].n++
}

func (vm *VM) SetNote(table Value, note contract.Object) {
	vm.in[table].head += C.LW_NOTED_RECORD - C.LW_RECORD
	vm.Object(note)
}

func (vm *VM) Object(o contract.Object) Value {
	return vm.add(cell{head: C.LW_OBJECT, n: vm.send(held{object: o})})
}

func (vm *VM) Function(f *contract.Function) Value {
	plan := uintptr(unsafe.Pointer(vm.plan(f.Stub)))
	return vm.add(cell{head: C.LW_FUNCTION, n: vm.send(held{function: f}), word: uint64(plan)})
}

func (vm *VM) Ref(r *Ref) Value {
	vm.refs.unsent = append(vm.refs.unsent, r)
	return vm.add(cell{head: C.LW_REF, n: uint32(r.hold.slot)})
}

func (vm *VM) Primitives() Value { return vm.add(cell{head: C.LW_PRIMITIVES}) }

func (vm *VM) Chunk(c *Chunk) Value {
	vm.inKept = tinyBuffer
	return addBytes(vm, C.LW_CHUNK, c.bytecode)
}

// unmake drops the cells from the given one on, which C will never see.
func (vm *VM) unmake(from int) {
	for i := from; i < len(vm.in); i++ {
		switch c := &vm.in[i]; c.tag() {
		case C.LW_STRING, C.LW_CHUNK:
			i += cellsFor(int(c.n))
		case C.LW_OBJECT, C.LW_FUNCTION:
			vm.handles.giveBack(c.n, 1)
		}
	}
	vm.in = vm.in[:from]
}
