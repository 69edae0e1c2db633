package table

import (
	"github.com/luaweave/luaweave/internal/lua51/private"
	lua "github.com/yuin/gopher-lua"
)

// A note is something kept with a table that no traversal reaches: a key of K2I,
// or a value in the place of the metatable, where it costs no memory and
// gopher-lua ignores it.
type note uint8

const (
	arrayMark  note = iota // in place of the metatable, or else a key of K2I
	removedRun             // a key of K2I; see firstKey
)

func (note) String() string       { return "note" }
func (note) Type() lua.LValueType { return lua.LTNil }

func hasMarkKey(t *private.Table) bool {
	if t.K2I == nil {
		return false
	}
	_, ok := t.K2I[arrayMark]
	return ok
}

func addMarkKey(t *private.Table) { keyIndex(t)[arrayMark] = 0 }

// MarkArray marks t, invisibly to scripts.
func MarkArray(t *lua.LTable) {
	if Metatable(t) == nil {
		t.Metatable = arrayMark
	} else {
		addMarkKey(private.TableOf(t))
	}
}

// IsArray reports whether t has been marked.
func IsArray(t *lua.LTable) bool {
	_, ok := t.Metatable.(note)
	return ok || hasMarkKey(private.TableOf(t))
}

// Metatable returns the metatable of t, or nil.
func Metatable(t *lua.LTable) *lua.LTable {
	mt, _ := t.Metatable.(*lua.LTable)
	return mt
}

// SetMetatable sets the metatable of t to a table or to lua.LNil.
func SetMetatable(t *lua.LTable, mt lua.LValue) {
	_, marked := t.Metatable.(note)
	if t.Metatable = mt; marked {
		MarkArray(t)
	}
}
