package lua51

import (
	"github.com/luaweave/luaweave/internal/lua51/value"
	lua "github.com/yuin/gopher-lua"
)

// maxIndexChain bounds the tables that __index or __newindex may lead through.
const maxIndexChain = 100

var (
	nameCall      = value.Name("__call")
	nameConcat    = value.Name("__concat")
	nameEq        = value.Name("__eq")
	nameGC        = value.Name("__gc")
	nameIndex     = value.Name("__index")
	nameIpairs    = value.Name("__ipairs")
	nameLe        = value.Name("__le")
	nameLen       = value.Name("__len")
	nameLt        = value.Name("__lt")
	nameMetatable = value.Name("__metatable")
	nameNewIndex  = value.Name("__newindex")
	namePairs     = value.Name("__pairs")
	nameToString  = value.Name("__tostring")
	nameN         = value.Name("n")
)

// metatable returns the metatable of v, or nil.
func (vm *VM) metatable(v Value) *Table {
	switch {
	case v.IsTable():
		return v.Table().Metatable()
	case v.IsString():
		return vm.worldTable(worldStringMeta)
	case v.IsObject():
		return vm.Objects
	case v.Is(value.Userdata):
		return value.TableOf(value.Unwrap[lua.LUserData](v).Metatable)
	}
	return vm.typeMeta[v.Type()]
}

// setMetatable sets the metatable of v, or of its type, which may be nil.
func (vm *VM) setMetatable(v Value, mt *Table) {
	switch {
	case v.IsTable():
		v.Table().SetMetatable(&vm.heap, mt)
	case v.IsString():
		vm.world.SetInt(&vm.heap, worldStringMeta, mt.OrNil())
	case v.IsObject():
		vm.Objects = mt
	case v.Is(value.Userdata):
		value.Unwrap[lua.LUserData](v).Metatable = vm.forUserdata(mt)
	default:
		vm.typeMeta[v.Type()] = mt
	}
}

// forUserdata returns a table or nil for a field of a userdata, which a module may
// have seen already.
func (vm *VM) forUserdata(t *Table) lua.LValue {
	if vm.modules != nil || t == nil {
		return value.Share(&vm.heap, t.OrNil())
	}
	return t.Unshared()
}

// field returns t[*name], where name is short and t may be nil.
func field(t *Table, name *Value) Value {
	if t == nil {
		return value.Nil
	}
	if t.IsCompact() {
		if v := t.Field(name); v != nil {
			return *v
		}
	}
	return t.Get(*name)
}

// metamethod returns a field of v's metatable.
func (vm *VM) metamethod(v, event Value) Value { return field(vm.metatable(v), &event) }

// Index is the function of an object and a key that returns object[key].
var Index = Static(func(t *Thread) int { return t.Return(t.index(t.Arg(1), t.Arg(2), noRegister)) })

// index returns object[key]. The object was read from register.
func (t *Thread) index(object, key Value, register int) Value {
	t.vm.weigh(key)
	for range maxIndexChain {
		var handler Value
		if object.IsTable() {
			v := object.Table().Get(key)
			if !v.IsNil() {
				return v
			}
			if handler = field(object.Table().Metatable(), &nameIndex); handler.IsNil() {
				return v
			}
		} else if handler = field(t.vm.metatable(object), &nameIndex); handler.IsNil() {
			t.operandError("index", object, register)
		}
		if handler.IsFunction() {
			return t.call(handler, object, key)
		}
		object, register = handler, noRegister
	}
	t.faultf("loop in gettable")
	return value.Nil
}

// setIndex performs object[key] = v. The object was read from register. A key that
// isField is a short constant.
func (t *Thread) setIndex(object, key, v Value, register int, isField bool) {
	if !isField {
		t.vm.weigh(key)
	}
	for range maxIndexChain {
		var handler Value
		if object.IsTable() {
			table := object.Table()
			if !isField {
				t.checkKey(key)
			}
			if mt := table.Metatable(); mt != nil {
				handler = field(mt, &nameNewIndex)
			}
			if handler.IsNil() || !table.Get(key).IsNil() {
				if isField {
					table.SetField(&t.vm.heap, key, v)
				} else {
					table.Set(&t.vm.heap, key, v)
				}
				return
			}
		} else if handler = t.vm.metamethod(object, nameNewIndex); handler.IsNil() {
			t.operandError("index", object, register)
		}
		if handler.IsFunction() {
			t.call(handler, object, key, v)
			return
		}
		object, register = handler, noRegister
	}
	t.faultf("loop in settable")
}

func (t *Thread) checkKey(key Value) {
	if key.IsNil() {
		t.faultf("table index is nil")
	} else if key.IsNumber() && key.Float() != key.Float() {
		t.faultf("table index is NaN")
	}
}
