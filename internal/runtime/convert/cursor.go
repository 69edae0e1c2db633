package convert

import (
	"context"
	"fmt"
	"reflect"

	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// The engine's names that generated code uses.
type (
	Value  = engine.Value
	Stub   = contract.Stub
	Struct = contract.Struct
)

// Shallow takes any number of values without looking into them.
var Shallow Stub

// An Invocation is the call, in either direction, whose values a [Cursor] moves.
type Invocation interface {
	// Reject returns the call's failure for a value that does not convert. The
	// error names the path in the value, and the cursor says which value it is.
	Reject(error) error
	// Raised returns the call's failure for one in Lua.
	Raised(*engine.Failure) error
	// ErrorFrom returns the error for a value that Lua gives as one.
	ErrorFrom(Value) error
	// Bound returns the context that stops the call's Lua, or nil. It must not be kept.
	Bound() context.Context
	// Hold returns a Lua function as something that Go can call later.
	Hold(function *engine.Ref) Callee
	// Scope is 0 in a world that lasts, and else a number that is the run's alone.
	Scope() uint64
	// Watcher returns the ID of the outermost call that this one is part of, and has
	// that one end with [Cursor.CheckStored].
	Watcher() uint64
	// Expose comes before a marshaler, which may make calls of its own.
	Expose()
}

// A GoCall is an [Invocation] from Lua.
type GoCall interface {
	// Leading returns what a parameter of the type gets in place of an argument:
	// the call's context, or its registry.
	Leading(reflect.Type) reflect.Value
	// Begin and End go round the user's Go code, which must not use the cursor.
	// End fails the call with err, unless that is nil.
	Begin()
	End(err error)
	// Flags returns those of the function that is called.
	Flags() Flags
	// BeginStep is Begin for a step of an iterator that has those flags.
	BeginStep(Flags)
	// Delegate says whether a goroutine, which is waiting, is to take that step for the call.
	Delegate(goroutine int64, on bool)
	// Loops returns the loops over Go's iterators that the call into Lua takes part in.
	Loops() *Loops
}

// A Cursor makes and reads the values of one call. It is used again and again.
type Cursor struct {
	lua   *engine.VM
	state *State
	call  Invocation

	counts
	path    []step
	subject *Type // whose field or item is being read or written

	extras  bool        // one of the following is not empty
	failure error       // why the codecs are being unwound
	frames  int         // the engine's frames that it has opened
	held    []heldValue // see reread
	around  int         // the size of the slices that a method's receiver was in
	shown   []*view     // the views that a Go function has pointers to
	moves   []move      // the views in a value that is being stored
}

// counts is the part of a cursor that is cheap to clear.
type counts struct {
	index   int // of the argument or result that is being made or read
	first   int // how many come before those that the user counts
	size    int // of what has been read; see contract.MaxSize
	hops    int // pointers being followed by reflection
	reading bool
	Mode
}

// A Mode says how values are read.
type Mode uint8

const (
	// Unread says that the engine took the values shallow.
	Unread Mode = 1 << iota
	// Strict refuses a key that matches no field. It needs Unread.
	Strict
	// Config is Strict for a file that people write by hand.
	Config
	// AsJSON has reflection read what encoding/json would show. It needs Unread.
	AsJSON
	// Sharing gives Go a view's own items and entries, as passing it in Go would.
	Sharing
	storing // the values are to be stored in an object
	watched // and that object may be Go's already
	plain   // for JSON: an object is no data, and an error is its text
)

// Init makes a zero cursor that of a call on a VM.
func (c *Cursor) Init(state *State, call Invocation) { c.lua, c.state, c.call = state.lua, state, call }

// Invocation returns the cursor's call.
func (c *Cursor) Invocation() Invocation { return c.call }

// State returns that of the cursor's VM.
func (c *Cursor) State() *State { return c.state }

func (c *Cursor) goCall() GoCall { return c.call.(GoCall) }

// Reset makes the cursor ready for another call.
func (c *Cursor) Reset() {
	if c.extras || len(c.path) > 0 {
		c.clearExtras()
	}
	c.counts = counts{}
}

func (c *Cursor) clearExtras() {
	c.closeFrames(0)
	for _, h := range c.held {
		c.lua.Release(h.ref)
	}
	clear(c.path)
	clear(c.shown)
	c.path, c.shown = c.path[:0], c.shown[:0]
	c.subject, c.failure, c.held, c.moves, c.extras = nil, nil, nil, nil, false
}

// StartReading turns the cursor to the values that Lua gave.
func (c *Cursor) StartReading(mode Mode) { c.reading, c.index, c.Mode = true, -1, mode }

// StartMaking turns it to the values that Lua is to get.
func (c *Cursor) StartMaking() { c.reading, c.index, c.first = false, 0, 0 }

// Push adds an argument, or in a [Function] a result.
func (c *Cursor) Push(v Value) {
	c.lua.Push(v)
	c.index++
}

// Next returns the next argument or result that Lua gave, or nil past the last.
func (c *Cursor) Next() Value {
	c.index++
	return c.lua.Value(c.index)
}

// At returns one of them, counting from 0, and goes on from there.
func (c *Cursor) At(i int) Value {
	c.index = i
	return c.lua.Value(i)
}

// Remaining counts those that Next has yet to return.
func (c *Cursor) Remaining() int { return max(c.lua.Count()-c.index-1, 0) }

// Uncount leaves the values read so far, such as self, out of the numbers in messages.
func (c *Cursor) Uncount() { c.first = c.index + 1 }

// Position returns which value the cursor is at, counting from 1, whether Lua gave
// it, and the type of the object whose member it is, if any.
func (c *Cursor) Position() (number int, reading bool, subject *Type) {
	return max(c.index-c.first, 0) + 1, c.reading, c.subject
}

// Abort unwinds the codecs, to whoever owns the cursor.
func (c *Cursor) Abort(err error) {
	c.failure, c.extras = err, true
	panic(err)
}

// Failure returns what the cursor was aborted with, or nil.
func (c *Cursor) Failure() error { return c.failure }

// Try runs f, and returns what it aborts with. The cursor is then as it was.
func (c *Cursor) Try(f func()) (err error) {
	before, depth, frames, failure := c.counts, len(c.path), c.frames, c.failure
	c.failure = nil
	defer func() {
		if err = c.failure; err != nil {
			_ = recover() // Abort's
			c.closeFrames(frames)
			clear(c.path[min(depth, len(c.path)):])
			c.path = c.path[:depth]
		}
		c.counts, c.failure = before, failure
	}()
	f()
	return nil
}

// A Complaint is a mistake by the script, which is raised as Lua's own errors
// are: as a string with a position.
type Complaint struct{ Err error }

func (e Complaint) Error() string { return e.Err.Error() }

// Complainf fails the call with a [Complaint].
func (c *Cursor) Complainf(format string, args ...any) {
	c.Abort(Complaint{fmt.Errorf(format, args...)})
}

// Ask calls one of the run time's own Lua functions, within the bounds of the
// cursor's call. Either of push and read may be nil.
func (c *Cursor) Ask(callee *engine.Ref, stub *Stub, push, read func()) {
	c.askWithin(c.call.Bound(), callee, stub, push, read)
}

// Consult is like Ask, but nothing stops it, so the function must run no script.
func (c *Cursor) Consult(callee *engine.Ref, stub *Stub, push, read func()) {
	var unbounded context.Context
	c.askWithin(unbounded, callee, stub, push, read)
}

func (c *Cursor) askWithin(bound context.Context, callee *engine.Ref, stub *Stub, push, read func()) {
	before := c.counts
	c.openFrame(callee)
	c.StartMaking()
	if push != nil {
		push()
	}
	c.callFrame(bound, stub)
	if c.StartReading(0); read != nil {
		read()
	}
	c.closeFrames(c.frames - 1)
	c.counts = before
}

func (c *Cursor) openFrame(callee *engine.Ref) {
	c.lua.Begin(callee)
	c.frames, c.extras = c.frames+1, true
}

func (c *Cursor) callFrame(bound context.Context, stub *Stub) {
	if failure := c.lua.Call(bound, stub); failure != nil {
		c.Abort(c.call.Raised(failure))
	}
}

// closeFrames ends the frames that the cursor has opened, until n are left.
func (c *Cursor) closeFrames(n int) {
	for ; c.frames > n; c.frames-- {
		c.lua.End()
	}
}

// CloseFrames ends all that a failure has left open.
func (c *Cursor) CloseFrames() { c.closeFrames(0) }

// InFrame reports whether the cursor has a frame open.
func (c *Cursor) InFrame() bool { return c.frames > 0 }
