package stubs

import "github.com/luaweave/luaweave/internal/runtime/engine/contract"

// A Signature describes one stub: the values that it gives to Lua, and those
// that it takes from Lua.
type Signature struct {
	Title string   // the Go signature, such as "func(Order) (Quote, error)"
	Users []string // the sites, methods or exports that have it

	// Inbound says that Lua calls Go: the stub takes the arguments, and pushes
	// the results. Otherwise it pushes the arguments, and takes the results.
	Inbound bool

	Push     []Push
	PushRest bool // any number of values may follow those of Push

	Take []*contract.Shape
	Rest *contract.Shape // of each value after those of Take

	// Scalars says what each value of Take is, if all are numbers or booleans.
	Scalars []Scalar
}

// A Scalar is a value that Lua gives, and that takes no memory.
type Scalar uint8

const (
	Number Scalar = iota
	Bool
)

// A Push is what is known of a value that Go gives.
type Push uint8

const (
	PushValue Push = iota // anything
	PushBool
	PushInteger // an integer, or the object that stands for one too large for the engine
	PushFloat
	PushString
)
