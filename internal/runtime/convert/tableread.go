package convert

import (
	"errors"
	"iter"
	"reflect"
	"slices"

	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// A Table is one that Lua gave. Done must follow its last read.
type Table struct {
	c     *Cursor
	table Value
}

// IsTable reports whether v is a table.
func (c *Cursor) IsTable(v Value) bool { return c.lua.Kind(v) == contract.KindTable }

// unread reports whether the engine has yet to look into the tables at hand.
func (c *Cursor) unread() bool { return engine.Native && c.Mode&Unread != 0 }

var (
	listStub = Stub{Take: []*contract.Shape{{Kind: contract.List}}}
	mapStub  = Stub{Take: []*contract.Shape{{Kind: contract.Map}}}
	anyStub  = Stub{Take: []*contract.Shape{{Kind: contract.Any}}}
)

// A heldValue is an argument or a result, and the one reference to it.
type heldValue struct {
	index int
	ref   *engine.Ref
}

// reread passes a table through Lua, once for each shape of the stub, so that the
// engine looks into it. The frame that it opens is for the caller to close.
func (c *Cursor) reread(table Value, stub *Stub) Value {
	identity := c.Prelude("base.identity")
	var ref *engine.Ref
	if len(c.path) == 0 && c.frames == 0 {
		ref = c.HoldOwn(c.index)
	} else {
		ref = c.lua.Hold(table)
		defer c.lua.Release(ref)
	}
	if c.Mode&watched != 0 {
		c.watch(ref, stub == &anyStub)
	}
	c.openFrame(c.lua.Beside(identity, ref))
	for range stub.Take {
		c.lua.Push(c.lua.Ref(ref))
	}
	c.callFrame(c.call.Bound(), stub)
	if table = c.lua.Value(0); !c.IsTable(table) {
		c.Mismatch(table, "table")
	}
	return table
}

// HoldOwn returns a reference to one of the values of the call's own frame, which
// lasts as long as the call. Unlike the engine's Hold, it may be asked again.
func (c *Cursor) HoldOwn(index int) *engine.Ref {
	if i := slices.IndexFunc(c.held, func(h heldValue) bool { return h.index == index }); i >= 0 {
		return c.held[i].ref
	}
	ref := c.lua.Hold(c.lua.Value(index))
	c.held, c.extras = append(c.held, heldValue{index, ref}), true
	return ref
}

// contents returns a table, or what it stands for if it is a proxy, ready to be
// read in the stub's shape.
func (c *Cursor) contents(table Value, stub *Stub) Value {
	if c.unread() {
		return c.reread(table, stub)
	}
	c.watchValue(table)
	table, failure := c.lua.Contents(table)
	if failure != nil {
		c.Abort(c.call.Raised(failure))
	}
	return table
}

// OpenList begins to read a table as a list, and returns its length.
func (c *Cursor) OpenList(table Value) (Table, int) {
	table = c.contents(table, &listStub)
	n, ok := c.lua.Items(table)
	if !ok {
		c.failNotList(table)
	}
	return c.openItems(table, n), n
}

// OpenArray begins to read a table as a list of exactly n items.
func (c *Cursor) OpenArray(table Value, n int) Table {
	t, got := c.OpenList(table)
	if got != n {
		t.Done()
		c.Failf("got %d items, want %d", got, n)
	}
	return t
}

func (c *Cursor) openItems(table Value, n int) Table {
	c.spend(contract.TableSize + n*contract.ValueSize)
	c.descend()
	return Table{c, table}
}

// failNotList names the least key that is not a position, or else the first
// position that is missing, so that every engine says the same.
func (c *Cursor) failNotList(table Value) {
	var stray string
	positions := map[int64]bool{}
	for key := range c.lua.Entries(table) {
		if n, ok := c.ReadInt(key); ok && n > 0 && c.lua.Kind(key) != contract.KindObject {
			positions[n] = true
		} else if shown := c.Show(key); stray == "" || shown < stray {
			stray = shown
		}
	}
	if stray != "" {
		c.Failf("a list cannot have the key %s", stray)
	}
	gap := int64(1)
	for positions[gap] {
		gap++
	}
	c.Failf("the list has no item %d, but has later ones; use luaweave.null to keep a position", gap)
}

// Item returns a list's item, counting from 0.
func (t Table) Item(i int) Value {
	t.c.here().index = i
	return t.c.lua.Item(t.table, i)
}

// OpenRecord begins to read a table as a struct.
func (c *Cursor) OpenRecord(table Value, fields *Struct) Table {
	c.spend(contract.TableSize + len(fields.Names)*contract.ValueSize)
	if c.Mode&Unread != 0 {
		return c.openUnreadRecord(table, fields)
	}
	c.descend().fields = fields
	return Table{c, table}
}

// Field returns a record's field, and whether it is there. Fields are read in their order.
func (t Table) Field(name string) (Value, bool) {
	here := t.c.here()
	here.seek(name)
	v, failure := t.c.lua.Field(t.table, here.fields, here.index)
	if failure != nil {
		t.c.Abort(t.c.call.Raised(failure))
	}
	if !t.c.IsNil(v) {
		return v, true
	}
	written, ok := t.c.here().aliases[name]
	return written.value, ok && !t.c.IsNil(written.value)
}

var errRequired = errors.New("the field is required")

// Required returns a record's field, which must be there.
func (t Table) Required(name string) Value {
	v, ok := t.Field(name)
	if !ok {
		t.c.Fail(errRequired)
	}
	return v
}

// Done ends the reading.
func (t Table) Done() {
	t.c.ascend()
	if t.c.unread() {
		t.c.closeFrames(t.c.frames - 1)
	}
}

// OpenMap begins to read a table as a map.
func (c *Cursor) OpenMap(table Value) Table { return c.openEntries(c.contents(table, &mapStub)) }

func (c *Cursor) openEntries(table Value) Table {
	c.spend(contract.TableSize)
	c.descend().index = readingEntry
	return Table{c, table}
}

// Len counts a map's entries, so that Go's need not grow.
func (t Table) Len() (n int) {
	for range t.c.lua.Entries(t.table) {
		n++
	}
	return n
}

// Entries yields a map's keys and values.
func (t Table) Entries() iter.Seq2[Value, Value] {
	return func(yield func(key, value Value) bool) {
		for key, value := range t.c.lua.Entries(t.table) {
			t.c.spend(2 * contract.ValueSize)
			t.c.here().luaKey = key
			if !yield(key, value) {
				return
			}
		}
	}
}

// ErrSameKey is for two Lua keys that convert to one Go key.
var ErrSameKey = errors.New("another key of the table converts to the same Go key")

// RestoreNulls gives a Go map the nil values that the table went to Lua with,
// where the script has put nothing in their place.
func (t Table) RestoreNulls(goMap any) {
	note, _ := t.c.lua.Note(t.table).(*nulls)
	if note == nil {
		return
	}
	m := reflect.ValueOf(goMap)
	keyType, none := m.Type().Key(), reflect.Zero(m.Type().Elem())
	for _, key := range note.keys {
		if key, ok := asKey(key, keyType); ok && isNilable(none.Type()) && !m.MapIndex(key).IsValid() {
			m.SetMapIndex(key, none)
		}
	}
}

func isNilable(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Pointer, reflect.Interface, reflect.Slice, reflect.Map, reflect.Func:
		return true
	}
	return false
}

// TakesNil reports whether nil converts to the type's zero value.
func TakesNil(t reflect.Type) bool { return isNilable(t) || t.Kind() == reflect.Bool }

// ReadStrings reads a list of strings that the prelude made.
func (c *Cursor) ReadStrings(list Value) []string {
	mode := c.Mode
	c.Mode |= Unread
	t, n := c.OpenList(list)
	items := make([]string, n)
	for i := range items {
		items[i], _ = c.ReadString(t.Item(i))
	}
	t.Done()
	c.Mode = mode
	return items
}
