package convert

import (
	"errors"

	"github.com/luaweave/luaweave/internal/runtime/engine"
)

// This file notices a change to a table that an object has only a copy of: one that
// was stored in it, or that a marshaler made. See stores.lua.

// watch notes a table that is being stored.
func (c *Cursor) watch(table *engine.Ref, deep bool) {
	c.askToWatch(func() Value { return c.lua.Ref(table) }, "after storing it in %s, which has a copy; "+
		"read it back from there and change that, or store a luaweave.copy of it", deep, nil)
}

// watchedCopy makes the value of a member that cannot be a view.
func (c *Cursor) watchedCopy(t *Type, p any) Value {
	var table *engine.Ref
	c.askToWatch(func() Value { return t.Make(c, p) }, "that it read from %s, which is a copy; assign it back", true, func() {
		if v := c.Next(); c.IsTable(v) {
			table = c.lua.Hold(v)
		}
	})
	if table == nil {
		return t.Make(c, p)
	}
	return c.lua.Ref(table)
}

// askToWatch calls stores.watch. The format is that of the complaint, given the member.
func (c *Cursor) askToWatch(value func() Value, format string, deep bool, read func()) {
	place := c.subject.Name
	if first := c.path[0]; first.fields != nil {
		place += "." + first.fields.Names[first.index]
	}
	s, watcher := c.state, c.call.Watcher()
	if s.watching == nil {
		s.watching = map[uint64]bool{}
	}
	s.watching[watcher], s.pending = true, true
	c.Ask(c.Prelude("stores.watch"), &Shallow, func() {
		c.Push(c.Int(int64(watcher)))
		c.Push(value())
		c.Push(c.String(format))
		c.Push(c.String(place))
		c.Push(c.Bool(deep))
	}, read)
}

// watchValue is watch, for an engine that reads tables in place.
func (c *Cursor) watchValue(table Value) {
	if !engine.Native && c.Mode&watched != 0 {
		ref := c.lua.Hold(table)
		defer c.lua.Release(ref)
		c.watch(ref, false)
	}
}

// Watches reports whether a call has tables for CheckStored.
func (s *State) Watches(watcher uint64) bool { return s.watching[watcher] }

// CheckStored stops watching a call's tables, and returns an error if one has changed
// since it was last stored.
func (c *Cursor) CheckStored(watcher uint64) (err error) {
	if !c.state.Watches(watcher) {
		return nil
	}
	delete(c.state.watching, watcher)
	c.Consult(c.Prelude("stores.check"), &Shallow, func() { c.Push(c.Int(int64(watcher))) }, func() {
		if complaint, changed := c.ReadString(c.Next()); changed {
			err = errors.New("the script changed a table " + complaint)
		}
	})
	return err
}
