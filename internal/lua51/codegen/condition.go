package codegen

import (
	"github.com/luaweave/luaweave/internal/lua51/value"
	"github.com/yuin/gopher-lua/ast"
)

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// branch evaluates e, and jumps if its truth is when. It appends the jumps.
func (f *function) branch(e ast.Expr, when bool, jumps []int) []int {
	switch e := e.(type) {
	case *ast.NilExpr, *ast.FalseExpr:
		return f.jumpIf(!when, jumps)
	case *ast.TrueExpr, *ast.NumberExpr, *ast.StringExpr:
		return f.jumpIf(when, jumps)
	case *ast.UnaryNotOpExpr:
		return f.branch(e.Expr, !when, jumps)
	case *ast.RelationalOpExpr:
		return append(jumps, f.compare(e, when))
	case *ast.LogicalOpExpr:
		return f.shortCircuit(e, when, jumps, f.branch)
	}
	defer f.setFree(f.free)
	return append(jumps, f.test(f.register(e), when))
}

// test returns a jump that is taken if the truth of a register is when.
func (f *function) test(register int, when bool) int {
	if when {
		return f.emit(JumpIf, register, 0, 0)
	}
	return f.emit(JumpUnless, register, 0, 0)
}

// keep is like branch, but its jumps leave e's value in the first free register.
func (f *function) keep(e ast.Expr, when bool, jumps []int) []int {
	if logical, ok := e.(*ast.LogicalOpExpr); ok {
		return f.shortCircuit(logical, when, jumps, f.keep)
	}
	f.into(f.free, e)
	return append(jumps, f.test(f.free, when))
}

// shortCircuit is branch or keep, whichever test is, for "and" and "or".
func (f *function) shortCircuit(e *ast.LogicalOpExpr, when bool, jumps []int, test func(ast.Expr, bool, []int) []int) []int {
	if decisive := e.Operator == "or"; decisive == when {
		return test(e.Rhs, when, test(e.Lhs, when, jumps))
	}
	skip := f.branch(e.Lhs, !when, nil)
	jumps = test(e.Rhs, when, jumps)
	f.land(skip...)
	return jumps
}

func (f *function) jumpIf(taken bool, jumps []int) []int {
	if taken {
		return append(jumps, f.jump())
	}
	return jumps
}

// comparisons has the operations for each operator: between two registers, which
// may be swapped, and with a constant on the right and on the left.
var comparisons = map[string]struct {
	registers   Op
	swapped     bool
	right, left Op
}{
	"==": {Equal, false, EqualK, EqualK},
	"~=": {Equal, false, EqualK, EqualK},
	"<":  {Less, false, LessK, GreaterK},
	"<=": {LessEqual, false, LessEqualK, GreaterEqualK},
	">":  {Less, true, GreaterK, LessK},
	">=": {LessEqual, true, GreaterEqualK, LessEqualK},
}

// compare returns a jump that is taken if the truth of e is when.
func (f *function) compare(e *ast.RelationalOpExpr, when bool) int {
	defer f.setFree(f.free)
	ops, outcome := comparisons[e.Operator], bit(when != (e.Operator == "~="))
	withConstant := func(op Op, other ast.Expr, k value.Value) int {
		register := f.register(other)
		f.line = e.LastLine()
		return f.emitK(op, register, 0, outcome, k)
	}
	if k, ok := f.constant(e.Rhs); ok && (k.IsNumber() || ops.right == EqualK) {
		return withConstant(ops.right, e.Lhs, k)
	}
	if k, ok := f.constant(e.Lhs); ok && k.IsNumber() && ops.left != EqualK {
		return withConstant(ops.left, e.Rhs, k)
	}
	left, right := f.register(e.Lhs), f.register(e.Rhs)
	if f.line = e.LastLine(); ops.swapped {
		left, right = right, left
	}
	return f.emit(ops.registers, left, right, outcome)
}
