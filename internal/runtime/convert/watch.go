package convert

import (
	"fmt"

	"github.com/luaweave/luaweave/internal/runtime/engine"
)

// This file notices a change to a table that has been stored in an object, which
// has only a copy of it; see stores.lua.

// watch notes a table that is being stored.
func (c *Cursor) watch(table *engine.Ref, deep bool) {
	place := c.subject.Name
	if first := c.path[0]; first.fields != nil {
		place += "." + first.fields.Names[first.index]
	}
	c.state.watching, c.state.pending = true, true
	c.Ask(c.Prelude("stores.watch"), &Shallow, func() {
		c.Push(c.lua.Ref(table))
		c.Push(c.String(place))
		c.Push(c.Bool(deep))
	}, nil)
}

// watchValue is watch, for an engine that reads tables in place.
func (c *Cursor) watchValue(table Value) {
	if !engine.Native && c.Mode&watched != 0 {
		ref := c.lua.Hold(table)
		defer c.lua.Release(ref)
		c.watch(ref, false)
	}
}

// CheckStored stops watching tables, and returns an error if one has changed since
// it was last stored. It is for when the script leaves the VM.
func (c *Cursor) CheckStored() (err error) {
	if !c.state.watching {
		return nil
	}
	c.state.watching = false
	c.AskWithin(nil, c.Prelude("stores.check"), &Shallow, nil, func() {
		if place, changed := c.ReadString(c.Next()); changed {
			err = fmt.Errorf("the script changed a table after storing it in %s, which has a copy; "+
				"read it back from there and change that, or store a luaweave.copy of it", place)
		}
	})
	return err
}
