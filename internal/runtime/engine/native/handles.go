//go:build cgo && (luaweave_lua54 || luaweave_luajit)

package native

// #include "bridge.h"
import "C"

import (
	"unsafe"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// A held is a Go value that Lua holds.
type held struct {
	object   contract.Object
	function *contract.Function
}

// handles numbers what Lua holds. handles.c says when a number is free again.
type handles struct {
	entries   []entry // by handle; 0 is none
	free      []uint32
	objects   map[contract.Object]uint32
	functions map[unsafe.Pointer]uint32
	pace      luaPace
	afterDrop bool // the next to come back were kept by references that Go had dropped
}

type entry struct {
	held
	sent uint64 // and not given back
}

// send returns the handle of a value that is on its way to Lua.
func (vm *VM) send(value held) uint32 {
	h := &vm.handles
	var handle uint32
	if value.function != nil {
		handle = h.functions[value.function.Identity()]
	} else {
		handle = h.objects[value.object]
	}
	if handle == 0 {
		handle = h.add(value)
		if h.pace.due(uint64(vm.c.used)) {
			vm.c.collect = true
		}
	}
	h.entries[handle].sent++
	return handle
}

func (h *handles) add(value held) (handle uint32) {
	if h.entries == nil {
		h.entries = make([]entry, 1)
		h.objects, h.functions = map[contract.Object]uint32{}, map[unsafe.Pointer]uint32{}
	}
	if last := len(h.free) - 1; last >= 0 {
		handle, h.free = h.free[last], h.free[:last]
	} else {
		handle, h.entries = uint32(len(h.entries)), append(h.entries, entry{})
	}
	h.entries[handle].held = value
	if value.function != nil {
		h.functions[value.function.Identity()] = handle
	} else {
		h.objects[value.object] = handle
	}
	return handle
}

func (h *handles) giveBack(handle uint32, times uint64) {
	e := &h.entries[handle]
	if e.sent -= times; e.sent > 0 {
		return
	}
	if e.function != nil {
		delete(h.functions, e.function.Identity())
	} else {
		delete(h.objects, e.object)
	}
	*e = entry{}
	h.free = append(h.free, handle)
}

// takeBackHandles takes those that Lua has let go.
func (vm *VM) takeBackHandles() {
	for _, c := range cellsOf(&vm.c.dead) {
		vm.handles.giveBack(c.n, c.word)
	}
	if vm.handles.afterDrop && vm.c.dead.len >= manyHandles {
		recountGoHeap()
	}
	vm.c.dead.len, vm.handles.afterDrop = 0, false
}
