package value

import "unsafe"

// Meta returns the metatable of a compact table, or nil.
func (t *Table) Meta() *Table { return (*Table)(unsafe.Pointer(t.w.Meta)) }

func tableAt(w *words) *Table { return (*Table)(unsafe.Pointer(w)) }

// IsBare reports whether t is compact and has no metatable.
func (t *Table) IsBare() bool { return t.w.State&compact != 0 && t.w.Meta == nil }

// Metatable returns the metatable of t, or nil.
func (t *Table) Metatable() *Table {
	if t.IsCompact() {
		return t.Meta()
	}
	return TableOf(t.w.View().Metatable)
}

// SetMetatable sets the metatable of t, which may be nil.
func (t *Table) SetMetatable(h *Heap, mt *Table) {
	if t.IsCompact() {
		t.w.Meta = (*words)(unsafe.Pointer(mt))
	} else {
		t.w.View().Metatable = Share(h, mt.OrNil())
	}
}

// OrNil is Value for a table that may be nil.
func (t *Table) OrNil() Value {
	if t == nil {
		return Nil
	}
	return t.Value()
}

// arrayMark is the note of a table that is marked as an array.
var arrayMark = new(box)

// MarkArray marks t, invisibly to scripts, in place of any note.
func (t *Table) MarkArray() { t.setNote(arrayMark) }

// IsArray reports whether t has been marked.
func (t *Table) IsArray() bool { return t.note() == arrayMark }

// SetNote keeps an Object with t, invisibly to scripts, in place of any mark.
func (t *Table) SetNote(o Object) { t.setNote(&box{o}) }

// Note returns the note of t, or nil.
func (t *Table) Note() Object {
	if note := t.note(); note != nil {
		return note.Object
	}
	return nil
}

// MarkLike gives t the mark or the note of another table.
func (t *Table) MarkLike(original *Table) { t.setNote(original.note()) }

func (t *Table) note() *box {
	if t.IsCompact() {
		return t.w.Note
	}
	return t.noteShared()
}

func (t *Table) setNote(note *box) {
	if t.IsCompact() {
		t.w.Note = note
	} else {
		t.setNoteShared(note)
	}
}
