// Package private holds the one view of gopher-lua's unexported fields: those of
// a table. Nothing here changes gopher-lua for the program's other uses of it.
package private

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	lua "github.com/yuin/gopher-lua"
)

// A Table is a view of a lua.LTable.
type Table struct {
	Metatable lua.LValue
	Array     []lua.LValue
	Dict      map[lua.LValue]lua.LValue
	StrDict   map[string]lua.LValue
	Keys      []lua.LValue       // of both maps, in order of insertion, removed ones included
	K2I       map[lua.LValue]int // the indexes in Keys
}

// Words is the memory of a lua.LTable, with other types in its fields. It has
// pointers in just the same places, so Go's collector can scan it as either.
type Words[Item, Keys, Note any] struct {
	State  uintptr // the type of Table.Metatable, which is even, and no pointer to the collector
	Meta   *Words[Item, Keys, Note]
	Array  []Item
	Layout *Keys
	Note   *Note
	Fields []Item
	_      *byte
}

// View returns w as gopher-lua's fields.
func (w *Words[Item, Keys, Note]) View() *Table { return (*Table)(unsafe.Pointer(w)) }

// LTable returns w as gopher-lua's table. Its fields must be those of View.
func (w *Words[Item, Keys, Note]) LTable() *lua.LTable { return (*lua.LTable)(unsafe.Pointer(w)) }

// WordsOf returns the memory of t.
func WordsOf[Item, Keys, Note any](t *lua.LTable) *Words[Item, Keys, Note] {
	return (*Words[Item, Keys, Note])(unsafe.Pointer(t))
}

// Err says that this version of gopher-lua has other fields, or is nil. Unless it
// is nil, the views must not be used.
var Err = Check(fieldsOf(reflect.TypeFor[lua.LTable]()))

func fieldsOf(s reflect.Type) (fields []string) {
	for f := range s.Fields() {
		fields = append(fields, f.Name+" "+strings.ReplaceAll(f.Type.String(), "lua.", ""))
	}
	return fields
}

// Check returns an error unless fields, each a name and a type as gopher-lua's
// source has them, are those of Table.
func Check(fields []string) error {
	if !slices.EqualFunc(fields, fieldsOf(reflect.TypeFor[Table]()), strings.EqualFold) {
		return errors.New("this version of github.com/yuin/gopher-lua is not supported, since the fields of its LTable differ; " +
			"run: go get github.com/yuin/gopher-lua@v1.1.2")
	}
	return nil
}
