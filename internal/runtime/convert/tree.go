package convert

import "reflect"

// This file finds the view of a member, or makes it.

// A rootKey identifies a variable for as long as its tree is alive.
type rootKey struct {
	address uintptr
	typ     *Type
}

func keyOfRoot(t *Type, pointer any) rootKey { return rootKey{reflect.ValueOf(pointer).Pointer(), t} }

// treeOf returns the view that has the views of an object's members, or nil if it needs none yet.
func (c *Cursor) treeOf(o object) *view {
	if i, ok := o.(instance); ok {
		return c.state.roots.Get(keyOfRoot(i.typ, i.pointer))
	}
	return o.(*view).current()
}

// plant is like treeOf, but makes a root if there is none.
func (c *Cursor) plant(o object) *view {
	v := c.treeOf(o)
	if v == nil {
		v = &view{typ: o.describe(), pointer: o.load(c)}
		c.adopt(v)
	}
	return v
}

// adopt makes a root the one for pointers to its variable.
func (c *Cursor) adopt(root *view) {
	root.loose = false
	c.state.roots.Put(keyOfRoot(root.typ, root.pointer), root)
}

// child returns the view of a member, or nil. The parent may be nil.
func (v *view) child(k key) *view {
	switch {
	case v == nil:
	case v.typ.form == mapForm:
		return v.entries[k.entry]
	case k.index < len(v.members):
		return v.members[k.index]
	}
	return nil
}

// setChild makes a view, which may be nil, that of a member.
func (v *view) setChild(k key, child *view) {
	if child != nil {
		child.parent, child.key = v, k
	}
	switch {
	case v.typ.form != mapForm:
		if k.index >= len(v.members) {
			v.members = append(v.members, make([]*view, k.index+1-len(v.members))...)
		}
		v.members[k.index] = child
	case child == nil:
		delete(v.entries, k.entry)
	case v.entries == nil:
		v.entries = map[any]*view{k.entry: child}
	default:
		v.entries[k.entry] = child
	}
}

// children yields the views of the members.
func (v *view) children(yield func(*view) bool) {
	for _, child := range v.members {
		if child != nil && !yield(child) {
			return
		}
	}
	for _, child := range v.entries {
		if !yield(child) {
			return
		}
	}
}

// lose takes a view from its place, where Go has put something else.
func (v *view) lose() {
	v.parent.setChild(v.key, nil)
	v.parent, v.pointer, v.lost = nil, nil, true
}

// viewOf returns the view of a member that slot points to, or nil if what it holds
// has no members, or is reached by a pointer.
func (c *Cursor) viewOf(parent object, k key, slot any) *view {
	t, p := parent.describe().memberType(k.index), slot
	holder, boxed := slot.(*any)
	if boxed {
		t = c.heldType(*holder, false)
	}
	if t == nil || !t.hasMembers() {
		return nil
	}
	tree := c.plant(parent)
	if known := tree.child(k); known != nil {
		if known.within(slot) != nil {
			return known
		}
		known.lose()
	}
	if boxed {
		p = copyOf(reflect.ValueOf(*holder)).Interface()
	}
	if len(tree.entries) > 64 && len(tree.entries) > 2*elemOf(parent.load(c)).Len() {
		for child := range tree.children { // Go has deleted most of them
			if child.find() == nil {
				child.lose()
			}
		}
	}
	v := &view{typ: t, boxed: boxed}
	tree.setChild(k, v)
	v.remember(p)
	return v
}

// heldType returns the type of what an any holds, if Lua may reach into it. With
// all, so it may where the value would cross as a table of its own making.
func (c *Cursor) heldType(held any, all bool) *Type {
	goType := reflect.TypeOf(held)
	if _, isError := held.(error); isError || goType == nil || c.state.types.special(goType) != nil {
		return nil
	}
	switch goType.Kind() {
	case reflect.Struct, reflect.Map, reflect.Slice, reflect.Array, reflect.Pointer:
		if all || !planOf(goType).opaque {
			return c.state.types.Of(c.state.types.bind(goType))
		}
	}
	return nil
}

// memberValue makes the value of a member that slot points to.
func (c *Cursor) memberValue(parent object, k key, slot any) Value {
	if v := c.viewOf(parent, k, slot); v != nil {
		return c.Opaque(v)
	}
	t := parent.describe().memberType(k.index)
	if holder, ok := slot.(*any); ok {
		if held := c.heldType(*holder, false); held != nil {
			t, slot = held, copyOf(reflect.ValueOf(*holder)).Interface()
		}
	}
	return c.behind(t, slot)
}

// behind makes the value of a variable that has no members of its own. If it
// points to one that has, that is an object, so that writes to it reach Go.
func (c *Cursor) behind(t *Type, p any) Value {
	for hops := 0; t.form == pointerForm; hops++ {
		if elemOf(p).IsNil() {
			return c.Nil()
		}
		if hops == maxHops {
			c.failWhole(errTooDeep)
		}
		t, p = t.memberType(0), elemOf(p).Elem().Addr().Interface()
	}
	if t.hasMembers() {
		return c.Opaque(instance{t, p, !t.Class})
	}
	if t.copied && c.subject != nil {
		return c.watchedCopy(t, p)
	}
	return t.Make(c, p)
}
