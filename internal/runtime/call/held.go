package call

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
)

// A held is a Lua value that Go holds. It keeps its VM and its registry alive.
type held struct {
	instance *instance
	owner    Owner
	ref      *engine.Ref
	label    Label
	scope    uint64
	giver    atomic.Pointer[parent] // the export that has been given it, while that runs
}

// hold keeps a value, to be known in messages by the given name. One that has
// none is not a callback, and every call that reads the value gets the same held.
func (call *Invocation) hold(ref *engine.Ref, name string) *held {
	call.stack.vm.pins++
	return &held{instance: call.instance, owner: call.owner(), ref: ref, label: Label{call.label().Module, name}, scope: call.scope}
}

func (h *held) isTable() bool { return h.label.Function == "" }

// invocationOf returns the call into Lua that a cursor's call is, or is part of.
func invocationOf(c *convert.Cursor) *Invocation {
	if call, ok := c.Invocation().(*GoCall); ok {
		return call.stack.top
	}
	return c.Invocation().(*Invocation)
}

// given makes calls of h part of the cursor's call, while its Go function runs.
func (h *held) given(c *convert.Cursor) *held {
	if call, ok := c.Invocation().(*GoCall); ok {
		call.isSpecial, call.given = true, append(call.given, h)
	}
	return h
}

func (h *held) request(label Label) request {
	return request{label: label, runner: h.instance.vm.runner, owner: h.owner, vm: h.instance.vm, instance: h.instance}
}

// isRefusedTo reports whether the value is of a rejected version, and the call is of another.
func (h *held) isRefusedTo(call *Invocation) bool {
	return h.instance != call.instance && h.instance.isRejected()
}

// enter takes the value's VM, for a call in an instance, or with nil in the one that is serving.
// An export may have been given h, or what it came from, as given.
func (h *held) enter(ctx context.Context, label Label, in *instance, given *held) (*Invocation, error) {
	giver := given.giver.Load()
	if given.isTable() && ctx != nil {
		giver = nil // others may hold the same table, so its methods that take a context go by that alone
	}
	if v := h.instance.vm; giver == nil && (in == nil || in.version == v.runner.Current()) && h.instance.version.only != nil {
		if call := v.runner.EnterQuickly(ctx, h.owner, nil); call != nil && call.stack.vm == v && (in == nil || in == call.instance) {
			call.name(label)
			call.scope = h.scope
			return call, nil
		} else if call != nil {
			call.vacate()
		}
	}
	q := h.request(label)
	q.instance, q.giver, q.method = in, giver, given.isTable()
	call, err := enter(ctx, &q)
	if err == nil {
		call.scope = h.scope
	} else if errors.Is(err, errRejected) {
		err = quietError{err}
	}
	return call, err
}

// To returns the target for a Lua function that Go holds.
func To(f *convert.Callback) *Target { return &Target{held: f.Callee.(*held)} }

// Call implements [convert.Callee].
func (h *held) Call(ctx context.Context, s *convert.Signature, push, read func(*convert.Cursor)) (err error) {
	var call *Invocation
	to, failure := &Target{held: h}, &err
	if s.Results == 0 && !s.Error {
		call, failure = to.Notify(ctx), nil
	} else {
		call, err = to.Begin(ctx)
	}
	if call == nil {
		return err
	}
	defer call.End(failure)
	push(&call.Cursor)
	call.Invoke(s)
	read(&call.Cursor)
	return nil
}

// Iterate implements [convert.Callee].
func (h *held) Iterate(ctx context.Context, i *convert.Iteration) error {
	return (&Target{held: h}).Iterate(ctx, i)
}

// Itself implements [convert.Callee]. A run is not given another world's function
// as it is, since that would lead it to the other's globals.
func (h *held) Itself(c *convert.Cursor) *engine.Ref {
	if call := invocationOf(c); h.instance.vm == call.stack.vm && h.scope == call.scope && !h.isRefusedTo(call) {
		return h.ref
	}
	return nil
}
