//go:build cgo && (luaweave_lua54 || luaweave_luajit)

package native

// #include <stdlib.h>
// #include "bridge.h"
import "C"

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"github.com/luaweave/luaweave/internal/runtime/engine/native/abi"
)

// Stubs and structs are static, so each is described to C once, for all VMs and
// for good. A VM keeps the indexes as it last saw them, and so needs no lock.
var described struct {
	sync.Mutex
	plans   []atomic.Pointer[C.lw_plan]
	records []atomic.Pointer[C.luaweave_shape]
	shapes  map[*contract.Shape]*C.luaweave_shape
}

// known returns an entry of a VM's index, or nil. Unlike plan and record it is inlined.
func known[T any](index []atomic.Pointer[T], id int) *T {
	if uint(id) < uint(len(index)) {
		return index[id].Load()
	}
	return nil
}

func (vm *VM) plan(stub *contract.Stub) *C.lw_plan {
	if plan := known(vm.plans, stub.ID()); plan != nil {
		return plan
	}
	return describe(&vm.plans, &described.plans, stub.ID(), func() *C.lw_plan { return newPlan(stub) })
}

func (vm *VM) record(s *contract.Struct) *C.luaweave_shape {
	return describe(&vm.records, &described.records, s.ID(), func() *C.luaweave_shape {
		record := &allocate[C.luaweave_shape](1)[0]
		nameFields(record, s)
		return record
	})
}

func describe[T any](own, shared *[]atomic.Pointer[T], id int, create func() *T) *T {
	described.Lock()
	defer described.Unlock()
	if old := *shared; id >= len(old) {
		*shared = make([]atomic.Pointer[T], 2*id)
		for i := range old {
			(*shared)[i].Store(old[i].Load())
		}
	}
	*own = *shared
	entry := &(*shared)[id]
	if entry.Load() == nil {
		entry.Store(create())
	}
	return entry.Load()
}

// allocate returns zeroed memory of C's.
func allocate[T any](n int) []T {
	var zero T
	size := n * int(unsafe.Sizeof(zero))
	memory := C.malloc(C.size_t(size))
	clear(unsafe.Slice((*byte)(memory), size))
	return unsafe.Slice((*T)(memory), n)
}

func newPlan(stub *contract.Stub) *C.lw_plan {
	plan := &allocate[C.lw_plan](1)[0]
	if stub.Key != "" {
		key := C.CString(stub.Key)
		defer C.free(unsafe.Pointer(key))
		C.lw_bind(plan, key)
		return plan
	}
	take := allocate[*C.luaweave_shape](len(stub.Take))
	for i, shape := range stub.Take {
		take[i] = newShape(shape)
	}
	plan.count, plan.take, plan.rest = C.uint(len(take)), unsafe.SliceData(take), newShape(stub.Rest)
	C.lw_bind(plan, nil)
	return plan
}

func newShape(shape *contract.Shape) *C.luaweave_shape {
	if shape == nil || shape.Kind == contract.Shallow {
		return nil
	}
	if c := described.shapes[shape]; c != nil {
		return c
	}
	if described.shapes == nil {
		described.shapes = map[*contract.Shape]*C.luaweave_shape{}
	}
	c := &allocate[C.luaweave_shape](1)[0]
	described.shapes[shape] = c
	switch shape.Kind {
	case contract.Any:
		c.kind = C.LUAWEAVE_ANY
	case contract.List:
		c.kind, c.elem = C.LUAWEAVE_LIST, newShape(shape.Elem)
	case contract.Map:
		c.kind, c.elem = C.LUAWEAVE_MAP, newShape(shape.Elem)
	case contract.Record:
		fields := nameFields(c, shape.Struct)
		for i := range fields {
			fields[i].shape = newShape(shape.Fields[i])
		}
	}
	return c
}

// nameFields makes a shape a record, and returns its fields.
func nameFields(record *C.luaweave_shape, s *contract.Struct) []C.luaweave_field {
	fields := allocate[C.luaweave_field](len(s.Names))
	for i, name := range s.Names {
		fields[i].name, fields[i].length = C.CString(name), C.uint(len(name))
	}
	record.kind, record.count, record.fields = C.LUAWEAVE_RECORD, C.uint(len(fields)), unsafe.SliceData(fields)
	if folds := abi.Folds(s.Names); folds != nil {
		letters := allocate[rune](len(folds))
		copy(letters, folds)
		record.folds = (*C.uint)(unsafe.Pointer(&letters[0]))
	}
	return fields
}
