//go:build !luaweave_lua54 && !luaweave_luajit

package engine

import (
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"github.com/luaweave/luaweave/internal/runtime/engine/gopher"
)

// The engine's types.
type (
	VM        = gopher.VM
	Value     = gopher.Value
	Ref       = gopher.Ref
	Chunk     = gopher.Chunk
	Suspended = gopher.Suspended
)

// Native says whether values are copied out of C ahead of their use.
const Native = false

// HasIntegers says whether Lua has 64-bit integers beside its doubles.
const HasIntegers = false

// WithoutStubs is a string only where no C stubs are needed.
type WithoutStubs = string

func newVM(config contract.Config) (*VM, error) { return gopher.New(config) }

func supports(config contract.Config) error { return gopher.Supports(config) }

func compile(source []byte, name string) (*Chunk, error) { return gopher.Compile(source, name) }
