// Package table reads and writes gopher-lua's tables in memory proportional to
// their entries.
//
// gopher-lua keeps every integer key below 2^26 in the array part, and never
// forgets a key of the hash part. Here an integer key is in the array part only
// if it is at most the array's length, and the hash part never holds the key
// after that. So a sequence lies wholly in the array, where gopher-lua's own
// RawGetInt finds it, and its RawGetString and RawSetString stay valid too.
package table

import (
	"github.com/luaweave/luaweave/internal/lua51/private"
	lua "github.com/yuin/gopher-lua"
)

// IsNil reports whether v is Lua's nil. It is faster than v == lua.LNil.
func IsNil(v lua.LValue) bool {
	_, ok := v.(*lua.LNilType)
	return ok
}

// index returns the offset that key would have in an endless array, or -1.
func index(key lua.LNumber) int {
	if i := int(key); lua.LNumber(i) == key && i > 0 {
		return i - 1
	}
	return -1
}

// Get returns t[key].
func Get(t *lua.LTable, key lua.LValue) lua.LValue {
	view := private.TableOf(t)
	switch k := key.(type) {
	case lua.LString:
		return GetString(t, string(k))
	case lua.LNumber:
		if i := index(k); uint(i) < uint(len(view.Array)) {
			return view.Array[i]
		}
	}
	if len(view.Dict) > 0 {
		if v, ok := view.Dict[key]; ok {
			return v
		}
	}
	return lua.LNil
}

// GetString returns t[key].
func GetString(t *lua.LTable, key string) lua.LValue {
	if v, ok := private.TableOf(t).StrDict[key]; ok {
		return v
	}
	return lua.LNil
}

// GetInt returns t[i].
func GetInt(t *lua.LTable, i int) lua.LValue {
	if array := private.TableOf(t).Array; uint(i-1) < uint(len(array)) {
		return array[i-1]
	}
	return Get(t, lua.LNumber(i))
}

// SetInt sets t[i].
func SetInt(t *lua.LTable, i int, v lua.LValue) {
	switch view := private.TableOf(t); {
	case uint(i-1) < uint(len(view.Array)):
		view.Array[i-1] = v
	case i-1 != len(view.Array):
		setHashed(view, &view.Dict, lua.LValue(lua.LNumber(i)), lua.LNumber(i), v)
	case !IsNil(v):
		push(view, v)
	}
}

// Set sets t[key]. The key must not be nil or NaN.
func Set(t *lua.LTable, key, v lua.LValue) {
	view := private.TableOf(t)
	switch k := key.(type) {
	case lua.LString:
		setHashed(view, &view.StrDict, string(k), key, v)
		return
	case lua.LNumber:
		if i := index(k); uint(i) <= uint(len(view.Array)) {
			SetInt(t, i+1, v)
			return
		}
	}
	setHashed(view, &view.Dict, key, key, v)
}

// SetList stores values from t[first] on, as a constructor does: nils among
// them count towards the length.
func SetList(t *lua.LTable, first int, values []lua.LValue) {
	view := private.TableOf(t)
	if first == len(view.Array)+1 && len(view.Dict) == 0 {
		view.Array = append(view.Array, values...)
		return
	}
	for i, v := range values {
		SetInt(t, first+i, v)
	}
}

// Len returns a border of t, as the operator # does.
func Len(t *lua.LTable) int {
	array := private.TableOf(t).Array
	if len(array) == 0 || !IsNil(array[len(array)-1]) {
		return len(array)
	}
	present, absent := 0, len(array)
	for absent-present > 1 {
		if middle := (present + absent) / 2; IsNil(array[middle-1]) {
			absent = middle
		} else {
			present = middle
		}
	}
	return present
}

// A Cursor is a place in the traversal of a table: the array in order, and then
// the other keys in the order they were added. The zero Cursor is the start.
type Cursor int

// After returns the cursor that follows key, if t holds or lately held it.
func After(t *lua.LTable, key lua.LValue) (Cursor, bool) {
	view := private.TableOf(t)
	switch k := key.(type) {
	case *lua.LNilType:
		return 0, true
	case lua.LNumber:
		if i := index(k); uint(i) < uint(len(view.Array)) {
			return Cursor(i + 1), true
		}
	}
	i, ok := view.K2I[key]
	return Cursor(len(view.Array) + i + 1), ok
}

// Next returns the first entry at or after c, or two nils at the end.
func Next(t *lua.LTable, c Cursor, numbers *private.Numbers) (key, v lua.LValue) {
	view := private.TableOf(t)
	i := int(c)
	for ; i < len(view.Array); i++ {
		if v := view.Array[i]; !IsNil(v) {
			return numbers.Box(float64(i + 1)), v
		}
	}
	for i -= len(view.Array); i < len(view.Keys); i++ {
		if v, ok := lookup(view, view.Keys[i]); ok {
			return view.Keys[i], v
		}
	}
	return lua.LNil, lua.LNil
}
