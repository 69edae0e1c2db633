package registry

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime/debug"
	"strings"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// The errors that siteregistry documents.
var (
	ErrNotFound = errors.New("no such module or function")
	ErrClosed   = errors.New("the registry is closed")
	ErrBusy     = errors.New("the call got no VM")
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
	// The position in a compiled script's message names it already.
	if name := (Call{e.Module, e.Function}).String(); name != "" && (e.Function != "" || !strings.HasPrefix(e.Message, name+":")) {
		return name + ": " + e.Message
	}
	return e.Message
}

// Unwrap returns the Go error behind the failure, if there is one.
func (e *Error) Unwrap() error { return e.cause }

// stack returns a line for each frame, beginning with those of a call that failed
// inside this one.
func (e *Error) stack() (lines []string) {
	if inner, ok := errors.AsType[*Error](e.cause); ok {
		lines = inner.stack()
	}
	for _, f := range e.Frames {
		line := fmt.Sprintf("%s:%d", f.File, f.Line)
		if f.Function != "" {
			line += ": in " + f.Function
		}
		lines = append(lines, line)
	}
	return lines
}

// Format writes the error as its text, and for %+v adds the Lua stack.
func (e *Error) Format(to fmt.State, verb rune) {
	if verb != 'v' || !to.Flag('+') {
		fmt.Fprintf(to, fmt.FormatString(to, verb), e.Error())
		return
	}
	io.WriteString(to, strings.Join(append([]string{e.Error()}, e.stack()...), "\n\t"))
}

// LogValue gives log/slog the error's text and the Lua stack.
func (e *Error) LogValue() slog.Value {
	attrs := []slog.Attr{slog.String("message", e.Error())}
	if stack := e.stack(); stack != nil {
		attrs = append(attrs, slog.Any("stack", stack))
	}
	return slog.GroupValue(attrs...)
}

// A Call names what is called.
type Call struct{ Module, Function string }

// String returns the name as messages have it, such as "pricing.discount".
func (l Call) String() string {
	if l.Module == "" || l.Function == "" || strings.HasPrefix(l.Function, ":") {
		return l.Module + l.Function
	}
	return l.Module + "." + l.Function
}

// Wrap returns err as a failure of the call.
func Wrap(l Call, err error) *Error {
	return &Error{Module: l.Module, Function: l.Function, Message: err.Error(), cause: err}
}

// A quietError is one that a function without an error result does not panic with.
type quietError struct{ failure *Error }

func (e quietError) Error() string { return e.failure.Error() }
func (e quietError) Unwrap() error { return e.failure }
func (quietError) Quiet() bool     { return true }

var errRejected error = closedError("the function is of a version that a reload rejected")

type closedError string

func (e closedError) Error() string { return string(e) }
func (closedError) Unwrap() error   { return ErrClosed }

// A Missing is an [ErrNotFound] that says which function is missing.
type Missing string

func (e Missing) Error() string { return string(e) }
func (Missing) Unwrap() error   { return ErrNotFound }

type missingModule string

func (e missingModule) Error() string {
	return fmt.Sprintf("no script has the module %.200q", string(e))
}
func (missingModule) Unwrap() error { return ErrNotFound }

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
