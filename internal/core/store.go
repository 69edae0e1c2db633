package core

import "github.com/luaweave/luaweave/internal/runtime/engine/contract"

// This file has the metamethods that write to a place, or make one.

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
	c.assigning = true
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
		c.storeEntry(o, parent, key, value)
	case t.List != nil:
		c.storeItem(o, parent, c.itemIndex(t, key), value)
	default:
		i := c.fieldIndex(t, key)
		f := &t.Fields[i]
		if f.ReadOnly {
			c.complainf("%s.%s is read-only", t.Name, f.Name)
		}
		if f.Prepare != nil {
			f.Prepare(parent)
		}
		member, p := part{typ: c.vm.fieldType(f), parent: o, index: i}, f.Address(parent)
		old := c.vm.displace(member, p)
		c.read(step{fields: &t.names, index: i}, member.typ, value, p)
		c.vm.remember(old, 0)
	}
	c.vm.displaced.forget(o)
}

func (c *Call) read(at step, t *Type, value Value, p any) {
	*c.descend() = at
	if t.Read == nil || p == nil {
		c.failf("this %s cannot be assigned from Lua", t.Name)
	}
	t.Read(c, value, p)
	c.ascend()
}

func (c *Call) storeEntry(o place, parent any, key, value Value) {
	t := o.describe()
	entry := part{typ: c.vm.typeOf(t.Elem), parent: o, key: t.Map.ReadKey(c, key)}
	var elem any
	if c.lua.Kind(value) != contract.KindNil {
		elem = t.NewElem()
		c.read(step{index: readingEntry, luaKey: key}, entry.typ, value, elem)
	}
	c.vm.remember(c.vm.displace(entry, t.Map.Get(parent, entry.key)), t.Map.Len(parent))
	t.Map.Put(parent, entry.key, elem)
}

// storeItem lets a slice grow and shrink at its end, as a Lua list does.
func (c *Call) storeItem(o place, parent any, n int64, value Value) {
	t := o.describe()
	length, resizes := int64(t.List.Len(parent)), t.List.Append != nil
	at := step{index: int(n - 1)}
	item := part{typ: c.vm.typeOf(t.Elem), parent: o, index: at.index}
	switch isNil := c.lua.Kind(value) == contract.KindNil; {
	case resizes && n == length+1:
		if !isNil {
			elem := t.NewElem()
			c.read(at, item.typ, value, elem)
			t.List.Append(parent, elem)
		}
	case n < 1 || n > length:
		c.complainf("index %d is out of range for %s of length %d", n, t.Name, length)
	case resizes && n == length && isNil:
		c.vm.remember(c.vm.displace(item, t.List.Item(parent, at.index)), int(length))
		t.List.Pop(parent)
	default:
		p := t.List.Item(parent, at.index)
		old := c.vm.displace(item, p)
		c.read(at, item.typ, value, p)
		c.vm.remember(old, int(length))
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
