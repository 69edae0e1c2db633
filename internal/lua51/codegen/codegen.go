// Package codegen turns a syntax tree into instructions for gopher-lua's
// virtual machine.
//
// It stands in for lua.Compile, which assigns to variables before it has read
// them (a, b = b, a; a = f(a); a = b or a), closes the wrong upvalues at break
// and goto, drops items of table constructors, and takes quadratic time over
// constants.
//
// The machine discards the registers above the results of a call or of "...",
// so registers are used strictly as a stack: locals, and then temporaries.
package codegen

import (
	"fmt"
	"math"
	"strings"

	"github.com/luaweave/luaweave/internal/lua51/syntax"
	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

const (
	maxLocals    = 200
	maxRegisters = 250
	maxUpvalues  = 255
)

// Compile returns the main function of a chunk, or a *syntax.Error. It calls
// poll at each instruction, which may panic to end a long compilation.
func Compile(block []ast.Stmt, name string, poll func()) (proto *lua.FunctionProto, err error) {
	defer syntax.Catch(&err)
	main := &ast.FunctionExpr{ParList: &ast.ParList{HasVargs: true}, Stmts: block}
	f := newFunction(nil, name, "", poll)
	f.compile(main, nil)
	return f.proto, nil
}

// A function is the state of one function's compilation.
type function struct {
	parent *function
	proto  *lua.FunctionProto
	names  *Names
	poll   func()
	line   int // of the instructions being emitted

	strings map[string]int // indexes of constants
	numbers map[uint64]int // by their bits, since 0 and -0 differ

	locals    []*local // in scope; the index is the register
	upvalues  []variable
	scope     *scope
	free      int // the first unused register
	hasLabels bool

	arg        *local // Lua 5.0's table of the variable arguments
	usesVararg bool
}

func newFunction(parent *function, source, name string, poll func()) *function {
	return &function{
		parent:  parent,
		proto:   &lua.FunctionProto{SourceName: source, NumUsedRegisters: 2},
		names:   &Names{Function: strings.Clone(name)},
		poll:    poll,
		line:    1,
		strings: map[string]int{},
		numbers: map[uint64]int{},
	}
}

// compile emits the body of e, whose parameters follow the implicit ones.
func (f *function) compile(e *ast.FunctionExpr, implicit []string) {
	p := f.proto
	p.LineDefined, p.LastLineDefined = e.Line(), e.LastLine()
	f.line = max(e.Line(), 1)
	f.openScope()
	f.declare(implicit...)
	f.declare(e.ParList.Names...)
	p.NumParameters = uint8(len(f.locals))
	if e.ParList.HasVargs {
		p.IsVarArg = lua.VarArgIsVarArg
		if f.parent != nil {
			f.declare("arg")
			f.arg = f.locals[len(f.locals)-1]
		}
	}
	f.statements(e.Stmts, true)
	f.line = max(f.line, e.LastLine())
	f.emitReturn(0, 0)
	f.closeScope()

	if f.arg != nil && f.arg.used && !f.usesVararg {
		p.IsVarArg |= lua.VarArgHasArg | lua.VarArgNeedsArg
	}
	p.NumUpvalues = uint8(len(f.upvalues))
	p.Constants = append(p.Constants, f.names)
}

func (f *function) errorf(format string, args ...any) {
	panic(&syntax.Error{Name: f.proto.SourceName, Line: f.line, Message: fmt.Sprintf(format, args...)})
}

func (f *function) errorLimit(limit int, what string) {
	if f.parent == nil {
		f.errorf("main function has more than %d %s", limit, what)
	}
	f.errorf("function at line %d has more than %d %s", f.proto.LineDefined, limit, what)
}

// setFree makes the registers below n the ones in use.
func (f *function) setFree(n int) {
	if n > maxRegisters {
		f.errorf("function or expression too complex")
	}
	f.free = n
	// A tail call loses the last register of the callee, so one is spare.
	f.proto.NumUsedRegisters = max(f.proto.NumUsedRegisters, uint8(n+1))
}

func (f *function) addConstant(v lua.LValue) int {
	if len(f.proto.Constants) > maxBx {
		f.errorLimit(maxBx+1, "constants")
	}
	f.proto.Constants = append(f.proto.Constants, v)
	return len(f.proto.Constants) - 1
}

func (f *function) stringConstant(s string) int {
	i, ok := f.strings[s]
	if !ok {
		i = f.addConstant(lua.LString(strings.Clone(s))) // a name would keep the whole source alive
		f.strings[s] = i
	}
	return i
}

func (f *function) numberConstant(n float64) int {
	i, ok := f.numbers[math.Float64bits(n)]
	if !ok {
		i = f.addConstant(lua.LNumber(n))
		f.numbers[math.Float64bits(n)] = i
	}
	return i
}
