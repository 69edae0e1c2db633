package core

import (
	"context"

	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"github.com/petermattis/goid"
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
	// The commonest call is spelt out, since each Go function on its way would add
	// a fiftieth to its time: a site that is resolved, with no deadline, finds the
	// registry's only VM idle.
	if s, ok := target.(*Site); ok && (ctx == nil || ctx.Done() == nil) {
		r := s.Package.private.Load()
		if get := s.Package.Registry.Get; get != nil {
			r = get()
		}
		if v := r.sole(); v != nil && v.owner.CompareAndSwap(nobody, goid.Get()) {
			if callee := v.resolved(s); callee != nil && !v.pool.retired.Load() {
				c := v.push()
				c.label, c.ctx, c.direct = label{s.Module, s.Function}, ctx, true
				c.lua.Begin(callee)
				return c, nil
			}
			v.release()
		}
	}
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
	away         bool // the call nested in it is on another VM

	// Of a call into Lua:
	label   label
	turn    turn
	direct  bool            // it has the VM by Begin's short path, and so no turn
	ctx     context.Context // what Go functions get; nil if there is none
	stop    context.Context // ctx, if it can ever be done
	cancel  context.CancelFunc
	expired bool // a Go function failed after stop was done

	// Of a call to a patch; see original.go:
	results      []any
	origFailures map[goError][]any

	// Of a call from Lua:
	function  *Function
	subject   *Type    // whose field or item is being read or written
	assigning bool     // the values that it reads are to be stored; see displaced.go
	commits   []func() // to run when the Go function returns

	position
	failure error // why the codecs are being unwound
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
	if v := c.vm; c.direct {
		c.direct, c.ctx, v.displaced = false, nil, nil
		v.pop(c)
		v.release()
	} else {
		c.leave()
	}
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
