package table

import (
	"github.com/luaweave/luaweave/internal/lua51/private"
	lua "github.com/yuin/gopher-lua"
)

// mark marks a table as an array. It costs nothing in the place of a metatable,
// where gopher-lua ignores what is not a table. In a table that has a metatable
// it is a key of K2I, which no traversal reaches.
type mark struct{}

func (mark) String() string       { return "array" }
func (mark) Type() lua.LValueType { return lua.LTNil }

func hasMarkKey(t *private.Table) bool {
	if t.K2I == nil {
		return false
	}
	_, ok := t.K2I[mark{}]
	return ok
}

func addMarkKey(t *private.Table) { keyIndex(t)[mark{}] = 0 }

// MarkArray marks t, invisibly to scripts.
func MarkArray(t *lua.LTable) {
	if Metatable(t) == nil {
		t.Metatable = mark{}
	} else {
		addMarkKey(private.TableOf(t))
	}
}

// IsArray reports whether t has been marked.
func IsArray(t *lua.LTable) bool {
	_, ok := t.Metatable.(mark)
	return ok || hasMarkKey(private.TableOf(t))
}

// Metatable returns the metatable of t, or nil.
func Metatable(t *lua.LTable) *lua.LTable {
	mt, _ := t.Metatable.(*lua.LTable)
	return mt
}

// SetMetatable sets the metatable of t to a table or to lua.LNil.
func SetMetatable(t *lua.LTable, mt lua.LValue) {
	_, marked := t.Metatable.(mark)
	if t.Metatable = mt; marked {
		MarkArray(t)
	}
}
