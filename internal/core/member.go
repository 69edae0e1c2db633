package core

import (
	"maps"
	"slices"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"github.com/luaweave/luaweave/internal/spell"
)

// This file has the metamethods that read a place.

// indexObject is __index.
func indexObject(c *Call) {
	key := c.Argument(1)
	switch o := c.lua.AsObject(c.object(0)).(type) {
	case place:
		c.Push(c.member(o, key))
	case typeObject:
		c.Push(c.typeMember(o, key))
	case goError:
		c.Push(c.errorMember(o, key))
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
		*c.descend() = step{index: readingEntry, luaKey: key}
		p = t.Map.Get(parent, member.key)
	case t.List != nil:
		n := c.itemIndex(t, key)
		if n < 1 || n > int64(t.List.Len(parent)) {
			return c.lua.Nil()
		}
		member = part{typ: c.vm.typeOf(t.Elem), parent: o, index: int(n - 1)}
		*c.descend() = step{index: member.index}
		p = t.List.Item(parent, member.index)
	default:
		i := c.fieldIndex(t, key)
		member = part{typ: c.vm.fieldType(&t.Fields[i]), parent: o, index: i}
		*c.descend() = step{fields: &t.names, index: i}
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
