// Package contract states what the run time needs from a Lua engine.
//
// An engine only moves values and runs functions. Modules, objects, 64-bit IDs,
// conversion rules and messages are built above it, once, so they agree on
// every engine.
package contract

import (
	"context"
	"io"
	"iter"
	"time"

	lua "github.com/yuin/gopher-lua"
)

// Once a call's context is done, its script may still run about
// GraceInstructions instructions, for at most GraceTime.
const (
	GraceInstructions = 1_000_000
	GraceTime         = 250 * time.Millisecond
)

// Config sets up a VM.
type Config struct {
	Stdout    io.Writer // print makes one Write per call
	Trusted   bool
	MaxMemory int64
	JIT       bool
	Allow     []string // closed names to open, such as "os.getenv" or "io"

	// Setup is gopher-lua set-up code, which the primitive "setup" runs on the
	// current world. Only the default engine supports it.
	Setup func(*lua.LState)

	// Serve runs a Go function that Lua called. A frame is open, whose values
	// are the arguments; Serve pushes the results, or returns what to raise, in
	// which case anything made so far is dropped. It may make nested calls, and
	// does not panic.
	Serve func(*Function) *Raise

	// Inspect is told what [Inspectable] has asked for. It does not panic.
	Inspect func(*Event)
}

// VM is one Lua state. V is the engine's value, R its reference to a Lua value,
// C its compiled script, and S its set of suspended frames.
//
// A VM is used by one goroutine at a time, though not always the same one, even
// between a call and the calls nested in it. Once unreachable it is freed, even
// if Lua holds Go values that point back to it.
//
// Work happens in frames, which nest: Begin opens one for a call into Lua, and
// the engine opens one around Config.Serve. Every method acts on the innermost
// frame, and a V lasts as long as its frame. A frame may be opened at any point
// while values are being made or read in another.
type VM[V, R, C, S any] interface {
	Maker[V, R, C]
	Reader[V, R]
	Inspectable

	// Boot returns the chunk as a function, with the base globals. It is called
	// once, before anything else.
	Boot(C) (R, error)

	// Begin opens a frame to call a function.
	Begin(callee R)
	// Beside returns a reference to callee's function that is bound to the world of
	// other. It is good only while both are, and is not released.
	Beside(callee, other R) R
	// Push adds an argument, or in Serve a result.
	Push(V)
	// Call calls the function in the callee's world, after which the frame's
	// values are its results. It stops promptly once ctx is done, whatever the
	// script does about it. A nil ctx never stops it, even in a nested call, and
	// costs nothing. Only its Err is asked, unless it goes to code that may keep it: then
	// that gets the result of its method Lasting, if it has one.
	Call(ctx context.Context, stub *Stub) *Failure[V]
	// End closes the frame, called or not, and restores the world that was
	// current at Begin. The exception is the frame of Boot's function: the world
	// that it enters stays current, so that most calls have no world to change.
	End()

	// Suspend sets all open frames aside, from inside Serve, so that other calls may
	// run. Resume puts them back, when no other frame is open. CanSuspend is false
	// where that would be unsound, as inside a finalizer.
	CanSuspend() bool
	Suspend() S
	Resume(S)

	// Memory returns the bytes in use. Any goroutine may call it, at any time.
	Memory() int64

	// Release lets go of a reference now, rather than when Go collects it.
	Release(R)
	// Close frees the state. No frame is open.
	Close()
}

// A Maker makes Lua values from Go's.
//
// Each value is used once, by Push or by a Set method, and in stack order: a
// table is made before its contents, a key before its value, and each is stored
// before the next is made. Tables nest at most MaxDepth deep.
type Maker[V, R, C any] interface {
	Nil() V
	Bool(bool) V
	// Integer is given only values that the engine's numbers hold exactly.
	Integer(int64) V
	Float(float64) V
	String(string) V
	Bytes([]byte) V

	// List makes a table, marked as an array, for items 0 to n-1, set in order.
	List(n int) V
	SetItem(list V, i int, item V)
	// Record makes a table for some of a struct's fields. A nil is not stored.
	Record(*Struct) V
	SetField(record V, s *Struct, i int, value V)
	// Map makes a table for about n entries. A nil value is not stored.
	Map(n int) V
	SetEntry(table, key, value V)
	// SetNote gives a finished map a note, which no script can see.
	SetNote(table V, note Object)

	// Object makes a userdata with the "objects" metatable of Primitives.
	// Objects that are equal in Go are the same value in Lua.
	Object(Object) V
	Function(*Function) V
	Ref(R) V
	// Chunk makes a function that takes a table of globals, and returns a new
	// instance of the script with those globals. That call is cheap, whatever
	// the size of the script.
	Chunk(C) V
	// Primitives makes the table that the prelude is built on; see the Primitives
	// class in the prelude.
	Primitives() V
}

// A Reader reads the values that Lua gave, as far as their Shape allows.
type Reader[V, R any] interface {
	// Count is the number of values in the frame.
	Count() int
	// Value returns one of them, counting from 0, or nil past the last.
	Value(i int) V

	Kind(V) Kind
	AsBool(V) bool
	AsInteger(V) int64
	AsFloat(V) float64
	// AsString returns a string that outlives the frame.
	AsString(V) string
	// AsBytes returns a string's bytes in a new slice.
	AsBytes(V) []byte
	// PeekString is like AsString, but its result is good only until the next method call.
	PeekString(V) string
	AsObject(V) Object
	// AsFunction returns the Go function that a function is, or nil.
	AsFunction(V) *Function
	// Identity tells a table, function, thread or userdata from every other that is alive.
	Identity(V) uintptr

	// Note returns the note of a table of shape Map or Any, or nil.
	Note(table V) Object
	// Contents returns what the hook "contents" makes of a table that has a metatable,
	// or else the table. An engine that reads ahead has done that, and fails in Call.
	Contents(table V) (V, *Failure[V])

	// Items counts the items of a table of shape List or Any. If its keys are
	// not 1 to n, ok is false, and Entries may be used to find out why.
	Items(table V) (n int, ok bool)
	Item(table V, i int) V
	// IsArray reports whether a table of shape Any is marked as an array.
	IsArray(table V) bool
	// Entries yields the raw entries of a table of shape Map, or of one for which
	// Items failed. In a failed List, only the keys are meaningful.
	Entries(table V) iter.Seq2[V, V]
	// Field looks up a field in a table of shape Record: by its exact name,
	// through __index too, and then among the table's own keys that name no other
	// field, as strings.EqualFold compares them. Of several, the least key wins.
	// An engine that looked fields up ahead fails in Call, or raises, instead.
	Field(table V, s *Struct, i int) (V, *Failure[V])

	// Hold returns a reference, bound to the current world, to a function, to a
	// table of shape Shallow, or to a table that is one of the frame's own values
	// when the first of those is nil or false. It is called at most once for a V.
	// The value is let go when Go collects the reference.
	Hold(V) R
}

// A Failure is a call that did not return.
type Failure[V any] struct {
	Value       V       // what was raised, of shape Shallow
	Frames      []Frame // innermost first, at most MaxFrames, and without the prelude's
	Interrupted bool    // the context stopped it, and Value means nothing
}

// A Frame is one level of a Lua stack trace.
type Frame struct {
	File     string // the script's path, such as "game/rules.lua"
	Line     int
	Function string // the name that it was called by, if Lua knows one
}

// A Raise is an error that a Go function raises in Lua: Object if there is one,
// else Message after the position of the innermost script that is running.
type Raise struct {
	Object  Object
	Message string
	Stop    bool // raise nothing: interrupt the enclosing Call at once
}

// Prelude is the name under which the run time's own Lua is compiled.
const Prelude = "[luaweave]"
