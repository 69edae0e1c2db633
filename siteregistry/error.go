package siteregistry

import "github.com/luaweave/luaweave/internal/core"

// An Error is a failed call. A woven function returns a *Error, or if it has no
// error result, panics with it. It has these fields:
//
//	Module   string  // the module that was called
//	Function string  // the function in it, as the directive names it
//	Message  string  // what went wrong, after the script's position if there is one
//	Value    any     // what Lua raised or returned as the error, converted as for an any
//	Frames   []Frame // the Lua stack, innermost first
//
// errors.Is sees through it to a context's error, [ErrNotFound], [ErrClosed], and
// a Go error that passed through Lua.
type Error = core.Error

// A Frame is one level of a Lua stack trace. It has these fields:
//
//	File     string // the script's path, such as "game/rules.lua"
//	Line     int
//	Function string // the name that it was called by, if Lua knows one
type Frame = core.Frame

var (
	// ErrNotFound is behind the failure to find the module or the function that
	// was called. A script's own require that fails is an ordinary Lua error.
	ErrNotFound = core.ErrNotFound
	// ErrClosed is behind the failure of a call after [Registry.Close].
	ErrClosed = core.ErrClosed
)
