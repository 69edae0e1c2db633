package contract

import "time"

// Inspectable is the part of a VM that coverage, profiles and the debugger use.
// None of it needs Config.Trusted, and scripts keep their own hooks.
type Inspectable interface {
	// Watch says what Config.Inspect is to be told from now on, even in a call that
	// is under way, and drops the time that no sample has taken yet. Any goroutine
	// may call it, at any time.
	Watch(Interest)
	// Sample asks for an event of kind Sampled, if a call is running on the VM, in
	// Lua or in a Go function. Any goroutine may call it, at any time.
	Sample(weight time.Duration)
	// Wake asks for the next event of kind Began, whatever the interest. Any goroutine
	// may call it, at any time.
	Wake()

	// Stack appends what the running calls have on their stacks, innermost first,
	// until there are limit levels. It is for Config.Inspect, as is Depth.
	Stack(levels []Level, limit int) []Level
	// Depth is more in a function than in its caller, or in its coroutine's resumer.
	Depth() int
}

// An Interest is a set of events.
type Interest struct {
	Trace   bool // all but Sampled
	Samples bool
}

// An EventKind says what has happened.
type EventKind uint8

const (
	// Began says that Go is about to call Lua, with no other call running.
	Began EventKind = iota
	// Called says that a Lua function is about to reach its first line.
	Called
	// Reached says that a line is about to run, for the first time or again. Engines
	// differ in which lines have code, and in how often they come back to one.
	Reached
	// Failed says that an error is about to end a call from Go, a coroutine or the
	// primitive "guard". The frames that raised it are still there.
	Failed
	// Sampled says where the time went that Sample asked about.
	Sampled
)

// An Event is what Config.Inspect is told. It comes on the goroutine that is using
// the VM, and not during another. The prelude's functions have none.
//
// During one of kind Reached or Failed, calls may be made, but not suspended, and the
// primitives "paused" and "variable" work. Its time does not count against a grace.
type Event struct {
	Kind EventKind

	// Of kind Reached:
	Place         // whose File is good only during the event
	Frame uintptr // differs between any two functions that are running or suspended
	// Resumed says that if the frame was on this line before, it has only come back from a call.
	Resumed bool

	Weight time.Duration // of kind Sampled
}

// A Place is a line in a Lua function.
type Place struct {
	File        string
	Line        int
	First, Last int // the lines on which the function begins and ends; for a whole chunk, no two such
}

// A Level is a function that is running. It is Go's, or else it has a Place.
type Level struct {
	Place
	Go *Function
}
