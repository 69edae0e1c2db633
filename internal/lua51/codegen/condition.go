package codegen

import (
	lua "github.com/yuin/gopher-lua"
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
	f.emit(lua.OP_TEST, f.register(e), 0, bit(when))
	return append(jumps, f.jump())
}

// keep is like branch, but its jumps leave e's value in the first free register.
func (f *function) keep(e ast.Expr, when bool, jumps []int) []int {
	if logical, ok := e.(*ast.LogicalOpExpr); ok {
		return f.shortCircuit(logical, when, jumps, f.keep)
	}
	if register, ok := f.localRegister(e); ok {
		f.emit(lua.OP_TESTSET, f.free, register, bit(when))
	} else {
		f.into(f.free, e)
		f.emit(lua.OP_TEST, f.free, 0, bit(when))
	}
	return append(jumps, f.jump())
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

// compare returns a jump that is taken if the truth of e is when.
func (f *function) compare(e *ast.RelationalOpExpr, when bool) int {
	defer f.setFree(f.free)
	left, right := f.operand(e.Lhs), f.operand(e.Rhs)
	f.line = e.LastLine()
	switch e.Operator {
	case "==":
		f.emit(lua.OP_EQ, bit(when), left, right)
	case "~=":
		f.emit(lua.OP_EQ, bit(!when), left, right)
	case "<":
		f.emit(lua.OP_LT, bit(when), left, right)
	case "<=":
		f.emit(lua.OP_LE, bit(when), left, right)
	case ">":
		f.emit(lua.OP_LT, bit(when), right, left)
	case ">=":
		f.emit(lua.OP_LE, bit(when), right, left)
	}
	return f.jump()
}
