package siteregistry

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"

	"github.com/luaweave/luaweave/internal/runtime/call"
	"github.com/luaweave/luaweave/internal/runtime/scripts"
)

// An Error is a failed call. A woven function returns a *Error, or if it has no
// error result, panics with it.
//
// errors.Is sees through it to a context's error, this package's errors, and a Go
// error that passed through Lua. The verb %+v and log/slog show its Lua stack.
type Error struct {
	Module   string  // the module that was called
	Function string  // the function in it, as the directive names it
	Message  string  // what went wrong, after the script's position if there is one
	Value    any     // what Lua raised or returned as the error, converted as for an any
	Frames   []Frame // the Lua stack, innermost first

	cause error
}

// A Frame is one level of a Lua stack trace.
type Frame struct {
	File     string // the script's path, such as "game/rules.lua"
	Line     int
	Function string // the name that it was called by, if Lua knows one
}

var (
	// ErrNotFound is behind the failure to find the module or the function that
	// was called. A script's own require that fails is an ordinary Lua error.
	ErrNotFound = call.ErrNotFound
	// ErrClosed is behind the failure of a call after [Registry.Close].
	ErrClosed = call.ErrClosed
	// ErrSyntax is behind the failure of a script that does not compile.
	ErrSyntax = scripts.ErrSyntax
	// ErrBusy stands beside the context's error when a call never got a VM, and so
	// did nothing.
	ErrBusy = call.ErrBusy
	// ErrDeadlock is behind the failure of a call that could never get a VM, since calls
	// are waiting for each other in a circle. It did nothing.
	ErrDeadlock = call.ErrDeadlock
)

func init() {
	call.Public.Error = func(f call.Failure) error {
		e := &Error{Module: f.Label.Module, Function: f.Label.Function, Message: f.Message, Value: f.Value, cause: f.Cause}
		for _, frame := range f.Frames {
			e.Frames = append(e.Frames, Frame(frame))
		}
		return e
	}
	call.Public.Failure = func(err error) (call.Failure, bool) {
		e, _ := err.(*Error)
		if e == nil {
			return call.Failure{}, false
		}
		return call.Failure{Label: call.Label{Module: e.Module, Function: e.Function}, Message: e.Message, Value: e.Value, Cause: e.cause}, true
	}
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
