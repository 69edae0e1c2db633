package core

import (
	"context"
	"errors"
	"fmt"
)

// This file gives a call its VM and its deadline.

// A taker is where a call gets its VM.
type taker interface {
	take(context.Context) (turn, error)
}

// enter takes a VM and returns its next Call, with no engine frame yet.
func (r *Registry) enter(ctx context.Context, from taker, l label) (*Call, error) {
	var cancel context.CancelFunc
	given := ctx
	if r.options.Timeout > 0 {
		ctx, cancel = r.withTimeout(ctx)
	}
	t, err := takeUnlessDone(ctx, from)
	if err == nil && t.vm.lua == nil {
		if err = t.vm.start(); err != nil {
			t.end()
		}
	}
	if err != nil {
		if cancel != nil {
			cancel()
		}
		return nil, l.wrap(err)
	}
	c := t.vm.push()
	c.label, c.turn = l, t
	around := t.from
	if around == nil && t.again {
		around = c.outer
	}
	if around != nil && given == nil && cancel != nil {
		cancel() // the call around it has an earlier timeout, and a context to pass on
	} else if ctx != nil {
		c.ctx, c.cancel = ctx, cancel
		if ctx.Done() != nil {
			c.stop = ctx
		}
	}
	if around != nil {
		c.inherit(around.caller())
	}
	return c, nil
}

// sole returns the VM of a registry that has only one, and no timeout. Otherwise,
// and for a nil registry, it returns nil.
func (r *Registry) sole() *vm {
	if r == nil || r.options.Timeout != 0 {
		return nil
	}
	// In this order, since a reload makes strays of the old VMs before it switches.
	if p := r.pool.Load(); p != nil && r.strays.Load() == nil {
		return p.only
	}
	return nil
}

func (r *Registry) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if ctx == nil {
		ctx = context.Background()
	}
	return context.WithTimeout(ctx, r.options.Timeout)
}

func takeUnlessDone(ctx context.Context, from taker) (turn, error) {
	if ctx != nil && ctx.Err() != nil {
		return turn{}, interruption(ctx)
	}
	return from.take(ctx)
}

// interruption returns the error for a context that is done.
func interruption(ctx context.Context) error {
	err, cause := ctx.Err(), context.Cause(ctx)
	if errors.Is(cause, err) {
		return cause
	}
	return fmt.Errorf("%w: %w", err, cause)
}

// caller returns the innermost call into Lua.
func (c *Call) caller() *Call {
	for c.function != nil {
		c = c.outer
	}
	return c
}

// inherit bounds a nested call by the call that it is part of.
func (c *Call) inherit(outer *Call) {
	switch {
	case c.ctx == nil:
		c.ctx, c.stop = outer.ctx, outer.stop
	case outer.stop == nil || c.stop != nil && c.stop.Done() == outer.stop.Done():
	default:
		both, cancel := context.WithCancelCause(c.ctx)
		bound, own := outer.stop, c.cancel
		unlink := context.AfterFunc(bound, func() { cancel(interruption(bound)) })
		c.ctx, c.stop = both, both
		c.cancel = func() {
			unlink()
			cancel(nil)
			if own != nil {
				own()
			}
		}
	}
}

// leave undoes enter.
func (c *Call) leave() {
	if c.ctx != nil {
		if c.cancel != nil {
			c.cancel()
		}
		c.ctx, c.stop, c.cancel, c.expired = nil, nil, nil, false
	}
	c.results, c.origFailures = nil, nil
	t := c.turn
	if c.vm.displaced != nil && !t.again {
		c.vm.displaced = nil
	}
	c.vm.pop(c)
	t.end()
}
