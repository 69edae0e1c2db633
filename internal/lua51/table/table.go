// Package table reads and writes gopher-lua's tables in memory proportional to
// their entries.
//
// gopher-lua keeps every integer key below 2^26 in the array part, and never
// forgets a key of the hash part. Here an integer key is in the array part only
// if it is at most the array's length, and the hash part never holds the key
// after that, so a sequence lies wholly in the array. The list of the hash
// part's keys may be shared, and is indexed only when it must be searched.
//
// gopher-lua's own RawGetString stays valid, as does RawGetInt in a sequence.
// None of its ways to write or to traverse a table do.
package table

import (
	"maps"
	"slices"

	"github.com/luaweave/luaweave/internal/lua51/private"
	lua "github.com/yuin/gopher-lua"
)

// IsNil reports whether v is Lua's nil. It is faster than v == lua.LNil.
func IsNil(v lua.LValue) bool {
	_, ok := v.(*lua.LNilType)
	return ok
}

// New returns a table with room for a sequence of items, and for string keys.
func New(items, keys int) *lua.LTable {
	t := &lua.LTable{Metatable: lua.LNil}
	view := private.TableOf(t)
	if items > 0 {
		view.Array = make([]lua.LValue, 0, items)
	}
	if keys > 0 {
		view.StrDict, view.Keys = make(map[string]lua.LValue, keys), make([]lua.LValue, 0, keys)
	}
	return t
}

// Copy returns a table with the entries of t, and no metatable.
func Copy(t *lua.LTable) *lua.LTable {
	copied := New(0, 0)
	from, to := private.TableOf(t), private.TableOf(copied)
	to.Array, to.Keys = slices.Clone(from.Array), slices.Clip(from.Keys)
	to.Dict, to.StrDict = maps.Clone(from.Dict), maps.Clone(from.StrDict)
	return copied
}

// A Layout is a list of distinct string keys that many tables have. It is
// immutable.
type Layout struct{ keys []lua.LValue }

// NewLayout returns the layout of names.
func NewLayout(names []string) *Layout {
	keys := make([]lua.LValue, len(names))
	for i, name := range names {
		keys[i] = lua.LString(name)
	}
	return &Layout{keys}
}

// New returns an empty table that SetField can fill.
func (l *Layout) New() *lua.LTable {
	t := New(0, 0)
	view := private.TableOf(t)
	view.StrDict, view.Keys = make(map[string]lua.LValue, len(l.keys)), l.keys
	return t
}

// SetField sets a key of the layout in a table that a Layout has just made.
func SetField(t *lua.LTable, key string, v lua.LValue) {
	if !IsNil(v) {
		private.TableOf(t).StrDict[key] = v
	}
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

// SetString sets t[key].
func SetString(t *lua.LTable, key string, v lua.LValue) { Set(t, lua.LString(key), v) }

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

// Sequence returns the number of t's entries, if its keys are just 1 to n.
func Sequence(t *lua.LTable) (n int, ok bool) {
	view := private.TableOf(t)
	if n = slices.IndexFunc(view.Array, IsNil); n < 0 {
		n = len(view.Array)
	}
	return n, len(view.Dict) == 0 && len(view.StrDict) == 0 && count(view.Array[n:]) == 0
}
