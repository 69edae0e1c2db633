package convert

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// This file has what changes the length or the order of a list.

// storeItem is list[n] = value. A slice grows and shrinks at its end, as a Lua
// list does, and may have gaps while only Lua looks at it.
func (c *Cursor) storeItem(o object, n int64, value Value) {
	t := o.describe()
	length, k := int64(elemOf(o.load(c)).Len()), key{index: int(n - 1)}
	isNil, resizes := c.lua.Kind(value) == contract.KindNil, t.form == sliceForm
	switch {
	case resizes && isNil && (n < 1 || n > length):
	case resizes && n == length+1:
		c.insertItem(o, k.index, value)
	case n < 1 || n > length:
		c.Complainf("index %d is out of range for %s of length %d", n, t.Name, length)
	case resizes && isNil:
		c.clearItem(o, k)
	default:
		c.storeMember(o, k, step{index: k.index}, value)
		if list := c.treeOf(o); list != nil {
			delete(list.gaps, k.index)
		}
	}
}

// clearItem is list[i] = nil.
func (c *Cursor) clearItem(o object, k key) {
	list := c.plant(o)
	if !isNilable(list.typ.goType.Elem()) || k.index == elemOf(list.load(c)).Len()-1 {
		c.checkResize(list)
	}
	if item := list.child(k); item != nil {
		item.vacate()
	}
	items := elemOf(list.load(c))
	items.Index(k.index).SetZero()
	if list.gaps == nil {
		list.gaps = map[int]bool{}
		c.state.gapped, c.state.pending = append(c.state.gapped, list), true
	}
	for list.gaps[k.index] = true; list.gaps[items.Len()-1] && items.Index(items.Len()-1).IsZero(); items.SetLen(items.Len() - 1) {
		delete(list.gaps, items.Len()-1)
	}
	list.written()
}

// gapError describes the first gap in a slice whose items cannot be nil.
func (s *State) gapError() error {
	for _, list := range s.gapped {
		if list = list.current(); len(list.gaps) > 0 && !isNilable(list.typ.goType.Elem()) && !list.root().loose {
			return fmt.Errorf("the script set item %d of a %s to nil, and left later ones; a slice cannot have gaps, so use table.remove",
				slices.Min(slices.Collect(maps.Keys(list.gaps)))+1, list.typ.Name)
		}
	}
	return nil
}

// closeGaps leaves a slice with only the items that the script left in it.
func (c *Cursor) closeGaps(list *view) {
	list = list.current()
	gaps, p := list.gaps, list.find()
	if list.gaps = nil; len(gaps) == 0 || p == nil || isNilable(list.typ.goType.Elem()) {
		return
	}
	var kept []int
	for i := range elemOf(p).Len() {
		if !gaps[i] {
			kept = append(kept, i)
		}
	}
	list.arrange(elemOf(p), kept)
}

// arrange leaves in a list the items that were at the given indexes, in that order.
func (v *view) arrange(items reflect.Value, order []int) {
	before := reflect.MakeSlice(reflect.SliceOf(items.Type().Elem()), items.Len(), items.Len())
	reflect.Copy(before, items)
	members := v.members
	v.members = nil
	for to, from := range order {
		items.Index(to).Set(before.Index(from))
		if from < len(members) && members[from] != nil {
			v.setChild(key{index: to}, members[from])
		}
	}
	if len(order) < items.Len() {
		items.Slice(len(order), items.Len()).Clear()
		items.SetLen(len(order))
	}
	v.written()
}

func (c *Cursor) insertItem(o object, i int, value Value) {
	item := c.readMember(o.describe().memberType(0), step{index: i}, value)
	list := c.treeOf(o)
	c.checkResize(list)
	items := elemOf(o.load(c))
	last := items.Len()
	items.Grow(1)
	items.SetLen(last + 1)
	if i < last {
		reflect.Copy(items.Slice(i+1, last+1), items.Slice(i, last))
	}
	items.Index(i).Set(item)
	if list != nil {
		if i < len(list.members) {
			list.members = slices.Insert(list.members, i, nil)
			list.renumber(i)
		}
		list.written()
	}
	c.finishMoves(o, &key{index: i})
}

func (v *view) renumber(from int) {
	for i, item := range v.members[from:] {
		if item != nil {
			item.index = from + i
		}
	}
}

// list returns the next argument, which must be a list with no gaps.
func (c *Cursor) list(function string, resized bool) (o object, length int) {
	v := c.Next()
	o, ok := ObjectAs[object](c, v)
	if !ok || !o.describe().isList() || resized && o.describe().form != sliceForm {
		c.Complainf("bad argument #1 to '%s' (slice expected, got %s)", function, c.TypeName(v))
	}
	if list := c.treeOf(o); list != nil && len(list.gaps) > 0 {
		c.Complainf("bad argument #1 to '%s' (the %s has items that were set to nil)", function, o.TypeName())
	}
	c.subject, c.extras = o.describe(), true
	return o, elemOf(o.load(c)).Len()
}

func (c *Cursor) listPosition(function string, last int) int {
	n, ok := c.ReadInt(c.Next())
	if !ok || n < 1 || n > int64(last) {
		c.Complainf("bad argument #2 to '%s' (position out of bounds)", function)
	}
	return int(n - 1)
}

// insertInList is table.insert.
func insertInList(c *Cursor) {
	o, i := c.list("insert", true)
	switch c.Remaining() {
	case 1:
	case 2:
		i = c.listPosition("insert", i+1)
	default:
		c.Complainf("wrong number of arguments to 'insert'")
	}
	if value := c.Next(); c.lua.Kind(value) != contract.KindNil || i < elemOf(o.load(c)).Len() {
		c.insertItem(o, i, value)
	}
}

// removeFromList is table.remove, for a position that has an item.
func removeFromList(c *Cursor) {
	o, length := c.list("remove", true)
	i, list := c.listPosition("remove", length), c.treeOf(o)
	c.checkResize(list)
	if item := list.child(key{index: i}); item != nil {
		item.vacate()
	}
	items := elemOf(o.load(c))
	reflect.Copy(items.Slice(i, length), items.Slice(i+1, length))
	items.Index(length - 1).SetZero()
	items.SetLen(length - 1)
	if list != nil {
		if i < len(list.members) {
			list.members = slices.Delete(list.members, i, i+1)
			list.renumber(i)
		}
		list.written()
	}
}

// reorderList takes a list and its positions in a new order.
func reorderList(c *Cursor) {
	o, length := c.list("sort", false)
	t, n := c.OpenList(c.Next())
	order := make([]int, n)
	for i := range order {
		position, _ := c.ReadInt(t.Item(i))
		order[i] = int(position - 1)
	}
	if t.Done(); n != length {
		c.Complainf("the %s changed its length while it was being sorted", o.TypeName())
	}
	c.plant(o).arrange(elemOf(o.load(c)), order)
}
