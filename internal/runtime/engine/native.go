//go:build luaweave_lua54 || luaweave_luajit

package engine

import (
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"github.com/luaweave/luaweave/internal/runtime/engine/native"
)

// The engine's types.
type (
	VM        = native.VM
	Value     = native.Value
	Ref       = native.Ref
	Chunk     = native.Chunk
	Suspended = native.Suspended
)

// Native says whether values are copied out of C ahead of their use.
const Native = true

// HasIntegers says whether Lua has 64-bit integers beside its doubles.
const HasIntegers = native.HasIntegers

// WithoutStubs is a string only where no C stubs are needed.
type WithoutStubs = struct{}

func newVM(config contract.Config) (*VM, error) { return native.New(config) }

func supports(config contract.Config) error { return native.Supports(config) }

func compile(source []byte, name string) (*Chunk, error) { return native.Compile(source, name) }
