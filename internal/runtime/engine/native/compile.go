//go:build cgo && (luaweave_lua54 || luaweave_luajit)

package native

// #include <stdlib.h>
// #include "bridge.h"
import "C"

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"
)

// A Chunk is a compiled script, which every VM may share.
type Chunk struct{ bytecode []byte }

// Compile compiles Lua source. An error reads "name:line: message".
func Compile(source []byte, name string) (*Chunk, error) {
	// Source that compiles alone cannot close the function that it is put in
	// below. It goes unnamed here, as Lua would cut a long name in a message.
	if _, err := compile(source, name, "=", false); err != nil {
		return nil, err
	}
	// What is kept is a factory: each call of it makes a closure of the script.
	bytecode, err := compile(slices.Concat([]byte(factoryStart), source, []byte("\nend")), name, "@"+name, true)
	if err != nil {
		return nil, err
	}
	return &Chunk{bytecode}, nil
}

func compile(source []byte, name, chunk string, dump bool) ([]byte, error) {
	chunkName := C.CString(chunk)
	defer C.free(unsafe.Pointer(chunkName))
	result := C.lw_compile(chars(source), C.size_t(len(source)), chunkName, C.bool(dump))
	defer C.free(unsafe.Pointer(result.bytes))
	text := slices.Clone(unsafe.Slice((*byte)(unsafe.Pointer(result.bytes)), result.length))
	if !result.failed {
		return text, nil
	}
	message := string(text)
	switch {
	case bool(result.no_stack):
		message = C.LW_NO_STACK_TEXT
	case strings.HasPrefix(message, ":"):
		return nil, errors.New(name + message)
	case message == "":
		message = C.LW_NO_MEMORY_TEXT
	case message == "C stack overflow":
		message = "chunk has too many syntax levels"
	}
	return nil, fmt.Errorf("%s:%d: %s", name, max(result.line, 1), message)
}
