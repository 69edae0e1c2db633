package lua51

import (
	"github.com/luaweave/luaweave/internal/lua51/codegen"
	"github.com/luaweave/luaweave/internal/lua51/syntax"
	"github.com/yuin/gopher-lua/ast"
)

// A SyntaxError is a fault in Lua source. Its text is "name:line: message".
type SyntaxError = syntax.Error

// A Chunk is compiled Lua source. VMs may share it.
type Chunk struct{ proto *codegen.Proto }

// Parse returns the syntax tree of source, whose depth is bounded, or a
// *SyntaxError. Compile finds more faults: those of labels, and passed limits.
func Parse(source []byte, name string) ([]ast.Stmt, error) {
	return syntax.Parse(string(source), name, func() {})
}

// Compile compiles source, or returns a *SyntaxError. Error messages begin with
// name.
func Compile(source []byte, name string) (*Chunk, error) {
	return compile(string(source), &codegen.Source{File: name, Origin: "@" + name}, func() {})
}

// CompileHidden is Compile for the embedder's own Lua, whose functions pass for
// builtins: errors, tracebacks and hooks do not show them, and scripts cannot reach
// their environment.
func CompileHidden(source []byte, name string) (*Chunk, error) {
	return compile(string(source), &codegen.Source{File: name, Origin: "@" + name, Hidden: true}, func() {})
}

func compile(text string, source *codegen.Source, poll func()) (*Chunk, error) {
	block, err := syntax.Parse(text, source.File, poll)
	if err != nil {
		return nil, err
	}
	proto, err := codegen.Compile(block, source, poll)
	if err != nil {
		return nil, err
	}
	return &Chunk{proto}, nil
}

// Load returns a function that runs c with the given globals.
func (vm *VM) Load(c *Chunk, globals *Table) Value {
	vm.owe(closureSize)
	return (&closure{proto: c.proto, env: globals}).value()
}
