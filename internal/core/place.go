package core

import (
	"reflect"

	"github.com/luaweave/luaweave/internal/engine/contract"
)

// A place is a Go variable that Lua holds as an object.
type place interface {
	contract.Object
	describe() *Type
	// load returns a pointer to the variable as it is now. If that is a copy of a
	// map's entry, it is stored back when the Go function returns.
	load(c *Call) any
}

// An instance is a variable that stays where it is.
type instance struct {
	typ     *Type
	pointer any
	value   bool // Go gave a T rather than a *T
}

func (o instance) TypeName() string { return o.typ.Name }
func (o instance) describe() *Type  { return o.typ }
func (o instance) load(*Call) any   { return o.pointer }

// A part is a variable in a slice or a map, or a field of one. It is found anew
// at each use, since an append may have moved it.
type part struct {
	typ    *Type
	parent place
	index  int // of the field or item
	key    any // of the entry
}

func (o part) TypeName() string { return o.typ.Name }
func (o part) describe() *Type  { return o.typ }

func (o part) load(c *Call) any {
	t, parent := o.parent.describe(), o.parent.load(c)
	var p any
	switch {
	case t.Map != nil:
		if p = t.Map.Get(parent, o.key); p != nil {
			before := t.Map.Get(parent, o.key)
			c.commits = append(c.commits, func() {
				if !reflect.DeepEqual(before, p) { // so that reading never writes to the map
					t.Map.Put(parent, o.key, p)
				}
			})
		}
	case t.List == nil:
		p = t.Fields[o.index].Address(parent)
	case o.index < t.List.Len(parent):
		p = t.List.Item(parent, o.index)
	}
	if p == nil {
		c.complainf("this %s is no longer in its %s", o.typ.Name, t.Name)
	}
	return p
}

// commit stores back the map entries that were changed, innermost first.
func (c *Call) commit() {
	for i := len(c.commits) - 1; i >= 0; i-- {
		c.commits[i]()
	}
	c.commits = nil
}

// view makes the value of a member, which p points to now. One that has members
// of its own is an object, so that writes to them reach Go.
func (c *Call) view(member part, p any) Value {
	t := member.typ
	_, stays := member.parent.(instance)
	stays = stays && member.parent.describe().Struct
	for t.Deref != nil {
		if p = t.Deref(p); p == nil {
			return c.Nil()
		}
		t, stays = c.vm.typeOf(t.Elem), true
	}
	switch {
	case !t.Struct && t.List == nil && t.Map == nil:
		return t.Make(c, p)
	case stays:
		return c.lua.Object(instance{t, p, !t.Class})
	}
	return c.lua.Object(member)
}

// Object makes the object for a non-nil pointer to an exported type. With value
// set, the pointer is to a copy, and an any gets that back rather than a pointer.
func (c *Call) Object(pointer any, value bool) Value {
	goType := reflect.TypeOf(pointer).Elem()
	t := c.vm.class(goType).typ
	if t == nil {
		c.failf("%s is exported by a package that was built without luaweave", goType)
	}
	return c.lua.Object(instance{t, pointer, value})
}

// Pointer returns a pointer to the Go variable that v is an object or a view of.
func (c *Call) Pointer(v Value) (any, bool) {
	if o, ok := objectAs[place](c, v); ok {
		return o.load(c), true
	}
	return nil, false
}

// goValue returns an object as it comes back in an any.
func (c *Call) goValue(o place) any {
	if i, ok := o.(instance); ok && !i.value {
		return i.pointer
	}
	return reflect.ValueOf(o.load(c)).Elem().Interface()
}

// RefuseSelf fails a method that was not called on its own type.
func (c *Call) RefuseSelf(want reflect.Type) {
	c.complainf("%s: got %s as self, want %s; call it with a colon", c.function.name, c.typeName(c.lua.Value(0)), want)
}
