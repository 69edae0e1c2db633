package convert

import (
	"reflect"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// This file has the metamethods that write to an object, or make one.

// assignMember is __newindex.
func assignMember(c *Cursor) {
	target, name, value := c.Next(), c.Next(), c.Next()
	o, ok := ObjectAs[object](c, target)
	if t, isType := ObjectAs[typeObject](c, target); isType {
		c.Complainf("the type %s cannot be changed", t.typ.Name)
	} else if !ok {
		c.Complainf("attempt to index a %s value", c.TypeName(target))
	}
	t := o.describe()
	c.subject, c.extras = t, true
	switch t.form {
	case mapForm:
		c.storeEntry(o, name, value)
	case sliceForm, arrayForm:
		c.storeItem(o, c.itemIndex(t, name), value)
	case structForm:
		i := c.fieldIndex(t, name)
		if t.Fields[i].ReadOnly {
			c.Complainf("%s.%s is read-only", t.Name, t.Fields[i].Name)
		}
		c.storeMember(o, key{index: i}, step{fields: &t.names, index: i}, value)
	default:
		c.checkValueMember(t, name)
		elemOf(o.load(c)).Set(c.readMember(t, step{fields: &valueMember}, value))
	}
}

// readMember reads a value that is to be stored in a member of type t.
func (c *Cursor) readMember(t *Type, at step, value Value) reflect.Value {
	if t.goType == nil || t.Read == nil {
		*c.descend() = at
		c.Failf("this %s cannot be assigned from Lua", t.Name)
	}
	fresh := reflect.New(t.goType)
	c.readInto(t, at, value, fresh.Interface())
	return fresh.Elem()
}

func (c *Cursor) readInto(t *Type, at step, value Value, p any) {
	*c.descend() = at
	if c.Mode&Strict == 0 { // it is not a constructor's
		c.Mode |= watched
	}
	c.Mode |= storing
	t.Read(c, value, p)
	c.ascend()
}

// storeMember assigns a member that o has, or may be given. It changes nothing if it fails.
func (c *Cursor) storeMember(o object, k key, at step, value Value) {
	t := o.describe()
	member := t.memberType(k.index)
	if kind := c.lua.Kind(value); t.form != mapForm && member.isScalar() && kind != contract.KindObject {
		if slot := c.prepare(o, k); slot != nil { // reading a scalar runs no script, and needs no copy
			c.readInto(member, at, value, slot)
			wrote(o)
			return
		}
	}
	if v, ok := ObjectAs[*view](c, value); ok && v.current() == c.treeOf(o).child(k) {
		v.load(c)
		return
	}
	fresh := c.readMember(member, at, value)
	if c.prepare(o, k) == nil && t.form != mapForm {
		*c.descend() = at
		c.Failf("this %s cannot be assigned from Lua", member.Name)
	}
	c.overwrite(o, k, fresh)
	c.finishMoves(o, &k)
}

func (t *Type) isScalar() bool {
	if t.Read == nil {
		return false
	}
	return t.goType == nil || t.scalar
}

// prepare returns a pointer to a member, having allocated the embedded structs on the way to it.
func (c *Cursor) prepare(o object, k key) any {
	t, p := o.describe(), o.load(c)
	if t.form == structForm && t.Fields[k.index].Prepare != nil {
		t.Fields[k.index].Prepare(p)
		wrote(o)
	}
	return t.slot(p, k)
}

func (c *Cursor) overwrite(o object, k key, value reflect.Value) {
	if old := c.treeOf(o).child(k); old != nil {
		old.vacate()
	}
	o.describe().put(o.load(c), k, value)
	wrote(o)
}

func wrote(o object) {
	if v, ok := o.(*view); ok {
		v.current().written()
	}
}

func (c *Cursor) storeEntry(o object, name, value Value) {
	k := c.entryKey(o.describe(), name)
	if c.lua.Kind(value) == contract.KindNil {
		c.overwrite(o, k, reflect.Value{})
		return
	}
	if elemOf(o.load(c)).IsNil() {
		c.checkResize(c.treeOf(o))
	}
	c.storeMember(o, k, step{index: readingEntry, luaKey: name}, value)
}

// construct makes an object of a type: from nothing, from one value, or for a
// struct from the values of its fields in their order.
func construct(c *Cursor) {
	callee := c.Next()
	class, ok := ObjectAs[typeObject](c, callee)
	if !ok {
		c.Complainf("attempt to call a %s value", c.TypeName(callee))
	}
	t, n, first := class.typ, c.Remaining(), c.Next()
	o := instance{typ: t, pointer: reflect.New(t.goType).Interface()}
	c.subject, c.extras = t, true
	c.Mode |= storing | Strict
	own, _ := ObjectAs[object](c, first)
	switch whole := t.form != structForm || c.IsTable(first) || own != nil && own.describe().goType == t.goType; {
	case n <= 1 && c.IsNil(first):
	case n > 1 || !whole:
		o.value = true
		c.setFields(o, n)
	case t.Read == nil:
		c.Complainf("%s cannot be made from a value; call it with none", t.Name)
	case t.form == structForm && len(t.Fields) == 0 && c.IsTable(first):
		c.OpenRecord(first, &t.names).Done()
	default:
		t.Read(c, first, o.pointer)
		c.finishMoves(o, nil)
	}
	c.Push(c.Opaque(o))
}

func (c *Cursor) setFields(o instance, n int) {
	t := o.typ
	fields := t.listedFields()
	if n != len(fields) {
		c.Complainf("%s takes a table, or a value for each of its %d fields, but got %d", t.Name, len(fields), n)
	}
	for position, i := range fields {
		c.storeMember(o, key{index: i}, step{fields: &t.names, index: i}, c.At(position+1))
	}
}
