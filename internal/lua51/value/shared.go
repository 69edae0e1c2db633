package value

import (
	"slices"

	"github.com/luaweave/luaweave/internal/lua51/private"
	lua "github.com/yuin/gopher-lua"
)

// This file has the operations on a shared table.

type hidden struct{}

func (hidden) String() string       { return "hidden" }
func (hidden) Type() lua.LValueType { return lua.LTUserData }

// A removedKey is the fingerprint of a key, in that key's place among Keys.
type removedKey uint64

func (removedKey) String() string       { return "removed" }
func (removedKey) Type() lua.LValueType { return lua.LTUserData }

// A heldNote stands among Keys for the table's note.
type heldNote struct {
	hidden
	note *box
}

// A fact is a key of K2I that is not among Keys.
type fact struct {
	hidden
	id uint8
}

var (
	notePosition lua.LValue = fact{id: 1}
	firstLive    lua.LValue = fact{id: 2} // see firstKey
	wasDrained   lua.LValue = fact{id: 3}
)

// A Twinned is the first field of what a Closure points to.
type Twinned struct{ Twin *lua.LFunction }

func isNil(v lua.LValue) bool {
	_, ok := v.(*lua.LNilType)
	return ok || v == nil
}

// sharedKey returns key as t would have it, without making a twin. It returns
// lua.LNil for a function that t cannot have.
func (t *Table) sharedKey(key Value) lua.LValue {
	switch {
	case key.Is(Closure):
		if twin := Unwrap[Twinned](key).Twin; twin != nil {
			return twin
		}
	case key.Is(Builtin), key.Is(Host):
		for _, k := range t.w.View().Keys {
			if f, ok := k.(*lua.LFunction); ok && Of(f) == key {
				return f
			}
		}
	default:
		return convert(nil, key)
	}
	return lua.LNil
}

func (t *Table) getShared(key Value) Value {
	view := t.w.View()
	switch i := sharedOffset(key); {
	case key.IsString():
		return Of(view.StrDict[key.Text()])
	case i >= len(view.Array):
		return Nil
	case i >= 0:
		return Of(view.Array[i])
	}
	return Of(view.Dict[t.sharedKey(key)])
}

func (t *Table) setShared(h *Heap, key, v Value) {
	view, shared := t.w.View(), Share(h, v)
	if i := sharedOffset(key); i >= 0 {
		if i >= len(view.Array) && v.IsNil() {
			return
		}
		if i >= cap(view.Array) {
			more := max(i+1, 2*len(view.Array))
			h.Reserve(more * sharedItemSize)
			view.Array = append(make([]lua.LValue, 0, more), view.Array...)
		}
		t.w.LTable().RawSetInt(i+1, shared)
		return
	}
	if key.IsString() && !v.IsNil() {
		if _, ok := view.StrDict[key.Text()]; ok {
			view.StrDict[key.Text()] = shared
			return
		}
	}
	k := t.sharedKey(key)
	if v.IsNil() {
		t.removeShared(k)
		return
	}
	if _, listed := view.K2I[k]; !listed {
		k = Share(h, key)
		h.Reserve(sharedKeySize)
		if len(view.Keys) == cap(view.Keys) && 2*(len(view.Dict)+len(view.StrDict)) < len(view.Keys) {
			t.dropRemovedKeys()
		}
	}
	if key.IsString() && view.StrDict == nil {
		view.StrDict = map[string]lua.LValue{} // gopher-lua would make room for 32
	}
	t.w.LTable().RawSetH(k, shared)
}

func (t *Table) removeShared(key lua.LValue) {
	view := t.w.View()
	if isNil(t.w.LTable().RawGetH(key)) {
		return
	}
	t.w.LTable().RawSetH(key, lua.LNil)
	if len(view.Dict)+len(view.StrDict) == 0 && len(view.Keys) > 8 && !slices.ContainsFunc(view.Keys, t.hasShared) {
		t.dropRemovedKeys()
		view.Dict, view.StrDict, view.K2I[wasDrained] = nil, nil, 0
	}
}

func (t *Table) hasShared(key lua.LValue) bool { return !isNil(t.w.LTable().RawGet(key)) }

// dropRemovedKeys does what gopher-lua never does.
func (t *Table) dropRemovedKeys() {
	view, note := t.w.View(), t.noteShared()
	keys := view.Keys
	view.Keys, view.K2I = []lua.LValue{}, map[lua.LValue]int{}
	for _, key := range keys {
		if !isNil(t.w.LTable().RawGetH(key)) {
			view.K2I[key], view.Keys = len(view.Keys), append(view.Keys, key)
		}
	}
	t.setNoteShared(note)
}

func (t *Table) lenShared() int {
	array := t.w.View().Array
	if len(array) == 0 || !isNil(array[len(array)-1]) {
		return len(array)
	}
	return border(len(array), func(i int) bool { return isNil(array[i]) })
}

func (t *Table) sequenceShared() (n int, ok bool) {
	view := t.w.View()
	if n = slices.IndexFunc(view.Array, isNil); n < 0 {
		n = len(view.Array)
	}
	more := slices.ContainsFunc(view.Array[n:], func(v lua.LValue) bool { return !isNil(v) })
	return n, !more && len(view.Dict)+len(view.StrDict) == 0
}

func (t *Table) afterShared(key Value) (Cursor, bool) {
	view := t.w.View()
	at, ok := view.K2I[t.sharedKey(key)]
	if i := sharedOffset(key); !ok && 0 <= i && i < len(view.Array) {
		return Cursor(i + 1), true
	}
	if !ok {
		at, ok = view.K2I[removedKey(key.fingerprint())]
	}
	if !ok {
		_, ok = view.K2I[wasDrained]
		at = len(view.Keys)
	}
	return inKeys + Cursor(at+1), ok
}

// nextShared gives an item that is listed among the keys in that place.
func (t *Table) nextShared(c Cursor) (key, v Value, next Cursor) {
	view := t.w.View()
	if c < inKeys {
		for i := int(c); i < len(view.Array); i++ {
			if !isNil(view.Array[i]) && !isListed(view, i+1) {
				return Int(i + 1), Of(view.Array[i]), Cursor(i + 1)
			}
		}
		c = inKeys + Cursor(t.firstKey())
	}
	for i := int(c - inKeys); i < len(view.Keys); i++ {
		if v := t.w.LTable().RawGet(view.Keys[i]); !isNil(v) {
			return Of(view.Keys[i]), Of(v), inKeys + Cursor(i+1)
		}
	}
	return Nil, Nil, c
}

func isListed(view *private.Table, item int) bool {
	if len(view.K2I) == 0 {
		return false
	}
	_, ok := view.K2I[lua.LNumber(item)]
	return ok
}

// firstKey returns a position in Keys before which all keys have been removed. It
// remembers a long run of them, or else emptying a table by repeated calls of
// next(t) would take quadratic time. It unlists those, so that one which comes
// back goes to the end.
func (t *Table) firstKey() int {
	const longRun = 32
	view := t.w.View()
	if len(view.Keys)-len(view.Dict)-len(view.StrDict) < longRun {
		return 0
	}
	i := view.K2I[firstLive]
	for ; i < len(view.Keys) && !t.hasShared(view.Keys[i]) && sharedOffset(Of(view.Keys[i])) < 0; i++ {
		if key := view.Keys[i]; !isHidden(key) {
			delete(view.K2I, key)
			view.Keys[i] = removedKey(Of(key).fingerprint())
			view.K2I[view.Keys[i]] = i
		}
	}
	view.K2I[firstLive] = i
	return i
}

func isHidden(key lua.LValue) bool {
	switch key.(type) {
	case removedKey, heldNote:
		return true
	}
	return false
}

func (t *Table) noteShared() *box {
	view := t.w.View()
	if at, ok := view.K2I[notePosition]; ok {
		return view.Keys[at].(heldNote).note
	}
	return nil
}

func (t *Table) setNoteShared(note *box) {
	view := t.w.View()
	if at, ok := view.K2I[notePosition]; ok {
		view.Keys[at] = heldNote{note: note}
	} else if note != nil {
		if view.K2I == nil {
			view.K2I = map[lua.LValue]int{}
		}
		view.K2I[notePosition], view.Keys = len(view.Keys), append(view.Keys, heldNote{note: note})
	}
}
