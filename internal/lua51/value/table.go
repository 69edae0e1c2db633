package value

import (
	"slices"
	"unsafe"

	"github.com/luaweave/luaweave/internal/lua51/private"
)

// A Table is a lua.LTable in one of two forms. It begins compact, with memory in
// proportion to its entries. Once a Go module can reach it, it is shared: it has
// gopher-lua's own form for good, at the same address (see share.go).
//
// In a compact table an integer key is in the array only if it is at most the
// array's length, and the layout never holds the key after that, so a sequence
// lies wholly in the array.
type Table struct{ w words }

type words = private.Words[Value, Layout, box]

// The bits of a table's State.
const (
	compact = 1 << iota
	listed  // by a Share that is under way
	epochUnit
)

const (
	tableSize = int(unsafe.Sizeof(Table{}))
	maxInline = 8
)

type inline[Values any] struct {
	table  Table
	values Values
}

// allocate returns a table, and room for n values, in one block if they are few.
func allocate(h *Heap, n int) (*Table, []Value) {
	h.Reserve(tableSize + n*Size)
	switch {
	case n == 0:
		return new(Table), nil
	case n <= 2:
		b := new(inline[[2]Value])
		return &b.table, b.values[:]
	case n <= 4:
		b := new(inline[[4]Value])
		return &b.table, b.values[:]
	case n <= 6:
		b := new(inline[[6]Value])
		return &b.table, b.values[:]
	case n <= maxInline:
		b := new(inline[[maxInline]Value])
		return &b.table, b.values[:]
	}
	return new(Table), make([]Value, n)
}

// NewTable returns a table with room for a sequence of items, and for other keys.
func NewTable(h *Heap, items, keys int) *Table {
	t := noKeys.New(h, items)
	if keys > 0 {
		t.rebuild(h, keys)
	}
	return t
}

// New returns a table whose keys are l's, all still nil, with room for items.
func (l *Layout) New(h *Heap, items int) *Table {
	room := int(l.room.Load())
	if room > 0 && items > 0 && room+items > maxInline { // or the part that is outgrown would stay
		t := l.New(h, 0)
		regrow(h, &t.w.Array, items)
		return t
	}
	t, values := allocate(h, room+items)
	t.w.State, t.w.Layout = compact, l
	if items > 0 {
		t.w.Array, values = values[room:room], values[:room:room]
	}
	if room > 0 {
		t.w.Fields = values[:len(l.keys)]
	}
	return t
}

// Init sets the key at a position of the layout, in a table that it has just made.
func (t *Table) Init(position int, v Value) { t.w.Fields[position] = v }

// Value returns t as a Value.
func (t *Table) Value() Value { return Wrap(tagTable, t) }

// IsCompact reports whether t is not shared.
func (t *Table) IsCompact() bool { return t.w.State&compact != 0 }

// Copy returns a table with the entries of t, and no metatable.
func (t *Table) Copy(h *Heap) *Table {
	if !t.IsCompact() || t.w.Layout.owned {
		keys := 0
		if t.IsCompact() {
			keys = t.liveFields()
		}
		c := NewTable(h, t.Len(), keys)
		for key, v := range t.All {
			c.Set(h, key, v)
		}
		return c
	}
	c := t.w.Layout.New(h, len(t.w.Array))
	c.w.Array = append(c.w.Array, t.w.Array...)
	copy(c.w.Fields, t.w.Fields)
	return c
}

// Array returns the array of a compact table, which may hold nils.
func (t *Table) Array() []Value { return t.w.Array }

// Append adds the item after the array of a compact table, if that takes nothing
// more than storing it.
func (t *Table) Append(v Value) bool {
	n := len(t.w.Array)
	if n == cap(t.w.Array) || t.w.Layout.hasNumbers || v.IsNil() {
		return false
	}
	t.w.Array = t.w.Array[:n+1]
	t.w.Array[n] = v
	return true
}

var absent Value

// Field is the quick way to look up a short string in a compact table. It returns
// nil if only Get can tell. The result may be written to unless it holds nil, with
// anything but nil.
func (t *Table) Field(key *Value) *Value {
	l := t.w.Layout
	for i := uint32(key.bits); ; i++ {
		at := l.index[i&l.mask]
		if at == 0 {
			return &absent
		}
		if k := &l.keys[at-1]; k.bits == key.bits {
			if k.p != key.p {
				return nil
			}
			return &t.w.Fields[at-1]
		}
	}
}

// Offset returns where a number would be in an endless array, or else a negative
// number or one past any array.
func Offset(key float64) int {
	if i := int(key); float64(i) == key {
		return i - 1
	}
	return -1
}

// Get returns t[key].
func (t *Table) Get(key Value) Value {
	if !t.IsCompact() {
		return t.getShared(key)
	}
	if key.IsNumber() {
		if i := Offset(key.Float()); uint(i) < uint(len(t.w.Array)) {
			return t.w.Array[i]
		}
		if !t.w.Layout.hasNumbers || key.Float() != key.Float() {
			return Nil
		}
	}
	if at := t.w.Layout.find(key); at >= 0 {
		return t.w.Fields[at]
	}
	return Nil
}

// GetInt returns t[i].
func (t *Table) GetInt(i int) Value {
	if t.IsCompact() && uint(i-1) < uint(len(t.w.Array)) {
		return t.w.Array[i-1]
	}
	return t.Get(Int(i))
}

// Set sets t[key]. The key must not be nil or NaN.
func (t *Table) Set(h *Heap, key, v Value) {
	if !t.IsCompact() {
		t.setShared(h, key, v)
		return
	}
	if key.IsNumber() {
		if i := Offset(key.Float()); uint(i) < uint(len(t.w.Array)) {
			t.w.Array[i] = v
			return
		} else if i == len(t.w.Array) {
			t.push(h, v)
			return
		}
	}
	if at := t.w.Layout.find(key); at >= 0 {
		t.store(at, v)
	} else if !v.IsNil() {
		t.insert(h, key, v)
	}
}

// SetField is Set for a short constant, which keeps the layout shared.
func (t *Table) SetField(h *Heap, key, v Value) {
	if !t.IsCompact() || t.w.Layout.owned {
		t.Set(h, key, v)
		return
	}
	l := t.w.Layout
	next := l.branch.Load()
	if next == nil || next.keys[len(l.keys)] != key {
		if at := l.find(key); at >= 0 {
			t.w.Fields[at] = v
			return
		}
		next = nil
	}
	if v.IsNil() {
		return
	}
	if next == nil {
		if next = l.with(h, key); next == nil {
			t.insert(h, key, v)
			return
		}
	}
	if n := len(t.w.Fields); n == cap(t.w.Fields) {
		regrow(h, &t.w.Fields, max(2*n, 4))
	}
	t.w.Layout, t.w.Fields = next, append(t.w.Fields, v)
}

// SetInt sets t[i].
func (t *Table) SetInt(h *Heap, i int, v Value) {
	if !t.IsCompact() || i-1 != len(t.w.Array) || !t.Append(v) {
		t.Set(h, Int(i), v)
	}
}

// SetList stores values from t[first] on, as a constructor does: nils among
// them count towards the length.
func (t *Table) SetList(h *Heap, first int, values []Value) {
	if n := len(t.w.Array); t.IsCompact() && first == n+1 && !t.w.Layout.hasNumbers {
		if n+len(values) > cap(t.w.Array) {
			regrow(h, &t.w.Array, max(n+len(values), 2*n))
		}
		t.w.Array = append(t.w.Array, values...)
		return
	}
	for i, v := range values {
		t.SetInt(h, first+i, v)
	}
}

// Len returns a border of t, as the operator # does.
func (t *Table) Len() int {
	if !t.IsCompact() {
		return t.lenShared()
	}
	array := t.w.Array
	if len(array) == 0 || !array[len(array)-1].IsNil() {
		return len(array)
	}
	return border(len(array), func(i int) bool { return array[i].IsNil() })
}

// border searches an array whose last item is nil.
func border(absent int, isNil func(offset int) bool) (present int) {
	for absent-present > 1 {
		if middle := int(uint(present+absent) / 2); isNil(middle - 1) {
			absent = middle
		} else {
			present = middle
		}
	}
	return present
}

// Sequence returns the number of t's entries, if its keys are just 1 to n.
func (t *Table) Sequence() (n int, ok bool) {
	if !t.IsCompact() {
		return t.sequenceShared()
	}
	if n = slices.IndexFunc(t.w.Array, Value.IsNil); n < 0 {
		n = len(t.w.Array)
	}
	return n, t.liveFields() == 0 && count(t.w.Array[n:]) == 0
}
