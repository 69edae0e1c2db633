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
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// VM is one Lua state. See [contract.VM].
type VM struct {
	c      *C.lw_vm
	config contract.Config

	top    *frame // the innermost, or the root if none is open
	root   frame
	in     []cell // the values being made, of all open frames
	inKept int    // its capacity that is kept, needed or not

	plans   []atomic.Pointer[C.lw_plan]        // by Stub.ID
	records []atomic.Pointer[C.luaweave_shape] // by Struct.ID
	problem string                             // the text of problemValue

	handles handles
	refs    refs
	spares  []*Suspended
	cleanup runtime.Cleanup
	event   contract.Event

	closing sync.Mutex // keeps c from being freed under the methods that any goroutine may call
}

//go:embed sandbox.lua
var sandboxSource []byte

var sandbox = sync.OnceValues(func() (*Chunk, error) { return Compile(sandboxSource, contract.Prelude) })

// Supports reports the first setting that the engine cannot honour. Lua 5.4
// ignores JIT, so that one program runs on every engine.
func Supports(config contract.Config) error {
	if config.Setup != nil {
		return errors.New("Options.Setup needs the default engine: it takes a gopher-lua state, which a native build does not have")
	}
	return nil
}

// New returns a VM.
func New(config contract.Config) (*VM, error) {
	if err := Supports(config); err != nil {
		return nil, err
	}
	setup, err := sandbox()
	if err != nil {
		return nil, err
	}
	vm := &VM{config: config, inKept: smallBuffer, refs: refs{dropped: new(dropped)}}
	vm.top = &vm.root
	limit := C.size_t(min(max(config.MaxMemory, 0), math.MaxInt))
	allowed := " " + strings.Join(config.Allow, " ") + " \x00"
	options := C.lw_options{
		trusted:    C.bool(config.Trusted),
		jit:        C.bool(config.JIT),
		allows_any: len(config.Allow) > 0,
		allows_io:  C.bool(strings.Contains(allowed, " io ") || strings.Contains(allowed, " io.")),
		allows_jit: C.bool(strings.Contains(allowed, " jit ")),
		limit:      limit,
		seed:       newSeed(),
	}
	vm.c = C.lw_new(options, chars(setup.bytecode), C.size_t(len(setup.bytecode)), chars([]byte(allowed)))
	if vm.c == nil {
		if limit > 0 {
			return nil, fmt.Errorf("%s: a Lua state does not fit in a MaxMemory of %d bytes", C.LW_NO_MEMORY_TEXT, limit)
		}
		return nil, errors.New(C.LW_NO_MEMORY_TEXT)
	}
	vm.cleanup = runtime.AddCleanup(vm, free, vm.c)
	if openVMs.add(heapSize(vm.c)) {
		runtime.GC()
	}
	return vm, nil
}

func heapSize(c *C.lw_vm) *uintptr { return (*uintptr)(unsafe.Pointer(&c.used)) }

func chars(b []byte) *C.char { return (*C.char)(unsafe.Pointer(unsafe.SliceData(b))) }

func newSeed() (seed [C.LW_SEED_WORDS]C.uint64_t) {
	for i := range seed {
		seed[i] = C.uint64_t(rand.Uint64())
	}
	return seed
}

// free frees the state of a VM that Go has collected.
func free(c *C.lw_vm) {
	openVMs.remove(heapSize(c))
	c.silent = true
	C.lw_close(c)
	C.lw_free(c)
}

// Close frees the state.
func (vm *VM) Close() {
	c := vm.c
	if c == nil {
		return
	}
	vm.cleanup.Stop()
	openVMs.remove(heapSize(c))
	defer func() {
		vm.closing.Lock()
		vm.c = nil
		vm.closing.Unlock()
		C.lw_free(c)
		for _, s := range vm.spares {
			C.lw_free_out(s.out)
		}
		vm.config, vm.root, vm.in, vm.spares = contract.Config{}, frame{}, nil, nil
		vm.handles, vm.refs = handles{}, refs{}
	}()
	if C.lw_close(c); c.status >= C.LW_SERVE {
		vm.attend(noContext, vm.open())
	}
}

// Memory returns the size of Lua's heap. Any goroutine may call it at any time.
func (vm *VM) Memory() int64 {
	vm.closing.Lock()
	defer vm.closing.Unlock()
	if vm.c == nil {
		return 0
	}
	return int64(atomic.LoadUintptr(heapSize(vm.c)))
}

// Boot returns the chunk as a function with the base globals.
func (vm *VM) Boot(chunk *Chunk) (*Ref, error) {
	vm.Begin(&Ref{hold: C.lw_hold{
		slot:       C.int32_t(vm.c.slots[C.LW_S_BOOT]),
		world_slot: C.int32_t(vm.c.slots[C.LW_S_FIRST_WORLD]),
	}})
	defer vm.End()
	vm.Push(vm.Chunk(chunk))
	if failure := vm.Call(noContext, &shallow); failure != nil {
		return nil, errors.New(vm.AsString(failure.Value))
	}
	return vm.Hold(vm.Value(0)), nil
}

var (
	shallow   contract.Stub
	noContext context.Context
)
