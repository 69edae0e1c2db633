package codegen

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// isMultiple reports whether e gives all its values at the end of a list.
func isMultiple(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.FuncCallExpr:
		return !e.AdjustRet
	case *ast.Comma3Expr:
		return !e.AdjustRet
	}
	return false
}

// pushResults pushes n values of a call or of "...", or all for lua.MultRet.
func (f *function) pushResults(e ast.Expr, n int) {
	first := f.free
	if call, ok := e.(*ast.FuncCallExpr); ok {
		f.call(call, lua.OP_CALL, n)
	} else {
		f.usesVararg = true
		f.emit(lua.OP_VARARG, first, n+1, 0)
	}
	f.setFree(first + max(n, 0))
}

// pushAll pushes every value of a list. It returns their number, or
// lua.MultRet if only the run will tell.
func (f *function) pushAll(list []ast.Expr) int {
	for i, e := range list {
		if i == len(list)-1 && isMultiple(e) {
			f.pushResults(e, lua.MultRet)
			return lua.MultRet
		}
		f.push(e)
	}
	return len(list)
}

// pushExactly evaluates a whole list and pushes n values.
func (f *function) pushExactly(n int, list []ast.Expr) {
	end := f.free + n
	for i, e := range list {
		if i == len(list)-1 && isMultiple(e) {
			f.pushResults(e, max(n-i, 0))
		} else {
			f.push(e)
		}
	}
	if f.free < end {
		f.emit(lua.OP_LOADNIL, f.free, end-1, 0)
	}
	f.setFree(end)
}

// call emits a call whose results begin at the first free register.
func (f *function) call(e *ast.FuncCallExpr, op, results int) {
	base, name := f.free, Name{"method", e.Method}
	if e.Func != nil {
		f.push(e.Func)
		name = f.nameOf(e.Func)
	} else {
		method := &ast.StringExpr{Value: e.Method}
		method.SetLastLine(e.Line())
		receiver, key := f.register(e.Receiver), f.operand(method)
		f.line = e.Line()
		f.note(receiver, f.nameOf(e.Receiver))
		f.emit(lua.OP_SELF, base, receiver, key)
		f.setFree(base + 2)
	}
	size := 0
	if f.pushAll(e.Args) != lua.MultRet {
		size = f.free - base
	}
	f.line = e.Line()
	f.note(base, name)
	if name.Kind != "" { // for gopher-lua's own checks of arguments
		f.proto.DbgCalls = append(f.proto.DbgCalls, lua.DbgCall{Name: strings.Clone(name.Text), Pc: f.pc()})
	}
	f.emit(op, base, size, results+1)
}

// table pushes a new table.
func (f *function) table(e *ast.TableExpr) {
	keyed, items := 0, 0
	for _, field := range e.Fields {
		if field.Key == nil {
			items++
		} else if _, ok := field.Key.(*ast.StringExpr); ok {
			keyed++
		}
	}
	table := f.free
	f.line = e.Line()
	f.emit(lua.OP_NEWTABLE, table, min(items, maxBC), min(keyed, maxBC))
	f.setFree(table + 1)

	batch := 0
	flush := func(n int) {
		if batch++; batch <= maxBC {
			f.emit(lua.OP_SETLIST, table, n, batch)
		} else {
			f.emit(lua.OP_SETLIST, table, n, 0)
			f.emitWord(uint32(batch))
		}
		f.setFree(table + 1)
	}
	for i, field := range e.Fields {
		if f.free-table-1 == ListBatch {
			flush(ListBatch)
		}
		switch free := f.free; {
		case field.Key != nil:
			key, value := f.operand(field.Key), f.operand(field.Value)
			f.line = field.Value.LastLine()
			f.emit(keyedOp(field.Key, lua.OP_SETTABLE, lua.OP_SETTABLEKS), table, key, value)
			f.setFree(free)
		case i == len(e.Fields)-1 && isMultiple(field.Value):
			f.pushResults(field.Value, lua.MultRet)
			flush(0)
		default:
			f.push(field.Value)
		}
	}
	if pending := f.free - table - 1; pending > 0 {
		flush(pending)
	}
}
