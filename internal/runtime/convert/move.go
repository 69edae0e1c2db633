package convert

import (
	"bytes"
	"reflect"
	"slices"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// This file lets a view follow its value. Go can only copy a value to a second
// place, so a move is a copy whose first place is then overwritten: a view knows
// its copies, and takes the place of one that is still like it.

// maxCopies is how many of its latest copies a view knows. A template may be
// stored without end, and must not keep all that it was stored in alive.
const maxCopies = 8

// A move is a view inside a value that is being stored, and the way to it.
type move struct {
	view *view
	path []reflect.Value // the names, positions and keys; a zero one is unknown
}

// noteMove records that the value at the cursor is a view's.
func (c *Cursor) noteMove(v *view) {
	m := move{view: v}
	for _, s := range c.path {
		var name reflect.Value
		if s.fields != nil {
			name = reflect.ValueOf(s.fields.Names[s.index])
		} else if s.index >= 0 {
			name = reflect.ValueOf(s.index + 1)
		} else if n, ok := c.ReadInt(s.luaKey); ok {
			name = reflect.ValueOf(n)
		} else if c.lua.Kind(s.luaKey) == contract.KindString {
			name = reflect.ValueOf(c.lua.AsString(s.luaKey))
		}
		m.path = append(m.path, name)
	}
	c.moves, c.extras = append(c.moves, m), true
}

// finishMoves follows the storing of a value in a member of o. With no key, the
// value is o itself.
func (c *Cursor) finishMoves(o object, k *key) {
	for _, m := range c.moves {
		at, path := o, m.path
		if k != nil {
			at, path = c.objectAt(o, *k), path[1:]
		}
		for _, name := range path {
			if at != nil {
				at = c.objectNamed(at, name)
			}
		}
		if at != nil {
			c.link(m.view.current(), c.plant(at))
		}
	}
	c.moves = nil
}

func (c *Cursor) objectNamed(o object, name reflect.Value) object {
	var k key
	var ok bool
	switch t := o.describe(); {
	case !name.IsValid():
	case t.form == structForm:
		k.index, ok = t.members[name.String()]
	case t.isList():
		k.index, ok = int(name.Int())-1, true
	case t.form == mapForm:
		if name, ok = asKey(name, t.goType.Key()); ok {
			k.entry = name.Interface()
		}
	}
	if !ok || k.index < 0 {
		return nil
	}
	return c.objectAt(o, k)
}

// objectAt returns what Lua gets for a member, if that is an object, or else nil.
func (c *Cursor) objectAt(o object, k key) object {
	slot := o.describe().slot(o.load(c), k)
	if slot == nil {
		return nil
	}
	if v := c.viewOf(o, k, slot); v != nil {
		return v
	}
	switch t, p := o.describe().memberType(k.index), elemOf(slot); {
	case p.Kind() != reflect.Pointer || p.IsNil():
	case t.form == pointerForm && t.memberType(0).hasMembers():
		return instance{typ: t.memberType(0), pointer: p.Elem().Addr().Interface()}
	case c.class(p.Type().Elem()) != nil:
		return instance{typ: c.class(p.Type().Elem()), pointer: p.Elem().Addr().Interface()}
	}
	return nil
}

// link records that the script has stored a view in the place of another.
func (c *Cursor) link(v, copied *view) {
	switch {
	case copied.isWithin(v) || v.typ.goType != copied.typ.goType || v.lost:
		return
	case v.root().loose && v.root() != copied.root(): // nothing will overwrite its place
		v.leaveFor(copied)
		return
	case v.parent != nil:
		v.copies = append(v.copies[max(len(v.copies)+1-maxCopies, 0):], copied)
	}
	if p := copied.find(); sharesSlices(copied.typ, p) {
		v.twin, copied.twin = copied, v
		c.state.addTwins(twins{v, copied})
	}
}

// vacate must come before Lua overwrites or removes a view's place.
func (v *view) vacate() {
	p := v.find()
	if p == nil {
		v.lose()
		return
	}
	if other := v.likeCopy(v); other != nil {
		v.become(other)
		return
	}
	v.parent.setChild(v.key, nil)
	v.parent, v.pointer, v.loose, v.boxed = nil, copyOf(elemOf(p)).Interface(), true, false
	v.releaseMembers()
}

// releaseMembers lets the views inside a value that has left Go follow their copies.
func (v *view) releaseMembers() {
	for child := range v.children {
		if other := child.likeCopy(child.root()); other != nil {
			child.leaveFor(other)
		} else {
			child.releaseMembers()
		}
	}
}

// likeCopy returns the view's latest copy that is still like it, and is not within
// what is being removed; or nil.
func (v *view) likeCopy(removed *view) *view {
	for _, other := range slices.Backward(v.copies) {
		if other = other.current(); !other.isWithin(removed) {
			if p, q := v.find(), other.find(); p != nil && q != nil && bytes.Equal(bitsOf(p), bitsOf(q)) {
				return other
			}
		}
	}
	return nil
}

// leaveFor is become, from a place that keeps its value.
func (v *view) leaveFor(other *view) {
	if v.parent == nil || !v.typ.hasSlices() || v.find() == nil {
		v.become(other)
		return
	}
	left, parent := &view{typ: v.typ, key: v.key, pointer: v.pointer, seen: v.seen, boxed: v.boxed}, v.parent
	v.become(other)
	parent.setChild(left.key, left)
	left.separate()
}

// become moves a view to the place of another of the same value, which is the
// same view from then on.
func (v *view) become(other *view) {
	if v.parent != nil {
		v.parent.setChild(v.key, nil)
	}
	if other.parent == nil || other.typ != v.typ { // it is known by its address, or has other members
		other.absorb(v)
		return
	}
	v.pointer, v.seen, v.boxed, v.loose = other.pointer, other.seen, other.boxed, false
	other.parent.setChild(other.key, v)
	v.absorb(other)
}

// absorb takes over the members and the copies of a view that is the same.
func (v *view) absorb(other *view) {
	for child := range other.children {
		if own := v.child(child.key); own != nil {
			own.absorb(child)
		} else {
			v.setChild(child.key, child)
		}
	}
	copies := slices.DeleteFunc(append(v.copies, other.copies...), func(w *view) bool {
		return w.current() == v || w.current() == other
	})
	v.copies = copies[max(len(copies)-maxCopies, 0):]
	if v.twin == nil || v.twin.current() == other {
		v.twin = other.twin
	}
	*other = view{typ: other.typ, self: other.self, same: v}
}
