package table

import (
	"github.com/luaweave/luaweave/internal/lua51/private"
	lua "github.com/yuin/gopher-lua"
)

// A Cursor is a place in the traversal of a table: the array in order, and then
// the other keys in the order they were added. The zero Cursor is the start.
// Entries may be changed or removed on the way.
type Cursor struct{ item, key int }

// After returns the cursor that follows key, if t holds or lately held it.
func After(t *lua.LTable, key lua.LValue) (Cursor, bool) {
	view := private.TableOf(t)
	switch k := key.(type) {
	case *lua.LNilType:
		return Cursor{}, true
	case lua.LNumber:
		if i := index(k); uint(i) < uint(len(view.Array)) {
			return Cursor{item: i + 1}, true
		}
	}
	i, ok := position(view, key)
	return Cursor{key: i + 1}, ok
}

// Next returns the next entry of t and moves past it. At the end it returns two
// lua.LNil.
func (c *Cursor) Next(t *lua.LTable, numbers *private.Numbers) (key, v lua.LValue) {
	view := private.TableOf(t)
	for c.key == 0 && c.item < len(view.Array) {
		if c.item++; !IsNil(view.Array[c.item-1]) {
			return numbers.Box(float64(c.item)), view.Array[c.item-1]
		}
	}
	if c.key == 0 {
		c.key = firstKey(view)
	}
	for c.key < len(view.Keys) {
		key := view.Keys[c.key]
		c.key++
		if v, ok := lookup(view, key); ok {
			return key, v
		}
	}
	return lua.LNil, lua.LNil
}

// firstKey returns a position in t.Keys before which all keys have been removed.
// It remembers a long run of them, or else emptying a table by repeated calls of
// next(t) would take quadratic time.
func firstKey(t *private.Table) int {
	const longRun = 32
	if len(t.Keys)-len(t.Dict)-len(t.StrDict) < longRun {
		return 0
	}
	i := t.K2I[removedRun]
	for ; i < len(t.Keys); i++ {
		if _, ok := lookup(t, t.Keys[i]); ok {
			break
		}
	}
	if i >= longRun {
		keyIndex(t)[removedRun] = i
	}
	return i
}
