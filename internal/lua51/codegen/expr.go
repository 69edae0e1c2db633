package codegen

import (
	"github.com/luaweave/luaweave/internal/lua51/number"
	"github.com/luaweave/luaweave/internal/lua51/value"
	"github.com/yuin/gopher-lua/ast"
)

var arithmeticOps = map[string]Op{"+": Add, "-": Sub, "*": Mul, "/": Div, "%": Mod, "^": Pow}

// Arithmetic applies one of the operations from Add to Pow, or Negate.
func Arithmetic(op Op, a, b float64) float64 {
	switch op {
	case Add:
		return a + b
	case Sub:
		return a - b
	case Mul:
		return a * b
	case Div:
		return a / b
	case Mod:
		return number.Mod(a, b)
	case Pow:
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

// constant returns the value of e, if it is a literal or folds to one.
func (f *function) constant(e ast.Expr) (value.Value, bool) {
	switch e := e.(type) {
	case *ast.NilExpr:
		return value.Nil, true
	case *ast.FalseExpr:
		return value.False, true
	case *ast.TrueExpr:
		return value.True, true
	case *ast.StringExpr:
		return f.text(e.Value), true
	}
	n, ok := fold(e, 6)
	return value.Float(n), ok
}

// fieldName returns the key e, if it is a short string.
func fieldName(e ast.Expr) (string, bool) {
	if s, ok := e.(*ast.StringExpr); ok && len(s.Value) <= value.MaxShort {
		return s.Value, true
	}
	return "", false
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

// into evaluates e into dst, which is a local or the first free register. A
// local is written only after everything else has been read. No register is
// left in use.
func (f *function) into(dst int, e ast.Expr) {
	free := f.free
	defer f.setFree(free)
	f.line = e.LastLine()
	if k, ok := f.constant(e); ok {
		f.emitK(Load, dst, 0, 0, k)
		return
	}
	switch e := e.(type) {
	case *ast.IdentExpr:
		f.variable(dst, e.Value)
	case *ast.AttrGetExpr:
		f.index(dst, e)
	case *ast.ArithmeticOpExpr:
		f.arithmetic(dst, e)
	case *ast.UnaryMinusOpExpr:
		f.unary(Negate, dst, e.Expr, e.LastLine())
	case *ast.UnaryLenOpExpr:
		f.unary(Length, dst, e.Expr, e.LastLine())
	case *ast.UnaryNotOpExpr:
		f.emit(Not, dst, f.register(e.Expr), 0)
	case *ast.StringConcatOpExpr:
		f.concat(dst, e)
	case *ast.RelationalOpExpr:
		holds := f.compare(e, true)
		f.emitK(Load, dst, 0, 0, value.False)
		done := f.jump()
		f.land(holds)
		f.emitK(Load, dst, 0, 0, value.True)
		f.land(done)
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
		f.emit(GetUpvalue, dst, 0, 0)
		f.setN(v.index)
	case kindGlobal:
		f.emitK(GetGlobal, dst, 0, 0, f.text(name))
	}
}

func (f *function) index(dst int, e *ast.AttrGetExpr) {
	const maxItem = 1 << 20
	table, op, key := f.register(e.Object), GetIndex, 0
	k, isConstant := f.constant(e.Key)
	switch {
	case isConstant && k.IsShortString():
		op = GetField
	case isConstant && k.IsNumber() && k.Float() < maxItem && value.Offset(k.Float()) >= 0:
		op = GetItem
	default:
		key, k = f.register(e.Key), value.Nil
	}
	f.line = e.LastLine()
	f.note(table, f.nameOf(e.Object))
	if f.emitK(op, dst, table, key, k); op == GetItem {
		f.setN(value.Offset(k.Float()))
	}
}

func (f *function) arithmetic(dst int, e *ast.ArithmeticOpExpr) {
	op := arithmeticOps[e.Operator]
	withConstant := func(first Op, other ast.Expr, k value.Value) {
		register := f.register(other)
		f.line = e.LastLine()
		f.note(register, f.nameOf(other))
		f.emitK(first+op-Add, dst, register, 0, k)
	}
	if k, ok := f.constant(e.Rhs); ok && k.IsNumber() && op <= Mod {
		withConstant(AddK, e.Lhs, k)
		return
	}
	if k, ok := f.constant(e.Lhs); ok && k.IsNumber() && op <= Div {
		withConstant(KAdd, e.Rhs, k)
		return
	}
	left, right := f.register(e.Lhs), f.register(e.Rhs)
	f.line = e.LastLine()
	f.note(left, f.nameOf(e.Lhs))
	f.note(right, f.nameOf(e.Rhs))
	f.emit(op, dst, left, right)
}

func (f *function) unary(op Op, dst int, e ast.Expr, line int) {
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
	f.emit(Concat, dst, first, f.free-1)
}

func (f *function) closure(e *ast.FunctionExpr, dst int, name string, implicit []string) {
	inner := newFunction(f, f.proto.Source, name, f.poll)
	inner.compile(e, implicit)
	f.bytes += inner.bytes
	f.line = e.LastLine()
	f.emit(Closure, dst, 0, 0)
	f.setN(len(f.proto.Protos))
	f.proto.Protos = append(f.proto.Protos, inner.proto)
}
