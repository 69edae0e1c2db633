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
	case v == copied || v.typ.goType != copied.typ.goType || v.lost:
		return
	case v.root().loose && !copied.root().loose, v.parent == nil && v.loose:
		v.become(copied)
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
	if v.follow(p) {
		return
	}
	v.parent.setChild(v.key, nil)
	v.parent, v.pointer, v.loose, v.boxed = nil, copyOf(elemOf(p)).Interface(), true, false
	v.releaseMembers()
}

// releaseMembers lets the views inside a value that has left Go follow their copies.
func (v *view) releaseMembers() {
	for child := range v.children {
		if child.copies == nil || !child.follow(child.find()) {
			child.releaseMembers()
		}
	}
}

// follow moves the view, whose value p points to, to its latest copy that is still
// in Go and still like it. It reports whether there is one.
func (v *view) follow(p any) bool {
	for _, other := range slices.Backward(v.copies) {
		if other = other.current(); other == v || p == nil || other.root().loose {
			continue
		}
		if q := other.find(); q != nil && bytes.Equal(bitsOf(p), bitsOf(q)) {
			v.become(other)
			return true
		}
	}
	return false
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
	*other = view{typ: other.typ, same: v}
}

// twins are two places with the same slices, of which the script may be about to
// overwrite one. They share their items, as tables would, until the call ends.
type twins struct{ first, second *view }

// arePaired reports whether both are still in Go, and are two.
func (pair twins) arePaired() bool {
	a, b := pair.first.current(), pair.second.current()
	return a != b && !a.root().loose && !b.root().loose && a.find() != nil && b.find() != nil
}

func (s *State) addTwins(pair twins) {
	if len(s.twins) == cap(s.twins) {
		s.twins = slices.DeleteFunc(s.twins, func(pair twins) bool { return pair.first.current() == pair.second.current() })
		s.twins = slices.Grow(s.twins, len(s.twins))
	}
	s.twins, s.pending = append(s.twins, pair), true
}

// separate gives the second of two twins slices of its own.
func (c *Cursor) separate(pair twins) {
	a, b := pair.first.current(), pair.second.current()
	if a.twin, b.twin = nil, nil; pair.arePaired() {
		b.separate()
	}
}

func (v *view) separate() {
	p := v.find()
	var valid []*view
	v.eachValid(func(member *view) { valid = append(valid, member) })
	cloneSlices(v.typ, p)
	v.written()
	for _, member := range valid { // each before its own members
		if slot := member.parent.typ.slot(member.parent.find(), member.key); !member.isCopy() {
			member.remember(slot)
		}
	}
}

func (v *view) eachValid(visit func(*view)) {
	for child := range v.children {
		if child.find() != nil {
			visit(child)
			child.eachValid(visit)
		}
	}
}

// sharesSlices reports whether a copy of the value that p points to would fail to
// show a change in the length of something in it. A nil map is like a slice in that.
func sharesSlices(t *Type, p any) bool {
	switch t.form {
	case sliceForm:
		return true
	case mapForm:
		return elemOf(p).IsNil()
	}
	return t.hasSlices()
}

// hasSlices reports whether a T has, without a pointer between, a slice that Lua sees.
func (t *Type) hasSlices() bool {
	switch t.form {
	case sliceForm:
		return true
	case arrayForm:
		return t.memberType(0).hasSlices()
	}
	for i := range t.Fields {
		if t.Fields[i].Prepare == nil && t.memberType(i).hasSlices() {
			return true
		}
	}
	return false
}

// cloneSlices gives the variable that p points to its own copy of each such slice.
func cloneSlices(t *Type, p any) {
	if !t.hasSlices() || p == nil {
		return
	}
	if t.form == structForm {
		for i, f := range t.Fields {
			if f.Prepare == nil && !f.Embedded {
				cloneSlices(t.memberType(i), f.Address(p))
			}
		}
		return
	}
	list := elemOf(p)
	if t.form == sliceForm && !list.IsNil() {
		list.Set(shallowClone(list))
	}
	if elem := t.memberType(0); elem.hasSlices() {
		for i := range list.Len() {
			cloneSlices(elem, list.Index(i).Addr().Interface())
		}
	}
}

// checkResize must come before the length of a slice changes, or a nil map is made.
func (c *Cursor) checkResize(list *view) {
	if list == nil {
		return
	}
	for v := list; v != nil; v = v.parent {
		if v.callers && (v == list || v.typ.form == structForm && list.isFixed()) {
			c.Complainf("this %s is the caller's, which cannot see a change of its length; change a luaweave.copy of it, and pass that on", list.typ.Name)
		}
		if v.twin == nil {
			continue
		}
		if pair := (twins{v.twin, v}); v != list || !pair.arePaired() {
			c.separate(pair)
		} else {
			c.Complainf("this %s is stored in two places, and Go cannot resize both; store a luaweave.copy of it in one", v.typ.Name)
		}
	}
}
