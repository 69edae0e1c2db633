package core

import (
	"errors"
	"iter"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// A NewTable is a table that Go is filling. Done must follow its last value.
type NewTable struct {
	c     *Call
	table Value
}

// NewList begins a table of n items.
func (c *Call) NewList(n int) NewTable {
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
func (c *Call) NewRecord(fields *Struct) NewTable {
	c.descend().fields = fields
	return NewTable{c, c.lua.Record(fields)}
}

// Field chooses the field that Set will store.
func (t NewTable) Field(i int) NewTable {
	t.c.here().index = i
	return t
}

// Set stores a record's field.
func (t NewTable) Set(value Value) {
	here := t.c.here()
	t.c.lua.SetField(t.table, here.fields, here.index, value)
}

// NewMap begins a table of n entries. For messages, key points to a variable
// that holds each key in turn.
func (c *Call) NewMap(n int, key any) NewTable {
	*c.descend() = step{index: makingEntry, goKey: key}
	return NewTable{c, c.lua.Map(n)}
}

// Put stores a map's entry.
func (t NewTable) Put(key, value Value) { t.c.lua.SetEntry(t.table, key, value) }

// Done returns the table.
func (t NewTable) Done() Value {
	t.c.ascend()
	return t.table
}

// A Table is one that Lua gave. Done must follow its last read.
type Table struct {
	c     *Call
	table Value
}

// IsTable reports whether v is a table.
func (c *Call) IsTable(v Value) bool { return c.lua.Kind(v) == contract.KindTable }

// OpenList begins to read a table as a list, and returns its length.
func (c *Call) OpenList(table Value) (Table, int) {
	n, ok := c.lua.Items(table)
	if !ok {
		c.failNotList(table)
	}
	return c.openItems(table, n), n
}

// OpenArray begins to read a table as a list of exactly n items.
func (c *Call) OpenArray(table Value, n int) Table {
	t, got := c.OpenList(table)
	if got != n {
		t.Done()
		c.failf("got %d items, want %d", got, n)
	}
	return t
}

func (c *Call) openItems(table Value, n int) Table {
	c.spend(contract.TableSize + n*contract.ValueSize)
	c.descend()
	return Table{c, table}
}

// failNotList names the least key that is not a position, or else the first
// position that is missing, so that every engine says the same.
func (c *Call) failNotList(table Value) {
	var stray string
	positions := map[int64]bool{}
	for key := range c.lua.Entries(table) {
		if n, ok := c.ReadInt(key); ok && n > 0 && c.lua.Kind(key) != contract.KindObject {
			positions[n] = true
		} else if shown := c.show(key); stray == "" || shown < stray {
			stray = shown
		}
	}
	if stray != "" {
		c.failf("a list cannot have the key %s", stray)
	}
	gap := int64(1)
	for positions[gap] {
		gap++
	}
	c.failf("the list has no item %d, but has later ones; use luaweave.null to keep a position", gap)
}

// Item returns a list's item, counting from 0.
func (t Table) Item(i int) Value {
	t.c.here().index = i
	return t.c.lua.Item(t.table, i)
}

// OpenRecord begins to read a table as a struct.
func (c *Call) OpenRecord(table Value, fields *Struct) Table {
	c.spend(contract.TableSize + len(fields.Names)*contract.ValueSize)
	c.descend().fields = fields
	return Table{c, table}
}

// Field returns a record's field, and whether it is there.
func (t Table) Field(i int) (Value, bool) {
	here := t.c.here()
	here.index = i
	v, failure := t.c.lua.Field(t.table, here.fields, i)
	if failure != nil {
		t.c.abortWith(failure)
	}
	return v, !t.c.IsNil(v)
}

var errRequired = errors.New("the field is required")

// Required returns a record's field, which must be there.
func (t Table) Required(i int) Value {
	v, ok := t.Field(i)
	if !ok {
		t.c.Fail(errRequired)
	}
	return v
}

// Done ends the reading.
func (t Table) Done() { t.c.ascend() }

// Entries reads a table as a map.
func (c *Call) Entries(table Value) iter.Seq2[Value, Value] {
	return func(yield func(key, value Value) bool) {
		c.spend(contract.TableSize)
		c.descend().index = readingEntry
		for key, value := range c.lua.Entries(table) {
			c.spend(2 * contract.ValueSize)
			c.here().luaKey = key
			if !yield(key, value) {
				break
			}
		}
		c.ascend()
	}
}

// ErrSameKey is for two Lua keys that convert to one Go key.
var ErrSameKey = errors.New("another key of the table converts to the same Go key")
