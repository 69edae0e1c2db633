package core

import (
	"context"

	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// A closure is a Lua function that Go holds. It keeps its VM alive.
type closure struct {
	vm    *vm
	ref   *engine.Ref
	label label
}

func (f *closure) enter(ctx context.Context) (*Call, *engine.Ref, error) {
	c, err := f.vm.pool.registry.enter(ctx, f.vm, f.label)
	return c, f.ref, err
}

// hold makes a closure of v, to be known in messages by the given name.
func (c *Call) hold(v Value, name string) *closure {
	c.vm.pins++
	return &closure{c.vm, c.lua.Hold(v), label{c.caller().label.module, name}}
}

// ReadFunction reads a Lua function, or returns nil for nil.
func (c *Call) ReadFunction(v Value) Target {
	if c.IsNil(v) {
		return nil
	}
	if c.lua.Kind(v) != contract.KindFunction {
		c.mismatch(v, "function")
	}
	return c.hold(v, "callback")
}
