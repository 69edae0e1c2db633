package registry

import (
	"context"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
)

// A held is a Lua value that Go holds. It keeps its VM alive.
type held struct {
	instance *instance
	ref      *engine.Ref
	label    Call
	scope    uint64
	pass     pass
	owner    *held // whose pass it goes by, if it is a method of that
}

// hold keeps a value, to be known in messages by the given name. One that has
// none is not a callback, and every call that reads the value gets the same held.
func (call *Invocation) hold(ref *engine.Ref, name string) *held {
	call.stack.vm.pins++
	return &held{instance: call.instance, ref: ref, label: Call{call.label.Module, name}, scope: call.scope}
}

// invocationOf returns the call into Lua that a cursor's call is, or is part of.
func invocationOf(c *convert.Cursor) *Invocation {
	if call, ok := c.Invocation().(*GoCall); ok {
		return call.stack.top
	}
	return c.Invocation().(*Invocation)
}

// holdFor is hold, for a value that a cursor has read.
func holdFor(c *convert.Cursor, ref *engine.Ref, name string) *held {
	h := invocationOf(c).hold(ref, name)
	h.given(c)
	return h
}

// given makes calls of h part of the cursor's call, while its Go function runs.
func (h *held) given(c *convert.Cursor) {
	if call, ok := c.Invocation().(*GoCall); ok {
		call.passes = append(call.passes, &h.pass)
	}
}

func (h *held) request() request {
	owner := h
	if h.owner != nil {
		owner = h.owner
	}
	return request{label: h.label, vm: h.instance.vm, instance: h.instance, invited: owner.pass.invitation(), shared: owner.label.Function == ""}
}

// refusal returns why the value can no longer be used, or nil. What a version
// does as it is unloaded is no use by Go.
func (h *held) refusal() error {
	if h.instance.version.rejected.Load() && h.pass.invitation() == nil {
		return quietError{Wrap(h.label, errRejected)}
	}
	return nil
}

func (h *held) enter(ctx context.Context) (*Invocation, *engine.Ref, error) {
	if err := h.refusal(); err != nil {
		return nil, nil, err
	}
	call, err := h.instance.vm.registry.enter(ctx, h.request())
	if refusal := h.refusal(); refusal != nil { // it waited for the reload that rejected it
		if err = refusal; call != nil {
			call.leave(nil)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	call.scope = h.scope
	return call, h.ref, nil
}

// To returns the destination of a Lua function that Go holds.
func To(f *convert.Callback) *Destination { return &Destination{held: f.Callee.(*held)} }

// Call implements [convert.Callee].
func (h *held) Call(ctx context.Context, s *convert.Signature, push, read func(*convert.Cursor)) (err error) {
	call, err := (&Destination{held: h}).Begin(ctx)
	if err != nil {
		return err
	}
	defer call.End(&err)
	push(&call.Cursor)
	call.Invoke(s)
	read(&call.Cursor)
	return nil
}

// Iterate implements [convert.Callee].
func (h *held) Iterate(ctx context.Context, i *convert.Iteration) error {
	return (&Destination{held: h}).Iterate(ctx, i)
}

// Itself implements [convert.Callee]. A run is not given another world's function
// as it is, since that would lead it to the other's globals.
func (h *held) Itself(c *convert.Cursor) *engine.Ref {
	if call := invocationOf(c); h.instance.vm == call.stack.vm && h.scope == call.scope && h.refusal() == nil {
		return h.ref
	}
	return nil
}
