package core

import (
	"maps"
	"slices"

	"github.com/luaweave/luaweave/internal/engine/contract"
	"github.com/luaweave/luaweave/internal/spell"
)

// This file has the metamethods that reach into a place.

// indexObject is __index.
func indexObject(c *Call) {
	key := c.Argument(1)
	switch o := c.lua.AsObject(c.object(0)).(type) {
	case place:
		c.Push(c.member(o, key))
	case typeObject:
		c.Push(c.typeMember(o, key))
	case *goError:
		if name, _ := c.ReadString(key); name == "message" {
			c.Push(c.String(o.String()))
		}
	default:
		c.complainf("attempt to index a %s value", o.TypeName())
	}
}

// object returns an argument that a metamethod was called for.
func (c *Call) object(i int) Value {
	v := c.Argument(i)
	if c.lua.Kind(v) != contract.KindObject {
		c.mismatch(v, "a Go object")
	}
	return v
}

// member makes the value of o[key], and leaves the path there.
func (c *Call) member(o place, key Value) Value {
	t := o.describe()
	c.subject = t
	if name, ok := c.ReadString(key); ok && len(t.Methods) > 0 {
		if i := t.members[name]; i < 0 {
			return c.Function(t.Methods[^i])
		}
	}
	var member part
	var p any
	switch parent := o.load(c); {
	case t.Map != nil:
		member = part{typ: c.vm.typeOf(t.Elem), parent: o, key: t.Map.ReadKey(c, key)}
		c.descend(step{index: readingEntry, luaKey: key})
		p = t.Map.Get(parent, member.key)
	case t.List != nil:
		n := c.itemIndex(t, key)
		if n < 1 || n > int64(t.List.Len(parent)) {
			return c.lua.Nil()
		}
		member = part{typ: c.vm.typeOf(t.Elem), parent: o, index: int(n - 1)}
		c.descend(step{index: member.index})
		p = t.List.Item(parent, member.index)
	default:
		i := c.fieldIndex(t, key)
		member = part{typ: c.vm.fieldType(&t.Fields[i]), parent: o, index: i}
		c.descend(step{fields: &t.names, index: i})
		p = t.Fields[i].Address(parent)
	}
	if p == nil {
		return c.lua.Nil()
	}
	return c.view(member, p)
}

func (c *Call) itemIndex(t *Type, key Value) int64 {
	n, ok := c.ReadInt(key)
	if !ok {
		c.noMember(t, key)
	}
	return n
}

func (c *Call) fieldIndex(t *Type, key Value) int {
	name, _ := c.ReadString(key)
	i, ok := t.members[name]
	if !ok {
		c.noMember(t, key)
	}
	if i < 0 {
		c.complainf("%s.%s is a method, and cannot be assigned", t.Name, name)
	}
	return i
}

func (c *Call) noMember(t *Type, key Value) {
	name, _ := c.ReadString(key)
	c.complainf("%s has no field or method %s%s", t.Name, c.show(key), spell.Hint(name, slices.Collect(maps.Keys(t.members))))
}

// findStore returns the function that assigns a member of an object, or makes a
// value of a type. It is a second function because a native engine must know the
// shape of the value before it calls Go.
func findStore(c *Call) {
	var target *Type
	switch o := c.lua.AsObject(c.object(0)).(type) {
	case typeObject:
		target = o.typ
	case place:
		if t := o.describe(); t.List != nil || t.Map != nil {
			target = c.vm.typeOf(t.Elem)
		} else {
			target = c.vm.fieldType(&t.Fields[c.fieldIndex(t, c.Argument(1))])
		}
	default:
		c.complainf("attempt to index a %s value", o.TypeName())
	}
	c.Push(c.Function(target.store))
}

// storeMember is what findStore returns. It takes the object, the key and the value.
func storeMember(c *Call) {
	key, value := c.Argument(1), c.Argument(2)
	if o, ok := objectAs[typeObject](c, c.Argument(0)); ok {
		c.construct(o.typ, key, value)
		return
	}
	o, _ := objectAs[place](c, c.Argument(0))
	t, parent := o.describe(), o.load(c)
	c.subject = t
	switch {
	case t.Map != nil:
		c.storeEntry(t, parent, key, value)
	case t.List != nil:
		c.storeItem(t, parent, c.itemIndex(t, key), value)
	default:
		i := c.fieldIndex(t, key)
		f := &t.Fields[i]
		if f.ReadOnly {
			c.complainf("%s.%s is read-only", t.Name, f.Name)
		}
		if f.Prepare != nil {
			f.Prepare(parent)
		}
		c.read(step{fields: &t.names, index: i}, c.vm.fieldType(f), value, f.Address(parent))
	}
}

func (c *Call) read(at step, t *Type, value Value, p any) {
	c.descend(at)
	if t.Read == nil || p == nil {
		c.failf("this %s cannot be assigned from Lua", t.Name)
	}
	t.Read(c, value, p)
	c.ascend()
}

func (c *Call) storeEntry(t *Type, parent any, key, value Value) {
	goKey := t.Map.ReadKey(c, key)
	var elem any
	if c.lua.Kind(value) != contract.KindNil {
		elem = t.NewElem()
		c.read(step{index: readingEntry, luaKey: key}, c.vm.typeOf(t.Elem), value, elem)
	}
	t.Map.Put(parent, goKey, elem)
}

// storeItem lets a slice grow and shrink at its end, as a Lua list does.
func (c *Call) storeItem(t *Type, parent any, n int64, value Value) {
	length, resizes := int64(t.List.Len(parent)), t.List.Append != nil
	at := step{index: int(n - 1)}
	switch isNil := c.lua.Kind(value) == contract.KindNil; {
	case resizes && n == length+1:
		if !isNil {
			elem := t.NewElem()
			c.read(at, c.vm.typeOf(t.Elem), value, elem)
			t.List.Append(parent, elem)
		}
	case n < 1 || n > length:
		c.complainf("index %d is out of range for %s of length %d", n, t.Name, length)
	case resizes && n == length && isNil:
		t.List.Pop(parent)
	default:
		c.read(at, c.vm.typeOf(t.Elem), value, t.List.Item(parent, at.index))
	}
}

// construct makes a new object. The prelude gives no key for that.
func (c *Call) construct(t *Type, key, value Value) {
	if c.lua.Kind(key) != contract.KindNil {
		c.complainf("the type %s cannot be changed", t.Name)
	}
	c.subject = t
	p := t.New()
	if !c.IsNil(value) {
		if t.Read == nil {
			c.complainf("%s cannot be made from a value; call it with none", t.Name)
		}
		t.Read(c, value, p)
	}
	c.Push(c.lua.Object(instance{typ: t, pointer: p}))
}

func (c *Call) typeMember(o typeObject, key Value) Value {
	switch name, _ := c.ReadString(key); name {
	case "name":
		return c.String(o.typ.Name)
	case "new":
		return c.lua.Object(o)
	case "fields":
		return c.strings(o.typ.names.Names)
	case "methods":
		var names []string
		for _, m := range o.typ.Methods {
			names = append(names, methodName(m))
		}
		return c.strings(names)
	}
	c.complainf("the type %s has no member %s; it has name, new, fields and methods", o.typ.Name, c.show(key))
	return c.lua.Nil()
}

// container returns the first argument, which must have members.
func (c *Call) container(verb string) (*Type, any) {
	o, ok := objectAs[place](c, c.Argument(0))
	if !ok {
		c.complainf("attempt to %s a %s value", verb, c.typeName(c.Argument(0)))
	}
	c.subject = o.describe()
	return c.subject, o.load(c)
}

// objectLength is __len.
func objectLength(c *Call) {
	switch t, p := c.container("get length of"); {
	case t.List != nil:
		c.Push(c.Int(int64(t.List.Len(p))))
	case t.Map != nil:
		c.Push(c.Int(int64(t.Map.Len(p))))
	default:
		c.complainf("attempt to get length of a %s value", t.Name)
	}
}

// objectKeys returns the keys for pairs to visit, or nothing for a list.
func objectKeys(c *Call) {
	switch t, p := c.container("iterate over"); {
	case t.Map != nil:
		c.Push(t.Map.Keys(c, p))
	case t.List == nil:
		c.Push(c.strings(t.names.Names))
	}
}

// copyObject is luaweave.copy, for an object.
func copyObject(c *Call) {
	if _, ok := objectAs[place](c, c.Argument(0)); !ok {
		c.Push(c.lua.Object(c.lua.AsObject(c.object(0))))
		return
	}
	t, p := c.container("copy")
	if !t.Class || !t.Struct {
		if t.Make == nil {
			c.complainf("%s cannot be copied to Lua", t.Name)
		}
		c.Push(t.Make(c, p))
		return
	}
	var name string
	table := c.NewMap(len(t.Fields), &name)
	for i := range t.Fields {
		f := &t.Fields[i]
		if field := f.Address(p); field != nil {
			name = f.Name
			table.Put(c.String(name), c.vm.fieldType(f).Make(c, field))
		}
	}
	c.Push(table.Done())
}
