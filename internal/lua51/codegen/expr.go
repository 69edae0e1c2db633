package codegen

import (
	"github.com/luaweave/luaweave/internal/lua51/number"
	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

var arithmeticOps = map[string]int{
	"+": lua.OP_ADD, "-": lua.OP_SUB, "*": lua.OP_MUL, "/": lua.OP_DIV, "%": lua.OP_MOD, "^": lua.OP_POW,
}

// Arithmetic applies one of the operations from lua.OP_ADD to lua.OP_UNM.
func Arithmetic(op int, a, b float64) float64 {
	switch op {
	case lua.OP_ADD:
		return a + b
	case lua.OP_SUB:
		return a - b
	case lua.OP_MUL:
		return a * b
	case lua.OP_DIV:
		return a / b
	case lua.OP_MOD:
		return number.Mod(a, b)
	case lua.OP_POW:
		return number.Pow(a, b)
	}
	return -a
}

// fold returns the value of e, if it is arithmetic on numerals at most depth
// deep. The bound keeps a long chain from being walked once per link.
func fold(e ast.Expr, depth int) (float64, bool) {
	if depth == 0 {
		return 0, false
	}
	switch e := e.(type) {
	case *ast.NumberExpr:
		return number.Parse(e.Value)
	case *ast.UnaryMinusOpExpr:
		n, ok := fold(e.Expr, depth-1)
		return -n, ok
	case *ast.ArithmeticOpExpr:
		if a, ok := fold(e.Lhs, depth-1); ok {
			b, ok := fold(e.Rhs, depth-1)
			return Arithmetic(arithmeticOps[e.Operator], a, b), ok
		}
	}
	return 0, false
}

// constant returns the index of e's value, if e is a string or a number.
func (f *function) constant(e ast.Expr) (int, bool) {
	if s, ok := e.(*ast.StringExpr); ok {
		return f.stringConstant(s.Value), true
	}
	if n, ok := fold(e, 6); ok {
		return f.numberConstant(n), true
	}
	return 0, false
}

func (f *function) localRegister(e ast.Expr) (int, bool) {
	if name, ok := e.(*ast.IdentExpr); ok {
		v := f.resolve(name.Value)
		return v.index, v.kind == kindLocal
	}
	return 0, false
}

// push evaluates e into a new register, which it returns.
func (f *function) push(e ast.Expr) int {
	register := f.free
	f.into(register, e)
	f.setFree(register + 1)
	return register
}

// register returns a register that holds e: a local's own, or a new one.
func (f *function) register(e ast.Expr) int {
	if register, ok := f.localRegister(e); ok {
		return register
	}
	return f.push(e)
}

// operand is like register, but may return a constant.
func (f *function) operand(e ast.Expr) int {
	if i, ok := f.constant(e); ok && i < Constant {
		return i | Constant
	}
	return f.register(e)
}

// into evaluates e into dst, which is a local or the first free register. A
// local is written only after everything else has been read. No register is
// left in use.
func (f *function) into(dst int, e ast.Expr) {
	free := f.free
	defer f.setFree(free)
	f.line = e.LastLine()
	if i, ok := f.constant(e); ok {
		f.emit(lua.OP_LOADK, dst, i, 0)
		return
	}
	switch e := e.(type) {
	case *ast.NilExpr:
		f.emit(lua.OP_LOADNIL, dst, dst, 0)
	case *ast.FalseExpr:
		f.emit(lua.OP_LOADBOOL, dst, 0, 0)
	case *ast.TrueExpr:
		f.emit(lua.OP_LOADBOOL, dst, 1, 0)
	case *ast.IdentExpr:
		f.variable(dst, e.Value)
	case *ast.AttrGetExpr:
		table, key := f.register(e.Object), f.operand(e.Key)
		f.line = e.LastLine()
		f.note(table, f.nameOf(e.Object))
		f.emit(keyedOp(e.Key, lua.OP_GETTABLE, lua.OP_GETTABLEKS), dst, table, key)
	case *ast.ArithmeticOpExpr:
		left, right := f.operand(e.Lhs), f.operand(e.Rhs)
		f.line = e.LastLine()
		f.note(left, f.nameOf(e.Lhs))
		f.note(right, f.nameOf(e.Rhs))
		f.emit(arithmeticOps[e.Operator], dst, left, right)
	case *ast.UnaryMinusOpExpr:
		f.unary(lua.OP_UNM, dst, e.Expr, e.LastLine())
	case *ast.UnaryLenOpExpr:
		f.unary(lua.OP_LEN, dst, e.Expr, e.LastLine())
	case *ast.UnaryNotOpExpr:
		f.emit(lua.OP_NOT, dst, f.register(e.Expr), 0)
	case *ast.StringConcatOpExpr:
		f.concat(dst, e)
	case *ast.RelationalOpExpr:
		holds := f.compare(e, true)
		f.emit(lua.OP_LOADBOOL, dst, 0, 1)
		f.land(holds)
		f.emit(lua.OP_LOADBOOL, dst, 1, 0)
	case *ast.FunctionExpr:
		f.closure(e, dst, "", nil)
	case *ast.LogicalOpExpr:
		done := f.keep(e.Lhs, e.Operator == "or", nil)
		f.into(free, e.Rhs)
		f.land(done...)
		f.move(dst, free)
	case *ast.TableExpr:
		f.table(e)
		f.move(dst, free)
	default:
		f.pushResults(e, 1)
		f.move(dst, free)
	}
}

func (f *function) variable(dst int, name string) {
	switch v := f.resolve(name); v.kind {
	case kindLocal:
		f.move(dst, v.index)
	case kindUpvalue:
		f.emit(lua.OP_GETUPVAL, dst, v.index, 0)
	case kindGlobal:
		f.emit(lua.OP_GETGLOBAL, dst, f.stringConstant(name), 0)
	}
}

func (f *function) unary(op, dst int, e ast.Expr, line int) {
	register := f.register(e)
	f.line = line
	f.note(register, f.nameOf(e))
	f.emit(op, dst, register, 0)
}

func (f *function) concat(dst int, e *ast.StringConcatOpExpr) {
	var parts []ast.Expr
	last := ast.Expr(e)
	for link, ok := e, true; ok; link, ok = last.(*ast.StringConcatOpExpr) {
		parts, last = append(parts, link.Lhs), link.Rhs
	}
	parts = append(parts, last)
	first := f.free
	for _, part := range parts {
		f.push(part)
	}
	f.line = e.LastLine()
	for i, part := range parts {
		f.note(first+i, f.nameOf(part))
	}
	f.emit(lua.OP_CONCAT, dst, first, f.free-1)
}

func (f *function) closure(e *ast.FunctionExpr, dst int, name string, implicit []string) {
	inner := newFunction(f, f.proto.SourceName, name, f.poll)
	inner.compile(e, implicit)
	index := len(f.proto.FunctionPrototypes)
	if index > maxBx {
		f.errorLimit(maxBx+1, "functions")
	}
	f.proto.FunctionPrototypes = append(f.proto.FunctionPrototypes, inner.proto)
	f.line = e.LastLine()
	f.emit(lua.OP_CLOSURE, dst, index, 0)
	for _, v := range inner.upvalues {
		if v.kind == kindLocal {
			f.emit(lua.OP_MOVE, 0, v.index, 0)
		} else {
			f.emit(lua.OP_GETUPVAL, 0, v.index, 0)
		}
	}
}
