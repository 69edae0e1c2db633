package siteregistry

import (
	"github.com/luaweave/luaweave/internal/runtime/registry"
	"github.com/luaweave/luaweave/internal/runtime/scripts"
)

// An Error is a failed call. A woven function returns a *Error, or if it has no
// error result, panics with it. It has these fields:
//
//	Module   string  // the module that was called
//	Function string  // the function in it, as the directive names it
//	Message  string  // what went wrong, after the script's position if there is one
//	Value    any     // what Lua raised or returned as the error, converted as for an any
//	Frames   []Frame // the Lua stack, innermost first
//
// errors.Is sees through it to a context's error, this package's errors, and a Go
// error that passed through Lua. The verb %+v and log/slog show its Lua stack.
type Error = registry.Error

// A Frame is one level of a Lua stack trace. It has these fields:
//
//	File     string // the script's path, such as "game/rules.lua"
//	Line     int
//	Function string // the name that it was called by, if Lua knows one
type Frame = registry.Frame

var (
	// ErrNotFound is behind the failure to find the module or the function that
	// was called. A script's own require that fails is an ordinary Lua error.
	ErrNotFound = registry.ErrNotFound
	// ErrClosed is behind the failure of a call after [Registry.Close].
	ErrClosed = registry.ErrClosed
	// ErrSyntax is behind the failure of a script that does not compile.
	ErrSyntax = scripts.ErrSyntax
	// ErrBusy stands beside the context's error when a call never got a VM, and so
	// did nothing.
	ErrBusy = registry.ErrBusy
)
