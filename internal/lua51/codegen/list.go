package codegen

import (
	"slices"

	"github.com/luaweave/luaweave/internal/lua51/value"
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

// pushResults pushes n values of a call or of "...", or all for All.
func (f *function) pushResults(e ast.Expr, n int) {
	first := f.free
	if call, ok := e.(*ast.FuncCallExpr); ok {
		f.call(call, Call, n)
	} else {
		f.usesVararg = true
		f.emit(Vararg, first, n+1, 0)
	}
	f.setFree(first + max(n, 0))
}

// pushAll pushes every value of a list. It returns their number, or
// All if only the run will tell.
func (f *function) pushAll(list []ast.Expr) int {
	for i, e := range list {
		if i == len(list)-1 && isMultiple(e) {
			f.pushResults(e, All)
			return All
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
		f.emit(LoadNil, f.free, end-1, 0)
	}
	f.setFree(end)
}

// call emits a call whose results begin at the first free register.
func (f *function) call(e *ast.FuncCallExpr, op Op, results int) {
	base, name := f.free, Name{"method", e.Method}
	if e.Func != nil {
		f.push(e.Func)
		name = f.nameOf(e.Func)
	} else {
		receiver := f.register(e.Receiver)
		f.line = e.Line()
		f.note(receiver, f.nameOf(e.Receiver))
		f.emitK(Self, base, receiver, 0, f.text(e.Method))
		f.setFree(base + 2)
	}
	size := 0
	if f.pushAll(e.Args) != All {
		size = f.free - base
	}
	f.line = e.Line()
	f.note(base, name)
	f.emit(op, base, size, results+1)
}

// listBatch is the number of items that one SetList stores.
const listBatch = 50

// survey returns the number of a constructor's items, and its keys if they are
// all field names, and few enough for a shared layout.
func survey(e *ast.TableExpr) (items int, names []string) {
	shared := true
	for _, field := range e.Fields {
		if field.Key == nil {
			items++
		} else if name, ok := fieldName(field.Key); !ok || len(names) == value.MaxSharedKeys {
			shared = false
		} else if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if !shared {
		return items, nil
	}
	return items, names
}

// table pushes a new table.
func (f *function) table(e *ast.TableExpr) {
	items, names := survey(e)
	table := f.free
	f.line = e.Line()
	f.emitK(NewTable, table, 0, 0, value.Wrap(value.Internal, f.proto.Family.Layout(names)))
	f.setN(items)
	f.setFree(table + 1)

	stored := 0
	flush := func(n int) {
		f.emit(SetList, table, n+1, 0)
		f.setN(stored + 1)
		stored += n
		f.setFree(table + 1)
	}
	for i, field := range e.Fields {
		if f.free-table-1 == listBatch {
			flush(listBatch)
		}
		switch {
		case field.Key != nil:
			f.keyedField(table, field, names)
		case i == len(e.Fields)-1 && isMultiple(field.Value):
			f.pushResults(field.Value, All)
			flush(All)
		default:
			f.push(field.Value)
		}
	}
	if pending := f.free - table - 1; pending > 0 {
		flush(pending)
	}
}

// keyedField stores a field of a constructor whose layout has the given names.
func (f *function) keyedField(table int, field *ast.Field, names []string) {
	defer f.setFree(f.free)
	key := 0
	name, isName := fieldName(field.Key)
	if !isName {
		key = f.register(field.Key)
	}
	from := f.register(field.Value)
	f.line = field.Value.LastLine()
	if names == nil {
		f.setEntry(table, field.Key, key, from)
		return
	}
	f.emit(InitField, table, 0, from)
	f.setN(slices.Index(names, name))
}
