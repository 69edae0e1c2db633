package value

import "unsafe"

// A Cursor is a place in the traversal of a table: the array in order, and then
// the other keys in the order they were added. The zero Cursor is the start.
// Entries may be changed or removed on the way, and the table may become shared.
type Cursor int64

// inKeys is added to a position among the keys.
const inKeys Cursor = 1 << 40

// Value returns c as a value that no script may see.
func (c Cursor) Value() Value { return Value{cursorBits | uint64(c), unsafe.Pointer(&isOther)} }

// Cursor returns the cursor that v is, where nil is the start.
func (v Value) Cursor() (c Cursor, ok bool) {
	return Cursor(v.bits & lowBits), v.bits>>48 == cursorBits>>48 || v.IsNil()
}

// After returns the cursor that follows key, if t holds or lately held it.
func (t *Table) After(key Value) (Cursor, bool) {
	if key.IsNil() {
		return 0, true
	}
	if !t.IsCompact() {
		return t.afterShared(key)
	}
	if key.IsNumber() {
		if i := Offset(key.Float()); uint(i) < uint(len(t.w.Array)) {
			return Cursor(i + 1), true
		}
	}
	at := t.w.Layout.find(key)
	if at < 0 {
		at = t.w.Layout.findRemoved(key)
	}
	return inKeys + Cursor(at+1), at >= 0 || t.w.Layout == drained
}

// Next returns the entry at c and the cursor after it, or at the end two nils.
func (t *Table) Next(c Cursor) (key, v Value, next Cursor) {
	if !t.IsCompact() {
		return t.nextShared(c)
	}
	l := t.w.Layout
	if c < inKeys {
		for i := int(c); i < len(t.w.Array); i++ {
			if v := t.w.Array[i]; !v.IsNil() {
				return Int(i + 1), v, Cursor(i + 1)
			}
		}
		// Or else emptying a table by repeated calls of next(t) would take quadratic time.
		for l.owned && int(l.first) < len(l.keys) && t.w.Fields[l.first].IsNil() {
			l.first++
		}
		c = inKeys + Cursor(l.first)
	}
	for i := int(c - inKeys); i < len(t.w.Fields); i++ {
		if v := t.w.Fields[i]; !v.IsNil() {
			return l.keys[i], v, inKeys + Cursor(i+1)
		}
	}
	return Nil, Nil, c
}

// All yields the entries of t.
func (t *Table) All(yield func(key, v Value) bool) {
	for key, v, c := t.Next(0); !v.IsNil() && yield(key, v); {
		key, v, c = t.Next(c)
	}
}

// Weight is Span for a table that is being read, which costs something even if empty.
func (t *Table) Weight() int { return len(t.w.Array) + len(t.w.Fields) + 4 }

// Span returns the number of places that a traversal looks at, in either form.
func (t *Table) Span() int { return len(t.w.Array) + len(t.w.Fields) }
