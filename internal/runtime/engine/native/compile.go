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
	result := C.lw_compile(chars(source), C.size_t(len(source)), chars([]byte("@"+name+"\x00")))
	defer C.free(unsafe.Pointer(result.bytes))
	text := slices.Clone(unsafe.Slice((*byte)(unsafe.Pointer(result.bytes)), result.length))
	if !result.failed {
		return &Chunk{text}, nil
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
