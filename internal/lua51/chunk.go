package lua51

import (
	"github.com/luaweave/luaweave/internal/lua51/codegen"
	"github.com/luaweave/luaweave/internal/lua51/syntax"
	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// A SyntaxError is a fault in Lua source. Its text is "name:line: message".
type SyntaxError = syntax.Error

// A Chunk is compiled Lua source. It is immutable, so VMs may share it.
type Chunk struct{ proto *lua.FunctionProto }

// Parse returns the syntax tree of source, whose depth is bounded, or a
// *SyntaxError. Compile finds more faults: those of labels, and passed limits.
func Parse(source []byte, name string) ([]ast.Stmt, error) {
	return syntax.Parse(string(source), name, func() {})
}

// Compile compiles source, or returns a *SyntaxError. Error messages begin with
// name.
func Compile(source []byte, name string) (*Chunk, error) {
	return compile(string(source), name, func() {})
}

func compile(source, name string, poll func()) (*Chunk, error) {
	block, err := syntax.Parse(source, name, poll)
	if err != nil {
		return nil, err
	}
	proto, err := codegen.Compile(block, name, poll)
	if err != nil {
		return nil, err
	}
	return &Chunk{proto}, nil
}

// Load returns a function that runs c in the current globals.
func (vm *VM) Load(c *Chunk) *lua.LFunction { return &lua.LFunction{Env: vm.globals, Proto: c.proto} }
