package contract

import "unsafe"

// A Kind is the type of a value that Lua gave.
type Kind uint8

const (
	KindNil Kind = iota
	KindBool
	KindInteger // only where the engine has integers
	KindFloat
	KindString
	KindTable
	KindFunction
	KindObject
	KindThread
	KindUserdata // any other userdata, or cdata

	// An engine that reads values ahead gives one of these in place of a whole
	// argument or result that is past a limit.
	KindTooDeep
	KindTooLarge
)

var kindNames = [...]string{
	KindNil: "nil", KindBool: "boolean", KindInteger: "number", KindFloat: "number", KindString: "string",
	KindTable: "table", KindFunction: "function", KindObject: "userdata", KindThread: "thread", KindUserdata: "userdata",
	KindTooDeep: "table", KindTooLarge: "table",
}

// String returns what Lua's type gives for a value of the kind.
func (k Kind) String() string { return kindNames[k] }

// The limits on what crosses.
const (
	// MaxDepth is how deep tables may nest.
	MaxDepth = 1000

	// MaxSize bounds what Lua gives in one call. A table may appear any number
	// of times, so without it a few bytes of Lua could ask for all of Go's
	// memory. Each table counts TableSize, each item, field, key and value in it
	// ValueSize, and each string its length besides.
	MaxSize   = 1 << 30
	TableSize = 256
	ValueSize = 16

	// MaxFrames is the length of the longest stack trace.
	MaxFrames = 64
)

// An Object is a comparable Go value that Lua holds and cannot look into.
type Object = interface {
	// TypeName names the value's type in messages.
	TypeName() string
}

// A Function is a Go function that Lua can call.
type Function struct {
	// Key, unless it is nil, makes the function the same in Lua as any other with
	// that key. The default engine needs it to be the first field.
	Key  unsafe.Pointer
	Stub *Stub
	// Lasting says that the function is not made anew for each use, so a VM may
	// keep it for good.
	Lasting bool
	// Body is the run time's, which an engine does not look at.
	Body Body
}

// Identity returns a pointer that is equal for functions that are the same in Lua.
func (f *Function) Identity() unsafe.Pointer {
	if f.Key != nil {
		return f.Key
	}
	return unsafe.Pointer(f)
}

// A Body is what the run time keeps in a Function.
type Body interface {
	// Name names the function in messages.
	Name() string
}
