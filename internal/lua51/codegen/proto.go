package codegen

import (
	"math"

	"github.com/luaweave/luaweave/internal/lua51/value"
)

// A Proto is a compiled function. It is immutable.
type Proto struct {
	Code []Instruction
	// Size is the number of its registers.
	Size int
	// Plain is the least number of arguments with which a call has nothing to move
	// or fill in.
	Plain    int
	Params   int
	Vararg   bool
	HasArg   bool // the register after the parameters is the local "arg"
	NeedsArg bool // which holds a table of the variable arguments, as in Lua 5.0
	Protos   []*Proto
	Upvalues []Upvalue

	*Source
	Name           string // as declared, or ""
	Line, LastLine int    // 0 for a chunk's main function
	Locals         []*Local
	operands       []operand
}

const neverPlain = math.MaxInt32

// A Source is what the functions of a chunk have in common.
type Source struct {
	// File is what messages call the chunk.
	File string
	// Origin is the name that it was loaded under, such as "@" and File.
	Origin string
	// Hidden says that its functions pass for builtins.
	Hidden bool
	Family value.Family
}

// An Upvalue says where a closure gets one of its upvalues from.
type Upvalue struct {
	Name    string
	IsLocal bool // of the enclosing function, rather than its upvalue
	Index   int
}

// A Local is a variable that is in scope from the instruction Start until End.
type Local struct {
	Name       string
	Register   int
	Start, End int
}

// Generator is the name of the local that holds a generic for loop's function.
const Generator = "(for generator)"
