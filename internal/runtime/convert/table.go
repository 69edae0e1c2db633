package convert

import (
	"reflect"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// A NewTable is a table that Go is filling. Done must follow its last value.
type NewTable struct {
	c     *Cursor
	table Value
}

// NewList begins a table of n items.
func (c *Cursor) NewList(n int) NewTable {
	c.descend()
	return NewTable{c, c.lua.List(n)}
}

// Append stores a list's next item.
func (t NewTable) Append(item Value) {
	here := t.c.here()
	t.c.lua.SetItem(t.table, here.index, item)
	here.index++
}

// NewRecord begins a table for a struct.
func (c *Cursor) NewRecord(fields *Struct) NewTable {
	c.descend().fields = fields
	return NewTable{c, c.lua.Record(fields)}
}

// Field chooses the field that Set will store. Fields are chosen in their order.
func (t NewTable) Field(name string) NewTable {
	t.c.here().seek(name)
	return t
}

// Set stores a record's field.
func (t NewTable) Set(value Value) {
	here := t.c.here()
	t.c.lua.SetField(t.table, here.fields, here.index, value)
	here.index++
}

// NewMap begins a table of n entries. The variable that key points to must hold
// each key in turn.
func (c *Cursor) NewMap(n int, key any) NewTable {
	*c.descend() = step{index: makingEntry, goKey: key}
	return NewTable{c, c.lua.Map(n)}
}

// Put stores a map's entry.
func (t NewTable) Put(key, value Value) { t.c.lua.SetEntry(t.table, key, value) }

// Done returns the table.
func (t NewTable) Done() Value {
	if nulls := t.c.here().nulls; nulls != nil {
		t.c.lua.SetNote(t.table, nulls)
	}
	t.c.ascend()
	return t.table
}

// nulls is the note on a table that has the keys of its map's nil values. Lua
// cannot store those, and they would otherwise not come back.
type nulls struct{ keys []reflect.Value }

func (*nulls) TypeName() string { return "nulls" }

// Nil makes nil, or in a list luaweave.null, which keeps its position.
func (c *Cursor) Nil() Value {
	if len(c.path) > 0 {
		return c.nilInTable()
	}
	return c.lua.Nil()
}

func (c *Cursor) nilInTable() Value {
	switch here := c.here(); {
	case here.fields != nil:
	case here.index >= 0:
		return c.Opaque(null{})
	case here.index == makingEntry:
		if here.nulls == nil {
			here.nulls = new(nulls)
		}
		here.nulls.keys = append(here.nulls.keys, copyOf(elemOf(here.goKey)).Elem())
	}
	return c.lua.Nil()
}

// null is luaweave.null.
type null struct{}

func (null) TypeName() string { return "nil" }
func (null) String() string   { return "null" }

// IsNil reports whether v is nil or luaweave.null.
func (c *Cursor) IsNil(v Value) bool {
	kind := c.lua.Kind(v)
	return kind == contract.KindNil || kind == contract.KindObject && c.lua.AsObject(v) == null{}
}

// Strings makes a list of strings.
func (c *Cursor) Strings(items []string) Value {
	t := c.NewList(len(items))
	for _, item := range items {
		t.Append(c.String(item))
	}
	return t.Done()
}
