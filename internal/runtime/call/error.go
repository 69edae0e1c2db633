package call

import (
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"strings"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"github.com/luaweave/luaweave/internal/runtime/pool"
)

// The errors that siteregistry documents.
var (
	ErrNotFound = errors.New("no such module or function")
	ErrClosed   = errors.New("the registry is closed")
	ErrBusy     = errors.New("the call got no VM")
	ErrDeadlock = pool.ErrDeadlock
)

// ErrReplaced is the failure of a check that a reload has overtaken.
var ErrReplaced = errors.New("a reload has replaced the version")

var errTooDeep = errors.New("stack overflow: calls between Go and Lua nest too deep")

// A Failure is what a siteregistry.Error is made of.
type Failure struct {
	Label   Label
	Message string
	Value   any
	Frames  []contract.Frame
	Cause   error
}

// Public leads to the types that package siteregistry declares. That sets it as it is initialized.
var Public struct {
	Error   func(Failure) error
	Failure func(error) (Failure, bool) // undoes Error
	Value   reflect.Type
}

func (f Failure) err() error { return Public.Error(f) }

// A Label names what is called.
type Label struct{ Module, Function string }

// String returns the name as messages have it, such as "pricing.discount".
func (l Label) String() string {
	if l.Module == "" || l.Function == "" || strings.HasPrefix(l.Function, ":") {
		return l.Module + l.Function
	}
	return l.Module + "." + l.Function
}

// Wrap returns err as a failure of the call.
func Wrap(l Label, err error) error { return failureOf(l, err).err() }

func failureOf(l Label, err error) Failure {
	return Failure{Label: l, Message: err.Error(), Cause: err}
}

// A quietError is one that a function without an error result does not panic with.
type quietError struct{ failure error }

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
	if err, ok := value.(error); ok && isFailure(err) { // a woven function that has no error result failed
		return err
	} else if ok {
		return fmt.Errorf("%s: panic: %w\n\n%s", function, err, debug.Stack())
	}
	return fmt.Errorf("%s: panic: %v\n\n%s", function, value, debug.Stack())
}

func isFailure(err error) bool {
	_, ok := Public.Failure(err)
	return ok
}
