package convert

import (
	"bytes"
	"slices"
)

// twins are two places with the same slices, of which the script may be about to
// overwrite one. They share their items, as tables would, until the call ends.
type twins struct{ first, second *view }

// arePaired reports whether both are still there, and are two.
func (pair twins) arePaired() bool {
	a, b := pair.first.current(), pair.second.current()
	return a != b && a.find() != nil && b.find() != nil
}

func (s *State) addTwins(pair twins) {
	if len(s.twins) == cap(s.twins) {
		s.twins = slices.DeleteFunc(s.twins, func(pair twins) bool { return pair.first.current() == pair.second.current() })
		s.twins = slices.Grow(s.twins, len(s.twins))
	}
	s.twins, s.pending = append(s.twins, pair), true
}

// separate gives the second of two twins slices of its own.
func (pair twins) separate() {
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
		if twin := v.twin.current(); v == list && (twins{twin, v}).arePaired() && !twin.root().loose && bytes.Equal(bitsOf(twin.find()), bitsOf(v.find())) {
			c.Complainf("this %s is stored in two places, and Go cannot resize both; store a luaweave.copy of it in one", v.typ.Name)
		}
		if v.twin = nil; v.find() != nil { // the twin may have other twins, so it stays one
			v.separate()
		}
	}
}
