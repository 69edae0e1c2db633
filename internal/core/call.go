package core

import (
	"context"
	"errors"
	"fmt"

	"github.com/luaweave/luaweave/internal/engine"
	"github.com/luaweave/luaweave/internal/engine/contract"
)

// The engine's names that generated code uses.
type (
	Value  = engine.Value
	Stub   = contract.Stub
	Struct = contract.Struct
)

// A Target is something in Lua that Go can call.
type Target interface {
	// enter takes a VM, and returns the function to call on it.
	enter(ctx context.Context) (*Call, *engine.Ref, error)
}

// Begin takes a VM and opens a call, which the caller must end by deferring
// [Call.End]. The context may be nil.
func Begin(ctx context.Context, target Target) (*Call, error) {
	c, callee, err := target.enter(ctx)
	if err != nil {
		return nil, err
	}
	c.lua.Begin(callee)
	return c, nil
}

// A Call is one crossing: from Go into Lua, or from Lua into a [Function].
// Each VM keeps one for each level of nesting, and uses them again.
type Call struct {
	lua          *engine.VM
	vm           *vm
	outer, inner *Call

	// Of a call into Lua:
	label   label
	turn    turn
	ctx     context.Context // what Go functions get; nil if there is none
	stop    context.Context // ctx, if it can ever be done
	cancel  context.CancelFunc
	expired bool // a Go function failed after stop was done

	// Of a call from Lua:
	function *Function
	subject  *Type    // whose field or item is being read or written
	commits  []func() // to run when the Go function returns

	position
	failure error // why the codecs are being unwound
}

// A taker is where a call gets its VM.
type taker interface {
	take(context.Context) (turn, error)
}

// enter takes a VM and returns its next Call, with no engine frame yet.
func (r *Registry) enter(ctx context.Context, from taker, l label) (*Call, error) {
	var cancel context.CancelFunc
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
	if ctx != nil {
		c.ctx, c.cancel = ctx, cancel
		if ctx.Done() != nil {
			c.stop = ctx
		}
	}
	if t.again {
		c.inherit(c.outer.caller())
	}
	return c, nil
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
	t := c.turn
	c.vm.pop(c)
	t.end()
}

// Push adds an argument, or in a [Function] a result.
func (c *Call) Push(v Value) {
	c.lua.Push(v)
	c.place++
}

// Invoke calls Lua with the arguments that were pushed.
func (c *Call) Invoke(stub *Stub) {
	failure := c.lua.Call(c.stop, stub)
	c.reading = true
	if c.expired {
		c.abort(c.label.wrap(interruption(c.stop)))
	}
	if failure != nil {
		c.abortWith(failure)
	}
}

// Result returns one of Lua's results, counting from 0.
func (c *Call) Result(i int) Value {
	c.place = i
	return c.lua.Value(i)
}

// End closes the call. It must be deferred directly. If the call failed, End
// stores the error in *err, or panics with it if err is nil.
func (c *Call) End(err *error) {
	failure := c.failure
	if failure != nil {
		_ = recover() // abort's
	}
	c.lua.End()
	c.leave()
	if failure != nil {
		if err == nil {
			panic(failure)
		}
		*err = failure
	}
}

// abort unwinds the codecs, to End or to serve.
func (c *Call) abort(err error) {
	c.failure = err
	panic(err)
}

// ask calls a function of the prelude, within the bounds of c. Either of push
// and read may be nil.
func (c *Call) ask(callee *engine.Ref, stub *Stub, push, read func(*Call)) (err error) {
	outer := c.caller()
	sub := c.vm.push()
	sub.label, sub.turn = outer.label, turn{vm: c.vm, again: true}
	sub.inherit(outer)
	sub.lua.Begin(callee)
	defer sub.End(&err)
	if push != nil {
		push(sub)
	}
	sub.Invoke(stub)
	if read != nil {
		read(sub)
	}
	return nil
}

// shallow takes any number of values without looking into them.
var shallow Stub
