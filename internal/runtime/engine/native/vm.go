//go:build cgo && (luaweave_lua54 || luaweave_luajit)

package native

/*
#cgo CFLAGS: -Wall -Wextra -Wno-unused-parameter
#cgo linux CFLAGS: -fno-plt
#cgo luaweave_lua54 CFLAGS: -DLW_LUA54
#cgo luaweave_luajit CFLAGS: -DLW_LUAJIT
#cgo luaweave_luajit,!luaweave_lua54 pkg-config: luajit
#cgo luaweave_lua54,!luaweave_luajit,!luaweave_pkg_lua_5.4,!luaweave_pkg_lua54,!luaweave_pkg_lua pkg-config: lua5.4
#cgo luaweave_lua54,!luaweave_luajit,luaweave_pkg_lua_5.4 pkg-config: lua-5.4
#cgo luaweave_lua54,!luaweave_luajit,luaweave_pkg_lua54 pkg-config: lua54
#cgo luaweave_lua54,!luaweave_luajit,luaweave_pkg_lua pkg-config: lua

// The build cache tells packages apart by their flags, but not by pkg-config's names.
#cgo luaweave_pkg_lua_5.4 CFLAGS: -DLW_PKG=1
#cgo luaweave_pkg_lua54 CFLAGS: -DLW_PKG=2
#cgo luaweave_pkg_lua CFLAGS: -DLW_PKG=3

#include "bridge.h"
*/
import "C"

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
	"weak"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// VM is one Lua state. See [contract.VM].
type VM struct {
	c      *C.lw_vm
	config contract.Config

	top  *frame // the innermost, or the root if none is open
	root frame
	in   []cell // the values being made, of all open frames

	plans   []*C.lw_plan        // by Stub.ID
	records []*C.luaweave_shape // by Struct.ID
	problem string              // the text of problemValue

	handles handles
	refs    refs
	cleanup runtime.Cleanup
}

//go:embed sandbox.lua
var sandboxSource []byte

var sandbox = sync.OnceValues(func() (*Chunk, error) { return Compile(sandboxSource, contract.Prelude) })

// New returns a VM.
func New(config contract.Config) (*VM, error) {
	setup, err := sandbox()
	if err != nil {
		return nil, err
	}
	vm := &VM{config: config, refs: refs{dropped: new(dropped)}}
	vm.top = &vm.root
	id := vms.add(vm)
	limit := C.size_t(min(max(config.MaxMemory, 0), math.MaxInt))
	vm.c = C.lw_new(id, C.bool(config.Trusted), C.bool(config.JIT), limit, chars(setup.bytecode), C.size_t(len(setup.bytecode)))
	if vm.c == nil {
		vms.remove(id)
		if limit > 0 {
			return nil, fmt.Errorf("%s: a Lua state does not fit in a MaxMemory of %d bytes", C.LW_NO_MEMORY_TEXT, limit)
		}
		return nil, errors.New(C.LW_NO_MEMORY_TEXT)
	}
	vm.cleanup = runtime.AddCleanup(vm, free, vm.c)
	return vm, nil
}

func chars(b []byte) *C.char { return (*C.char)(unsafe.Pointer(unsafe.SliceData(b))) }

func free(c *C.lw_vm) {
	id := c.id
	C.lw_close(c)
	vms.remove(id)
}

// Close frees the state.
func (vm *VM) Close() {
	if vm.c == nil {
		return
	}
	vm.cleanup.Stop()
	free(vm.c)
	*vm = VM{}
}

// Boot returns the chunk as a function with the base globals.
func (vm *VM) Boot(chunk *Chunk) (*Ref, error) {
	vm.Begin(&Ref{hold: C.lw_hold{
		slot:       C.int32_t(vm.c.slots[C.LW_S_BOOT]),
		world_slot: C.int32_t(vm.c.slots[C.LW_S_FIRST_WORLD]),
	}})
	defer vm.End()
	vm.Push(vm.Chunk(chunk))
	if failure := vm.Call(context.Background(), &shallow); failure != nil {
		return nil, errors.New(vm.AsString(failure.Value))
	}
	return vm.Hold(vm.Value(0)), nil
}

var shallow contract.Stub

// A directory finds a VM for C, by a number, without keeping it alive.
type directory struct {
	mu      sync.Mutex
	entries atomic.Pointer[[]*weak.Pointer[VM]] // only ever appended to
	free    []C.uintptr_t
}

var vms directory

func (d *directory) add(vm *VM) C.uintptr_t {
	d.mu.Lock()
	defer d.mu.Unlock()
	var entries []*weak.Pointer[VM]
	if old := d.entries.Load(); old != nil {
		entries = *old
	}
	id := C.uintptr_t(len(entries))
	if last := len(d.free) - 1; last >= 0 {
		id, d.free = d.free[last], d.free[:last]
	} else {
		entries = append(entries, new(weak.Pointer[VM]))
		d.entries.Store(&entries)
	}
	*entries[id] = weak.Make(vm)
	return id
}

func (d *directory) remove(id C.uintptr_t) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.free = append(d.free, id)
}

// find returns nil for a VM that is being freed because Go has collected it.
func (d *directory) find(id C.uintptr_t) *VM { return (*d.entries.Load())[id].Value() }
