package core

import (
	"reflect"
	"sync/atomic"

	"github.com/luaweave/luaweave/internal/runtime/engine"
)

// A vm is a place in a pool. Its Lua state is made when it is first taken.
type vm struct {
	pool    *pool
	owner   atomic.Int64 // a goroutine's id
	offered atomic.Bool  // a waiter has been woken to try for it, and has yet to
	state
}

// A state is what only a VM's owner may touch.
type state struct {
	lua     *engine.VM
	prelude prelude
	top     *Call // the innermost call, or a root that is never one

	describing bool           // an error that is a table
	displaced  *displacements // until the outermost call ends

	sites       []*engine.Ref // by the site's number
	bound       map[binding]*engine.Ref
	patched     map[*Hotfix]*engine.Ref
	textMethods map[string]*engine.Ref // of errors
	pins        int                    // reasons why Go may call it after its pool is retired

	exports namespaces
	boxes   map[*Export]*Type
	types   map[typeKey]*Type
	classes map[reflect.Type]class
}

func (v *vm) start() error {
	r := v.pool.registry
	if r.refusal != nil {
		return r.refusal
	}
	config := r.config
	config.Serve = v.serve
	lua, err := engine.New(config)
	if err != nil {
		return err
	}
	v.state = state{
		lua:         lua,
		top:         &Call{lua: lua, vm: v},
		bound:       map[binding]*engine.Ref{},
		patched:     map[*Hotfix]*engine.Ref{},
		textMethods: map[string]*engine.Ref{},
		boxes:       map[*Export]*Type{},
		types:       map[typeKey]*Type{},
		classes:     map[reflect.Type]class{},
	}
	if err := v.prelude.boot(v.top); err != nil {
		v.state = state{}
		lua.Close()
		return err
	}
	return nil
}

func (v *vm) push() *Call {
	c := v.top.inner
	if c == nil {
		c = &Call{lua: v.lua, vm: v, outer: v.top}
		v.top.inner = c
	}
	v.top = c
	return c
}

// pop leaves c ready for the next push.
func (v *vm) pop(c *Call) {
	if c.failure != nil || len(c.path) > 0 {
		clear(c.path)
		c.failure, c.path, c.hops = nil, c.path[:0], 0
	}
	c.reading, c.mayRefuse, c.place, c.first, c.size = false, false, 0, 0, 0
	v.top = c.outer
}
