package lua51

import (
	"math"

	"github.com/luaweave/luaweave/internal/lua51/table"
	lua "github.com/yuin/gopher-lua"
)

// maxIndexChain bounds the tables that __index or __newindex may lead through.
const maxIndexChain = 100

// metatable returns the metatable of v, or nil.
func (vm *VM) metatable(v lua.LValue) *lua.LTable {
	var mt lua.LValue
	switch v := v.(type) {
	case *lua.LTable:
		mt = v.Metatable
	case lua.LString:
		return vm.stringMeta
	case *lua.LUserData:
		mt = v.Metatable
	default:
		return vm.typeMeta[v.Type()]
	}
	t, _ := mt.(*lua.LTable)
	return t
}

// setMetatable sets the metatable of v, or of its type, to a table or lua.LNil.
func (vm *VM) setMetatable(v, mt lua.LValue) {
	asTable, _ := mt.(*lua.LTable)
	switch v := v.(type) {
	case *lua.LTable:
		table.SetMetatable(v, mt)
		return
	case lua.LString:
		vm.stringMeta = asTable
	case *lua.LUserData:
	default:
		vm.typeMeta[v.Type()] = asTable
	}
	vm.root.SetMetatable(v, mt)
}

// metamethod returns a field of v's metatable, or nil.
func (vm *VM) metamethod(v lua.LValue, event string) lua.LValue {
	if mt := vm.metatable(v); mt != nil {
		if method := table.GetString(mt, event); !table.IsNil(method) {
			return method
		}
	}
	return nil
}

func (t *thread) checkCallable(v lua.LValue, register int) {
	if _, ok := v.(*lua.LFunction); ok {
		return
	}
	if _, ok := t.vm.metamethod(v, "__call").(*lua.LFunction); !ok {
		t.operandError("call", v, register)
	}
}

// field is index for a key that is a string.
func (t *thread) field(object, key lua.LValue, register int) lua.LValue {
	if tbl, ok := object.(*lua.LTable); ok {
		if v := table.GetString(tbl, string(key.(lua.LString))); !table.IsNil(v) {
			return v
		}
	}
	return t.inherit(object, key, register)
}

// index returns object[key]. The object was read from register.
func (t *thread) index(object, key lua.LValue, register int) lua.LValue {
	if tbl, ok := object.(*lua.LTable); ok {
		if v := table.Get(tbl, key); !table.IsNil(v) {
			return v
		}
	}
	return t.inherit(object, key, register)
}

// inherit returns object[key] for a key that the object itself lacks.
func (t *thread) inherit(object, key lua.LValue, register int) lua.LValue {
	for range maxIndexChain {
		switch handler := t.vm.metamethod(object, "__index").(type) {
		case nil:
			if _, ok := object.(*lua.LTable); !ok {
				t.operandError("index", object, register)
			}
			return lua.LNil
		case *lua.LFunction:
			return t.call(handler, object, key)
		case *lua.LTable:
			if v := table.Get(handler, key); !table.IsNil(v) {
				return v
			}
			object = handler
		default:
			object, register = handler, noRegister
		}
	}
	t.faultf("loop in gettable")
	return nil
}

// setIndex performs object[key] = value. The object was read from register.
func (t *thread) setIndex(object, key, value lua.LValue, register int) {
	for range maxIndexChain {
		var handler lua.LValue
		tbl, isTable := object.(*lua.LTable)
		if !isTable || table.Metatable(tbl) != nil {
			handler = t.vm.metamethod(object, "__newindex")
		}
		if isTable {
			t.checkKey(key)
			if handler == nil || !table.IsNil(table.Get(tbl, key)) {
				table.Set(tbl, key, value)
				return
			}
		} else if handler == nil {
			t.operandError("index", object, register)
		}
		if _, ok := handler.(*lua.LFunction); ok {
			t.call(handler, object, key, value)
			return
		}
		object, register = handler, noRegister
	}
	t.faultf("loop in settable")
}

func (t *thread) checkKey(key lua.LValue) {
	if n, ok := key.(lua.LNumber); ok && math.IsNaN(float64(n)) {
		t.faultf("table index is NaN")
	} else if table.IsNil(key) {
		t.faultf("table index is nil")
	}
}
