// Package codegen turns a syntax tree into the interpreter's instructions.
//
// A call overwrites the registers above its function, so registers are used
// strictly as a stack: locals, and then temporaries.
package codegen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/internal/lua51/syntax"
	"github.com/luaweave/luaweave/internal/lua51/value"
	"github.com/yuin/gopher-lua/ast"
)

const (
	maxLocals    = 200
	maxRegisters = 250
	maxUpvalues  = 255
)

// Compile returns the main function of a chunk, or a *syntax.Error. It calls
// poll at each instruction, which may panic to end a long compilation.
func Compile(block []ast.Stmt, source *Source, poll func()) (proto *Proto, err error) {
	defer syntax.Catch(&err)
	main := &ast.FunctionExpr{ParList: &ast.ParList{HasVargs: true}, Stmts: block}
	f := newFunction(nil, source, "", poll)
	f.compile(main, nil)
	source.Family.Finish(f.bytes + len(source.Origin))
	return f.proto, nil
}

// A function is the state of one function's compilation.
type function struct {
	parent *function
	proto  *Proto
	poll   func()
	line   int // of the instructions being emitted
	bytes  int // about what it and the functions inside it take

	locals    []*local // in scope; the index is the register
	scope     *scope
	free      int // the first unused register
	hasLabels bool
	captured  bool // whether a closure holds any local

	arg        *local // Lua 5.0's table of the variable arguments
	usesVararg bool
}

func newFunction(parent *function, source *Source, name string, poll func()) *function {
	return &function{parent: parent, proto: &Proto{Source: source, Name: strings.Clone(name)}, poll: poll}
}

// compile emits the body of e, whose parameters follow the implicit ones.
func (f *function) compile(e *ast.FunctionExpr, implicit []string) {
	p := f.proto
	p.Line, p.LastLine = e.Line(), e.LastLine()
	f.line = max(e.Line(), 1)
	f.openScope()
	f.declare(implicit...)
	f.declare(e.ParList.Names...)
	p.Params, p.Plain = len(f.locals), len(f.locals)
	if e.ParList.HasVargs {
		p.Vararg, p.Plain, p.HasArg = true, neverPlain, f.parent != nil
		if p.HasArg {
			f.declare("arg")
			f.arg = f.locals[len(f.locals)-1]
		}
	}
	f.emit(Enter, 0, 0, 0)
	f.statements(e.Stmts, true)
	f.line = max(f.line, e.LastLine())
	f.emitReturn(0, 0)
	f.closeScope()
	f.emit(Enter, 0, 0, 0)
	f.finish()
}

// finish does what needs the whole function to be known.
func (f *function) finish() {
	p := f.proto
	p.NeedsArg = f.arg != nil && f.arg.used && !f.usesVararg
	p.Code = slices.Clone(p.Code)
	p.Code[0].Line = p.Code[1].Line
	for i := range p.Code {
		switch in := &p.Code[i]; {
		case in.Op != Return || f.captured:
		case in.B == Count(1):
			in.Op = ReturnNone
		case in.B == Count(2):
			in.Op = ReturnOne
		}
	}
	const protoSize, nameSize = 200, 48
	f.bytes += protoSize + len(p.Code)*InstructionSize + nameSize*(len(p.Locals)+len(p.Upvalues)+cap(p.operands))
}

func (f *function) text(s string) value.Value { return f.proto.Family.String(s) }

func (f *function) errorf(format string, args ...any) {
	panic(&syntax.Error{Name: f.proto.File, Line: f.line, Message: fmt.Sprintf(format, args...)})
}

func (f *function) errorLimit(limit int, what string) {
	if f.parent == nil {
		f.errorf("main function has more than %d %s", limit, what)
	}
	f.errorf("function at line %d has more than %d %s", f.proto.Line, limit, what)
}

// setFree makes the registers below n the ones in use.
func (f *function) setFree(n int) {
	if n > maxRegisters {
		f.errorf("function or expression too complex")
	}
	f.free = n
	f.proto.Size = max(f.proto.Size, n+1) // a result may go to the first free one
}
