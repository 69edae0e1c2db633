package core

import (
	"reflect"
	"unsafe"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// A place is a Go variable that Lua holds as an object.
type place interface {
	contract.Object
	describe() *Type
	// load returns a pointer to the variable as it is now. If that is a copy, as
	// of a map's entry, it is stored back when the Go function returns.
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

// A part is a variable in a slice, a map or an any, or a field of one. It is found
// anew at each use, since an append may have moved it.
type part struct {
	typ    *Type
	parent place
	index  int          // of the field or item
	key    any          // of the entry
	held   reflect.Type // of what the any holds
}

func (o part) TypeName() string { return o.typ.Name }
func (o part) describe() *Type  { return o.typ }

func (o part) load(c *Call) any {
	t, parent := o.parent.describe(), o.parent.load(c)
	var p any
	switch {
	case o.held != nil:
		if holder := parent.(*any); reflect.TypeOf(*holder) == o.held {
			p = copyOf(reflect.ValueOf(*holder)).Interface()
			c.ifChanged(p, func() { *holder = elemOf(p).Interface() })
		}
	case t.Map != nil:
		if p = t.Map.Get(parent, o.key); p != nil {
			c.ifChanged(p, func() { t.Map.Put(parent, o.key, p) })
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

// ifChanged stores a copy back when the Go function returns, unless it is as it
// was: reading must never write, since other goroutines may be reading too.
func (c *Call) ifChanged(p any, store func()) {
	if c.function == nil {
		return // a result is only read
	}
	before := string(bitsOf(p))
	c.commits = append(c.commits, func() {
		if string(bitsOf(p)) != before {
			store()
		}
	})
}

// bitsOf returns the memory that p points to. Unlike reflect.DeepEqual, it finds
// a NaN or a func the same as itself.
func bitsOf(p any) []byte {
	v := reflect.ValueOf(p)
	return unsafe.Slice((*byte)(v.UnsafePointer()), v.Type().Elem().Size())
}

// commit stores back the copies that were changed, innermost first.
func (c *Call) commit() {
	for i := len(c.commits) - 1; i >= 0; i-- {
		c.commits[i]()
	}
	c.commits = nil
}

// at returns the place that Lua holds for a member, which p points to now.
func (o part) at(p any) place {
	if parent, ok := o.parent.(instance); ok && parent.typ.Struct {
		return instance{o.typ, p, !o.typ.Class}
	}
	return o
}

// view makes the value of a member, which p points to now. One that has members
// of its own is an object, so that writes to them reach Go.
func (c *Call) view(member part, p any) Value {
	member, p = c.vm.unbox(member, p)
	t := member.typ
	for t.Deref != nil {
		if p = t.Deref(p); p == nil {
			return c.Nil()
		}
		t = c.vm.typeOf(t.Elem)
		c.hop()
	}
	c.hops = 0
	switch {
	case !t.hasMembers():
		return t.Make(c, p)
	case t != member.typ:
		return c.reach(instance{t, p, !t.Class})
	}
	return c.reach(member.at(p))
}

// reach makes the object for a place.
func (c *Call) reach(o place) Value {
	c.vm.displaced.forget(o)
	return c.lua.Object(o)
}

// unbox goes from a member that is an any to what it holds, if that may have
// members to write to.
func (v *vm) unbox(member part, p any) (part, any) {
	holder, ok := p.(*any)
	if !ok {
		return member, p
	}
	held := reflect.ValueOf(*holder)
	switch held.Kind() {
	case reflect.Struct, reflect.Map, reflect.Slice, reflect.Array, reflect.Pointer:
		if _, isError := (*holder).(error); !isError && !planOf(held.Type()).opaque {
			return part{typ: v.typeOf(v.bind(held.Type())), parent: member.at(p), held: held.Type()}, copyOf(held).Interface()
		}
	}
	return member, p
}

// Object makes the object for a non-nil pointer to an exported type. With value
// set, the pointer is to a copy, and an any gets that back rather than a pointer.
func (c *Call) Object(pointer any, value bool) Value {
	goType := reflect.TypeOf(pointer).Elem()
	t := c.vm.class(goType).typ
	if t == nil {
		c.failf("%s is exported by a package that was built without luaweave", goType)
	}
	return c.reach(instance{t, pointer, value})
}

// Pointer returns a pointer to the Go variable that v is an object or a view of.
func (c *Call) Pointer(v Value) (any, bool) {
	if o, ok := objectAs[place](c, v); ok {
		return o.load(c), true
	}
	return nil, false
}

// Source is like Pointer, for a variable that is only to be copied.
func (c *Call) Source(v Value) any {
	if o, ok := objectAs[place](c, v); ok {
		return c.source(o)
	}
	return nil
}

// copyFrom sets the variable that p points to, if v is an object of its type.
func (c *Call) copyFrom(v Value, p any) bool {
	from := c.Source(v)
	if reflect.TypeOf(from) != reflect.TypeOf(p) {
		return false
	}
	elemOf(p).Set(elemOf(from))
	return true
}

// goValue returns an object as it comes back in an any.
func (c *Call) goValue(o place) any {
	if i, ok := o.(instance); ok && !i.value {
		return i.pointer
	}
	return elemOf(c.source(o)).Interface()
}

// RefuseSelf fails a method that was not called on its own type.
func (c *Call) RefuseSelf(want reflect.Type) {
	c.complainf("%s: got %s as self, want %s; call it with a colon", c.function.name, c.typeName(c.lua.Value(0)), want)
}
