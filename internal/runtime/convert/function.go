package convert

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// A Function is a Go function that Lua can call.
type Function struct {
	Run   func(*Cursor)
	Flags Flags
	Mode  Mode // in which its arguments are read

	handle contract.Function
	name   string
	params []string
	origin any // the Go func that it calls, if that is a value
}

// Flags are those of an export's directive.
type Flags uint8

const (
	Async         Flags = 1 << iota // the VM is free while it runs
	ReturnsErrors                   // an error reaches Lua as nil and a message
)

// NewFunction returns a function that is made once and used many times. Without a
// stub, its arguments are read as they are needed. The parameters' names are for messages.
func NewFunction(name string, stub *Stub, run func(*Cursor), params ...string) *Function {
	f := NewTransient(name, stub, run)
	f.handle.Lasting, f.params = true, params
	return f
}

// NewTransient returns a function that lasts only as long as Lua holds it.
func NewTransient(name string, stub *Stub, run func(*Cursor)) *Function {
	f := &Function{name: name, Run: run, Mode: Sharing}
	if stub == nil {
		stub, f.Mode = &Shallow, Sharing|Unread
	}
	f.handle = contract.Function{Stub: stub, Body: f}
	return f
}

// With sets the function's flags, and returns it.
func (f *Function) With(flags Flags) *Function {
	if f.Flags = flags; flags&Async != 0 {
		f.Mode &^= Sharing // other calls may change a view meanwhile
	}
	return f
}

// Name returns the function's name in messages.
func (f *Function) Name() string { return f.name }

// Describe names the value that the cursor is at, in a call of f.
func (f *Function) Describe(c *Cursor) string {
	number, reading, subject := c.Position()
	switch {
	case subject != nil:
		return subject.Name
	case !reading:
		return fmt.Sprintf("%s: result %d", f.name, number)
	case len(f.params) > 0 && !slices.Contains([]string{"", "_"}, f.params[min(number, len(f.params))-1]):
		return fmt.Sprintf("%s: argument %d (%s)", f.name, number, f.params[min(number, len(f.params))-1])
	}
	return fmt.Sprintf("%s: argument %d", f.name, number)
}

// Function makes a Lua function.
func (c *Cursor) Function(f *Function) Value { return c.lua.Function(&f.handle) }

// A Signature says how a call into Lua crosses.
type Signature struct {
	Stub    *Stub // nil if the results are to be read as they are needed
	Results int   // not counting an error
	Error   bool  // Lua may return a failure
	Mode    Mode
}

// An Iteration says how a Lua function runs as a coroutine.
type Iteration struct {
	Start *Stub     // pushes the function and its arguments, and takes a function
	Next  Signature // its stub takes a boolean and an element
	Push  func(*Cursor)
	Read  func(*Cursor, Value)
	Yield func() bool // follows each Read, with the VM free
}

// A Callee is a Lua function that Go holds. The context may be nil.
type Callee interface {
	// Call returns no failure of a function that has no results at all: it panics or reports.
	Call(ctx context.Context, s *Signature, push, read func(*Cursor)) error
	Iterate(context.Context, *Iteration) error
	// Itself returns the function, if the cursor's call may be given it as it is.
	Itself(*Cursor) *engine.Ref
}

// A Callback is what a Go func that calls Lua must hold on to.
type Callback struct {
	Callee Callee
	goFunc any
}

// closureOf returns what identifies a func value. It relies on that being one
// pointer, which an interface holds as it is.
func closureOf(goFunc any) unsafe.Pointer { return (*[2]unsafe.Pointer)(unsafe.Pointer(&goFunc))[1] }

// GoFunc makes the value of a Go func that is not nil: the Lua function that it
// came from, or else one that runs serve, and is equal to any other made of it.
func (c *Cursor) GoFunc(goFunc any, name string, stub *Stub, serve func(*Cursor)) Value {
	if from := c.state.wrapped.Get(uintptr(closureOf(goFunc))); from != nil {
		if ref := from.Callee.Itself(c); ref != nil {
			return c.lua.Ref(ref)
		}
	}
	f := NewTransient(name, stub, serve)
	f.origin, f.handle.Key = goFunc, closureOf(goFunc)
	return c.Function(f)
}

// ReadFunc reads a function into the func that p points to. For one that did not
// come from Go, wrap returns a func that calls it.
func (c *Cursor) ReadFunc(v Value, p any, wrap func(*Callback) any) {
	if c.IsNil(v) {
		return
	}
	into, origin := elemOf(p), c.originOf(v)
	if origin != nil && reflect.TypeOf(origin).ConvertibleTo(into.Type()) {
		into.Set(reflect.ValueOf(origin).Convert(into.Type()))
		return
	}
	if c.lua.Kind(v) != contract.KindFunction {
		c.Mismatch(v, "function")
	}
	callback := &Callback{Callee: c.call.Hold(c.lua.Hold(v))}
	callback.goFunc = wrap(callback)
	c.state.wrapped.Put(uintptr(closureOf(callback.goFunc)), callback)
	into.Set(reflect.ValueOf(callback.goFunc))
}

// originOf returns the Go func that v was made from, or nil.
func (c *Cursor) originOf(v Value) any {
	if seq, ok := ObjectAs[*sequence](c, v); ok {
		return seq.origin
	}
	if c.lua.Kind(v) == contract.KindFunction {
		if f := c.lua.AsFunction(v); f != nil {
			return f.Body.(*Function).origin
		}
	}
	return nil
}
