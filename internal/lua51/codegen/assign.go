package codegen

import (
	"slices"

	"github.com/luaweave/luaweave/internal/lua51/syntax"
	"github.com/yuin/gopher-lua/ast"
)

func (f *function) localStmt(s *ast.LocalAssignStmt) {
	if syntax.IsLocalFunction(s) {
		f.declare(s.Names...)
		f.closure(s.Exprs[0].(*ast.FunctionExpr), f.free-1, s.Names[0], nil)
		return
	}
	f.pushExactly(len(s.Names), s.Exprs)
	f.declare(s.Names...)
}

// A target is the left side of an assignment, with its table and its key
// already evaluated.
type target struct {
	expr       ast.Expr
	table, key int
}

// target evaluates e. The registers in assigned are locals that change before
// e is stored to, so e needs its own copy of them.
func (f *function) target(e ast.Expr, assigned []int) target {
	field, ok := e.(*ast.AttrGetExpr)
	if !ok {
		return target{expr: e}
	}
	keep := func(operand int) int {
		if !slices.Contains(assigned, operand) {
			return operand
		}
		f.move(f.free, operand)
		f.setFree(f.free + 1)
		return f.free - 1
	}
	table := keep(f.register(field.Object))
	if _, ok := fieldName(field.Key); ok {
		return target{expr: e, table: table}
	}
	return target{e, table, keep(f.register(field.Key))}
}

// store assigns a register to t.
func (f *function) store(t target, from int) {
	if field, ok := t.expr.(*ast.AttrGetExpr); ok {
		f.note(t.table, f.nameOf(field.Object))
		f.setEntry(t.table, field.Key, t.key, from)
		return
	}
	name := t.expr.(*ast.IdentExpr).Value
	switch v := f.resolve(name); v.kind {
	case kindLocal:
		f.move(v.index, from)
	case kindUpvalue:
		f.emit(SetUpvalue, from, 0, 0)
		f.setN(v.index)
	case kindGlobal:
		f.emitK(SetGlobal, 0, 0, from, f.text(name))
	}
}

// setEntry stores a register in a table. The key is in keyRegister unless it is a
// field's name.
func (f *function) setEntry(table int, key ast.Expr, keyRegister, from int) {
	if name, ok := fieldName(key); ok {
		f.emitK(SetField, table, 0, from, f.text(name))
	} else {
		f.emit(SetIndex, table, keyRegister, from)
	}
}

func (f *function) assignStmt(s *ast.AssignStmt) {
	if len(s.Lhs) == 1 && len(s.Rhs) == 1 {
		f.assignOne(s.Lhs[0], s.Rhs[0], s.LastLine())
		return
	}
	if len(s.Lhs) > maxLocals {
		f.errorLimit(maxLocals, "variables in assignment")
	}
	// The stores run from right to left.
	targets := make([]target, len(s.Lhs))
	for i, e := range s.Lhs {
		var assigned []int
		for _, later := range s.Lhs[i+1:] {
			if register, ok := f.localRegister(later); ok {
				assigned = append(assigned, register)
			}
		}
		targets[i] = f.target(e, assigned)
	}
	values := f.free
	f.pushExactly(len(targets), s.Rhs)
	f.line = s.LastLine()
	for i, t := range slices.Backward(targets) {
		f.store(t, values+i)
	}
}

func (f *function) assignOne(left, right ast.Expr, line int) {
	if register, ok := f.localRegister(left); ok {
		f.into(register, right)
		return
	}
	t := f.target(left, nil)
	from := f.register(right)
	f.line = line
	f.store(t, from)
}

func (f *function) functionStmt(s *ast.FuncDefStmt) {
	left, implicit := s.Name.Func, []string(nil)
	if left == nil {
		key := &ast.StringExpr{Value: s.Name.Method}
		key.SetLastLine(s.Line())
		left, implicit = &ast.AttrGetExpr{Object: s.Name.Receiver, Key: key}, []string{"self"}
	}
	t := f.target(left, nil)
	f.setFree(f.free + 1)
	f.closure(s.Func, f.free-1, f.nameOf(left).Text, implicit)
	f.line = s.Line()
	f.store(t, f.free-1)
}
