package convert

import (
	"bytes"
	"reflect"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// A view is a field, an item or an entry that has members of its own, as Lua
// holds it. It behaves as the table in that place would:
//
//   - Reading a place twice gives the same view.
//   - When Lua overwrites the place, the view keeps the old value, in another
//     place that the script has stored it in, or else on its own; see move.go.
//   - An item or an entry is known by its bits, so one that Go has changed or
//     moved is an error, and never another item.
//
// The views of one variable form a tree, which lasts while Lua holds any of them.
type view struct {
	typ    *Type
	self   contract.Object // see Resident
	parent *view           // nil for a root
	key

	// pointer is to the variable of a root, or to the copy of one that has no
	// address: an entry, or what an any holds.
	pointer any
	seen    []byte // its bits, unless it is a field or a root

	members []*view // of a struct or a list
	entries map[any]*view
	same    *view   // the view that it has turned out to be, if any
	copies  []*view // the last places that the script has stored it in
	twin    *view   // that shares its slices for now
	gaps    map[int]bool

	boxed   bool // its place is an any, or in one
	loose   bool // a root that only Lua has
	lost    bool // Go changed it, and its place has another view
	callers bool // a root that is a patch's copy of its caller's argument
}

// A key says which member: by the index of a field or an item, or by a map's key.
type key struct {
	index int
	entry any
}

func (v *view) TypeName() string { return v.typ.Name }
func (v *view) describe() *Type  { return v.typ }

// Resident spares the default engine an allocation each time that it gets the view.
func (v *view) Resident() *contract.Object {
	if v.self == nil {
		v.self = v
	}
	return &v.self
}

func (v *view) current() *view {
	for v.same != nil {
		v = v.same
	}
	return v
}

func (v *view) root() *view {
	for v.parent != nil {
		v = v.parent
	}
	return v
}

// isWithin reports whether the view is another, or one of its members at any depth.
func (v *view) isWithin(outer *view) bool {
	for v != nil && v != outer {
		v = v.parent
	}
	return v != nil
}

// isField reports whether the view shows what Go does to its place.
func (v *view) isField() bool { return v.parent.typ.form == structForm }

// isCopy reports whether pointer is to a copy of what the place holds.
func (v *view) isCopy() bool { return v.boxed || v.parent.typ.form == mapForm }

// isFixed reports whether the view's address is its own for good.
func (v *view) isFixed() bool {
	for ; v.parent != nil; v = v.parent {
		if !v.isField() || v.boxed {
			return false
		}
	}
	return true
}

// slot returns a pointer to a member of the variable that p points to, or to a
// copy if it is an entry. It returns nil if there is no such member.
func (t *Type) slot(p any, k key) any {
	switch t.form {
	case structForm:
		return t.Fields[k.index].Address(p)
	case mapForm:
		if value := elemOf(p).MapIndex(reflect.ValueOf(k.entry)); value.IsValid() {
			return copyOf(value).Interface()
		}
	default:
		if list := elemOf(p); k.index < list.Len() {
			return list.Index(k.index).Addr().Interface()
		}
	}
	return nil
}

// find returns a pointer to the view's variable, or nil if it is no longer there.
func (v *view) find() any {
	if v.parent == nil {
		if v.lost {
			return nil
		}
		return v.pointer
	}
	if parent := v.parent.find(); parent != nil {
		return v.within(v.parent.typ.slot(parent, v.key))
	}
	return nil
}

// within is find, given a pointer to what the view's place holds.
func (v *view) within(slot any) any {
	p := slot
	if v.boxed && p != nil {
		held := *slot.(*any)
		if reflect.TypeOf(held) != v.typ.goType {
			return nil
		}
		p = copyOf(reflect.ValueOf(held)).Interface()
	}
	switch {
	case p == nil:
		return nil
	case v.isField() && !v.boxed:
		return p
	case bytes.Equal(bitsOf(p), v.seen):
	case v.isField():
		v.remember(p)
	default:
		return nil
	}
	if v.isCopy() {
		return v.pointer
	}
	return p
}

// remember notes the value that p points to as the view's.
func (v *view) remember(p any) {
	if v.isCopy() {
		v.pointer = p
	} else if v.isField() {
		return
	}
	v.seen = append(v.seen[:0], bitsOf(p)...)
}

func (v *view) load(c *Cursor) any {
	p := v.current().find()
	if p == nil {
		c.Complainf("Go has changed or moved this %s since the script read it; read it again, luaweave.copy it first, or hold pointers", v.typ.Name)
	}
	return p
}

// written follows a write by Lua to the view's variable, which was as it had been
// seen before that. It carries the write up to the root.
func (v *view) written() {
	var room [8]any
	addresses := v.addresses(room[:0])
	for i := len(addresses) - 1; v.parent != nil; i, v = i-1, v.parent {
		p, parent := addresses[i], addresses[i-1]
		if !v.isCopy() {
			v.remember(p)
		} else if !bytes.Equal(bitsOf(p), v.seen) { // others may be reading the place
			v.remember(p)
			v.parent.typ.put(parent, v.key, elemOf(p))
		}
	}
}

// addresses appends pointers to the variables from the root down to the view's,
// without comparing any.
func (v *view) addresses(list []any) []any {
	if v.parent == nil {
		return append(list, v.pointer)
	}
	list = v.parent.addresses(list)
	if v.isCopy() {
		return append(list, v.pointer)
	}
	return append(list, v.parent.typ.slot(list[len(list)-1], v.key))
}

// put assigns a member of the variable that p points to. For an entry, a zero value deletes.
func (t *Type) put(p any, k key, value reflect.Value) {
	if t.form != mapForm {
		elemOf(t.slot(p, k)).Set(value)
		return
	}
	m := elemOf(p)
	if m.IsNil() && value.IsValid() {
		m.Set(reflect.MakeMap(m.Type()))
	}
	m.SetMapIndex(reflect.ValueOf(k.entry), value)
}

// Returned follows a Go function that had pointers to views. What a method did to
// its receiver is a write like Lua's, unless it resized a slice that has the receiver.
// What was done to any other item may as well have been to put another in its place,
// so only a copy is written back.
func (c *Cursor) Returned() {
	if len(c.shown) > 0 {
		c.writeBack()
	}
}

func (c *Cursor) writeBack() {
	for i, v := range c.shown {
		if v = v.current(); v.mayBeWritten(i == 0 && c.first > 0 && v.sizeAround() == c.around) {
			v.written()
		}
	}
	clear(c.shown)
	c.shown = c.shown[:0]
}

// sizeAround returns the length of the nearest slice that the view is in, or 0.
func (v *view) sizeAround() int {
	for v = v.parent; v != nil; v = v.parent {
		if v.typ.form != sliceForm {
			continue
		}
		if list := v.find(); list != nil {
			return elemOf(list).Len()
		}
		break
	}
	return 0
}

// mayBeWritten reports whether the view's places are all still there, and those
// that Go could not have written to through a pointer to it are unchanged.
func (v *view) mayBeWritten(inPlace bool) bool {
	for ; v.parent != nil; v = v.parent {
		if v.isCopy() {
			return v.find() != nil
		}
		if v.isField() {
			continue
		}
		if v.parent.typ.form == sliceForm {
			list := v.parent.find()
			return inPlace && list != nil && v.index < elemOf(list).Len()
		}
	}
	return inPlace && !v.lost
}
