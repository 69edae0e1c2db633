package value

import "math/bits"

// A table is reorganised only when a new key finds its part full, so the cost is
// amortised, and a traversal that only changes or removes entries is safe.
//
// Reserving memory may clear a weak table's entries, so it comes before a change,
// and nothing that was read from the table is used after it.

// regrow gives a part of a table a new capacity.
func regrow(h *Heap, part *[]Value, capacity int) {
	h.Reserve(capacity * Size)
	old := *part
	*part = append(make([]Value, 0, capacity), old...)
	release(old)
}

// release empties a part that may be in one block with its table, and so outlive
// its use.
func release(part []Value) {
	if cap(part) <= maxInline {
		clear(part)
	}
}

func count(values []Value) (used int) {
	for _, v := range values {
		if !v.IsNil() {
			used++
		}
	}
	return used
}

func (t *Table) liveFields() int {
	if l := t.w.Layout; l.owned {
		return int(l.live)
	}
	return count(t.w.Fields)
}

// store sets the value at a position of the layout.
func (t *Table) store(at int, v Value) {
	const few = 8
	l, was := t.w.Layout, t.w.Fields[at]
	t.w.Fields[at] = v
	switch {
	case !l.owned || was.IsNil() == v.IsNil():
	case was.IsNil():
		l.live, l.first = l.live+1, min(l.first, uint32(at))
	case l.live == 1 && len(l.keys) > few:
		t.w.Layout, t.w.Fields = drained, nil
	default:
		l.live--
		if key := l.keys[at]; !key.IsNumber() && (len(l.keys) > few || !key.IsShortString()) {
			l.keys[at] = remains(key)
		}
	}
}

// insert adds a key that the layout lacks, and that does not continue the array.
func (t *Table) insert(h *Heap, key, v Value) {
	l := t.w.Layout
	if at := l.findRemoved(key); at >= 0 {
		l.keys[at] = key
		t.store(at, v)
	} else if l.owned && len(l.keys) < cap(l.keys) {
		t.add(key, v)
	} else {
		if l.hasNumbers {
			t.absorbDenseKeys(h)
		}
		t.rebuild(h, max(2*t.liveFields(), 4))
		t.Set(h, key, v)
	}
}

// add appends an entry to an owned layout that has room.
func (t *Table) add(key, v Value) {
	l := t.w.Layout
	l.add(key)
	l.live++
	l.hasNumbers = l.hasNumbers || key.IsNumber()
	t.w.Fields = append(t.w.Fields, v)
}

// rebuild gives t a layout of its own, without the keys that have been removed.
func (t *Table) rebuild(h *Heap, capacity int) {
	h.Reserve(layoutBytes(capacity) + capacity*Size)
	keys, fields := t.w.Layout.keys, t.w.Fields
	t.w.Layout, t.w.Fields = newLayout(capacity), make([]Value, 0, capacity)
	t.w.Layout.owned = true
	for i, v := range fields {
		if !v.IsNil() {
			t.add(keys[i], v)
		}
	}
	release(fields)
}

// push sets the entry that follows the array.
func (t *Table) push(h *Heap, v Value) {
	if v.IsNil() {
		return
	}
	if n := len(t.w.Array); n == cap(t.w.Array) {
		if n >= 64 && count(t.w.Array) < n/4 {
			t.spill(h)
			t.Set(h, Int(n+1), v)
			return
		}
		regrow(h, &t.w.Array, max(2*n, 4))
	}
	t.absorb(h, v, 0)
}

// spill cuts a mostly empty array, such as a queue's, down to the sequence at its
// start, and moves the rest to the layout.
func (t *Table) spill(h *Heap) {
	t.rebuild(h, t.liveFields()+2*count(t.w.Array)+1)
	array, n := t.w.Array, 0
	for !array[n].IsNil() {
		n++
	}
	t.w.Array = append(make([]Value, 0, n), array[:n]...)
	for i := n; i < len(array); i++ {
		if !array[i].IsNil() {
			t.add(Int(i+1), array[i])
		}
	}
}

// absorb appends v to the array, and then moves the next extra keys there from
// the layout, and whatever continues them. It charges for the array without
// asking, since stopping halfway would split a sequence.
func (t *Table) absorb(h *Heap, v Value, extra int) {
	before := cap(t.w.Array)
	t.w.Array = append(t.w.Array, v)
	for ; extra > 0 || t.w.Layout.hasNumbers; extra-- {
		next := Nil
		if at := t.w.Layout.find(Int(len(t.w.Array) + 1)); at >= 0 {
			next = t.w.Fields[at]
			t.store(at, Nil)
		}
		if next.IsNil() && extra <= 0 {
			break
		}
		t.w.Array = append(t.w.Array, next)
	}
	h.Credit -= int64((cap(t.w.Array) - before) * Size)
}

// absorbDenseKeys extends the array as far as its new part stays a third full,
// so that a table filled out of order is as fast as one filled in order.
func (t *Table) absorbDenseKeys(h *Heap) {
	// Keys are grouped by their distance from the array, in powers of two.
	var groups [bits.UintSize + 1]struct{ count, farthest int }
	length := len(t.w.Array)
	for i, key := range t.w.Layout.keys {
		if key.IsNumber() && key.Float() < 1<<31 && Offset(key.Float()) >= length && !t.w.Fields[i].IsNil() {
			distance := Offset(key.Float()) + 1 - length
			g := &groups[bits.Len(uint(distance))]
			g.count, g.farthest = g.count+1, max(g.farthest, distance)
		}
	}
	keys, extra := 0, 0
	for _, g := range groups {
		if keys += g.count; g.count > 0 && 3*keys >= g.farthest {
			extra = g.farthest
		}
	}
	if extra == 0 {
		return
	}
	if length+extra > cap(t.w.Array) {
		regrow(h, &t.w.Array, max(length+extra, 2*length))
	}
	t.absorb(h, Nil, extra-1)
}
