package core

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// The errors that siteregistry documents.
var (
	ErrNotFound = errors.New("no such module or function")
	ErrClosed   = errors.New("the registry is closed")
)

// A Frame is one level of a Lua stack trace.
type Frame = contract.Frame

// An Error is a failed call.
type Error struct {
	Module   string  // the module that was called
	Function string  // the function in it, as the directive names it
	Message  string  // what went wrong, after the script's position if there is one
	Value    any     // what Lua raised or returned as the error, converted as for an any
	Frames   []Frame // the Lua stack, innermost first

	cause error
}

func (e *Error) Error() string {
	if name := (label{e.Module, e.Function}).String(); name != "" {
		return name + ": " + e.Message
	}
	return e.Message
}

// Unwrap returns the Go error behind the failure, if there is one.
func (e *Error) Unwrap() error { return e.cause }

// A label names what a call is calling.
type label struct{ module, function string }

func (l label) String() string {
	if l.module == "" || l.function == "" || strings.HasPrefix(l.function, ":") {
		return l.module + l.function
	}
	return l.module + "." + l.function
}

// wrap returns err as a failure of the labelled call.
func (l label) wrap(err error) *Error {
	return &Error{Module: l.module, Function: l.function, Message: err.Error(), cause: err}
}

// These are each an [ErrNotFound] that says what is missing.
type (
	missingModule   string
	missingFunction string
)

func (e missingModule) Error() string {
	return fmt.Sprintf("no script has the module %.200q", string(e))
}
func (missingModule) Unwrap() error { return ErrNotFound }

func (e missingFunction) Error() string { return string(e) }
func (missingFunction) Unwrap() error   { return ErrNotFound }

// panicked returns the error for a panic in a Go function that Lua called.
// It must be called while the panicking stack is still there.
func panicked(function string, value any) error {
	switch value := value.(type) {
	case *Error: // a woven function that has no error result failed
		return value
	case error:
		return fmt.Errorf("%s: panic: %w\n\n%s", function, value, debug.Stack())
	}
	return fmt.Errorf("%s: panic: %v\n\n%s", function, value, debug.Stack())
}
