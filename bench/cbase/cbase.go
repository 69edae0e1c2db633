//go:build cgo && (luaweave_lua54 || luaweave_luajit)

package cbase

/*
// The build cache tells packages apart by their flags, but not by pkg-config's names.
#cgo luaweave_luajit CFLAGS: -DCBASE_LUAJIT
#cgo luaweave_luajit pkg-config: luajit
#cgo luaweave_lua54 pkg-config: lua5.4
#include <stdlib.h>
#include "cbase.h"
*/
import "C"

import (
	"errors"
	"unsafe"
)

var errLua = errors.New("cbase: Lua raised an error")

// A State is a Lua state that holds a function to add two numbers.
type State struct{ state C.uintptr_t }

// New returns a State. LuaJIT's compiler is off, as it is by default in luaweave.
func New() *State { return &State{C.cbase_new()} }

// Add calls the function, protected, in one crossing and with no lock.
func (s *State) Add(a, b int) int { return int(C.cbase_add(s.state, C.int64_t(a), C.int64_t(b))) }

// Close frees the state.
func (s *State) Close() { C.cbase_close(s.state) }

// A Script is bytecode.
type Script []byte

// Compile compiles a script.
func Compile(source string) (Script, error) {
	text := C.CString(source)
	defer C.free(unsafe.Pointer(text))
	code := C.cbase_compile(text)
	if code.bytes == nil {
		return nil, errLua
	}
	defer C.free(unsafe.Pointer(code.bytes))
	return C.GoBytes(unsafe.Pointer(code.bytes), C.int(code.length)), nil
}

// Run runs the script in a new state with the standard libraries and the
// globals a and b, and returns its result.
func (s Script) Run(a, b int) (int, error) {
	result := C.cbase_run((*C.char)(unsafe.Pointer(&s[0])), C.size_t(len(s)), C.int64_t(a), C.int64_t(b))
	if result.failed {
		return 0, errLua
	}
	return int(result.value), nil
}
