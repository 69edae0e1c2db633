package codegen

import (
	"github.com/luaweave/luaweave/internal/lua51/value"
	"github.com/yuin/gopher-lua/ast"
)

func (f *function) block(stmts []ast.Stmt) {
	f.openScope()
	f.statements(stmts, true)
	f.closeScope()
}

// statements compiles a list in the current scope, which ends with the list
// unless a condition of "until" follows.
func (f *function) statements(stmts []ast.Stmt, endsScope bool) {
	end := len(stmts)
	for ; endsScope && end > 0; end-- {
		if _, ok := stmts[end-1].(*ast.LabelStmt); !ok {
			break
		}
	}
	for i, s := range stmts {
		f.line = s.Line()
		switch s := s.(type) {
		case *ast.LocalAssignStmt:
			f.localStmt(s)
		case *ast.AssignStmt:
			f.assignStmt(s)
		case *ast.FuncDefStmt:
			f.functionStmt(s)
		case *ast.FuncCallStmt:
			f.call(s.Expr.(*ast.FuncCallExpr), Call, 0)
		case *ast.ReturnStmt:
			f.returnStmt(s)
		case *ast.DoBlockStmt:
			f.block(s.Stmts)
		case *ast.IfStmt:
			f.ifStmt(s)
		case *ast.WhileStmt:
			f.loop(func() { f.whileStmt(s) })
		case *ast.RepeatStmt:
			f.loop(func() { f.repeatStmt(s) })
		case *ast.NumberForStmt:
			f.loop(func() { f.numericFor(s) })
		case *ast.GenericForStmt:
			f.loop(func() { f.genericFor(s) })
		case *ast.BreakStmt:
			f.breakStmt()
		case *ast.LabelStmt:
			f.labelStmt(s, i >= end)
		case *ast.GotoStmt:
			f.gotoStmt(s)
		}
		f.setFree(len(f.locals))
	}
}

func (f *function) returnStmt(s *ast.ReturnStmt) {
	first := f.free
	if len(s.Exprs) == 1 {
		if !isMultiple(s.Exprs[0]) {
			f.emitReturn(f.register(s.Exprs[0]), 1)
			return
		}
		if call, ok := s.Exprs[0].(*ast.FuncCallExpr); ok {
			f.call(call, TailCall, All)
			f.setN(bit(!f.proto.Hidden))
			f.emitReturn(first, All) // a Go function is called as usual
			return
		}
	}
	f.emitReturn(first, f.pushAll(s.Exprs))
}

func (f *function) emitReturn(first, count int) { f.emit(Return, first, count+1, 0) }

func (f *function) ifStmt(s *ast.IfStmt) {
	otherwise := f.branch(s.Condition, false, nil)
	f.block(s.Then)
	if len(s.Else) == 0 {
		f.land(otherwise...)
		return
	}
	end := f.jump()
	f.land(otherwise...)
	f.block(s.Else)
	f.land(end)
}

// loop compiles body in a scope that break leaves.
func (f *function) loop(body func()) {
	s := f.openScope()
	s.isLoop = true
	body()
	f.closeScope()
	f.land(s.breaks...)
}

func (f *function) whileStmt(s *ast.WhileStmt) {
	start := f.pc()
	exits := f.branch(s.Condition, false, nil)
	f.block(s.Stmts)
	f.aim(start, f.jump())
	f.land(exits...)
}

func (f *function) repeatStmt(s *ast.RepeatStmt) {
	start := f.pc()
	body := f.openScope()
	f.statements(s.Stmts, false)
	exits := f.branch(s.Condition, true, nil)
	if f.capturesFrom(body.level) {
		f.emit(Close, body.level, 0, 0)
	}
	f.aim(start, f.jump())
	f.land(exits...)
	f.closeScope()
}

func (f *function) forBody(names []string, stmts []ast.Stmt) {
	f.openScope()
	f.declare(names...)
	f.statements(stmts, true)
	f.closeScope()
}

func (f *function) numericFor(s *ast.NumberForStmt) {
	base := f.push(s.Init)
	f.push(s.Limit)
	if s.Step != nil {
		f.push(s.Step)
	} else {
		f.emitK(Load, f.free, 0, 0, value.Int(1))
	}
	f.declare("(for index)", "(for limit)", "(for step)")
	prepare := f.emit(ForPrepare, base, 0, 0)
	f.forBody([]string{s.Name}, s.Stmts)
	f.line = s.Line()
	f.land(prepare)
	f.setFree(base + 4) // the variable is set before the script can be interrupted
	f.aim(prepare+1, f.emit(ForLoop, base, 0, 0))
}

func (f *function) genericFor(s *ast.GenericForStmt) {
	base := f.free
	f.pushExactly(3, s.Exprs)
	f.declare(Generator, "(for state)", "(for control)")
	f.setFree(base + 6) // room for the call of the generator
	f.setFree(base + 3)
	enter := f.jump()
	f.forBody(s.Names, s.Stmts)
	f.line = s.Exprs[0].Line()
	f.land(enter)
	f.note(base, Name{kindLocal, Generator})
	f.setFree(base + 3 + len(s.Names)) // the variables are set before the script can be interrupted
	call := f.emit(ForIn, base, 0, len(s.Names))
	f.aim(enter+1, call, f.emit(ForInLoop, base, 0, 0))
}
