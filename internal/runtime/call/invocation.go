package call

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
)

// An Invocation is one call from Go into Lua. A stack keeps one for each level of
// nesting, and uses them again.
type Invocation struct {
	convert.Cursor
	stack        *stack
	outer, inner *Invocation
	served       *GoCall // the stack's innermost as it began, unless it is the outermost

	entry
	state
	instance *instance
	timeout  timeout
	raised   []raised // the last errors that Go gave Lua

	earlier place   // of its goroutine, while it is published
	running *parent // the Go code that it is in, if that has needed one
	spare   *parent // see ownParent
}

// state is the part of an Invocation that is cheap to clear.
type state struct {
	scope      uint64        // see convert.Invocation
	overdue    time.Duration // when a Go function was first called after stop was done
	excused    time.Duration // how long it has waited for its VM since
	quick      bool          // it entered quickly, and so has no exit
	published  bool
	isPlain    bool // it is published and unbounded, and has stepped no iterator
	handling   bool // it runs a handler
	reports    bool // its failure goes to OnError
	mayRefuse  bool // see refusal
	failedLate bool // a Go function failed after stop was done
}

func (call *Invocation) label() Label {
	if s := call.site; s != nil {
		return Label{s.Module, s.Function}
	}
	return call.named
}

func (call *Invocation) owner() Owner {
	if call.fork != nil {
		return call.fork
	}
	return call.stack.vm.runner.root
}

// Values returns the cursor over the call's arguments and results.
func (call *Invocation) Values() *convert.Cursor { return &call.Cursor }

// Invoke calls Lua with the arguments that were pushed, and fails the call if Lua
// raises an error or, where the signature allows, returns one.
func (call *Invocation) Invoke(s *convert.Signature) {
	v, stub, mode := call.stack.vm, s.Stub, s.Mode
	if stub == nil {
		stub, mode = &convert.Shallow, mode|convert.Unread
	}
	failure := v.lua.Call(call.stop, stub)
	call.StartReading(mode)
	if failure != nil || v.values.Unsettled() {
		call.conclude(failure)
	}
	if s.Error && (s.Results > 1 || v.lua.Count() > s.Results) {
		call.checkReturned(s.Results)
	}
}

func (call *Invocation) conclude(failure *engine.Failure) {
	err := call.settle()
	if failure != nil {
		err = call.Raised(failure)
	}
	if err != nil {
		call.Abort(err)
	}
}

// settle leaves Go's data as Go may see it.
func (call *Invocation) settle() error {
	if call.stack.stopped == nil && call.stack.vm.values.Unsettled() {
		var lost error
		if s := call.stack; call == s.outermost() && s.callID() == s.number {
			lost = call.CheckStored(s.number)
		}
		if err := cmp.Or(call.Settle(), lost); err != nil {
			return Wrap(call.label(), err)
		}
	}
	return nil
}

// End closes the call. It must be deferred directly. If the call failed, End stores the
// error in *err. With nil it panics, unless the call began by [Target.Notify].
func (call *Invocation) End(err *error) {
	failure, v := call.Failure(), call.stack.vm
	if failure != nil {
		_ = recover() // Abort's
	}
	if call.InFrame() {
		call.CloseFrames()
	}
	if v.lua.End(); call.quick && failure == nil {
		if s := call.stack; s.used || call.published || call.timeout.due != 0 || call.raised != nil {
			call.pop()
		} else { // what is left of pop
			if call.Reset(); call.ctx != nil {
				call.ctx, call.stop = nil, nil
			}
			call.fork, call.instance, call.state, s.top = nil, nil, state{}, call.outer
		}
		v.finish()
		return
	}
	reports := call.reports
	switch call.leave(failure); {
	case failure == nil:
	case err != nil:
		*err = failure
	case reports:
		v.runner.Report(failure)
	default:
		panic(failure)
	}
}

// Reject implements [convert.Invocation].
func (call *Invocation) Reject(err error) error {
	number, reading, _ := call.Position()
	if refusal := call.refusal(); refusal != nil {
		return refusal
	}
	if reading && (call.Mode&convert.Config != 0 || call.label() == decoding) {
		return Wrap(call.label(), err) // the user sees one value, and no result
	}
	what := "argument"
	if reading {
		what = "result"
	}
	return Wrap(call.label(), fmt.Errorf("%s %d: %w", what, number, err))
}

// Bound implements [convert.Invocation].
func (call *Invocation) Bound() context.Context { return call.stop }

// Scope implements [convert.Invocation].
func (call *Invocation) Scope() uint64 { return call.scope }

// Watcher implements [convert.Invocation].
func (call *Invocation) Watcher() uint64 {
	call.stack.used = true
	return call.stack.callID()
}

// Hold implements [convert.Invocation].
func (call *Invocation) Hold(function *engine.Ref) convert.Callee {
	return call.hold(function, "callback")
}

// open enters a VM for a call of the function that find returns.
func open(ctx context.Context, q *request, find func(*Invocation) *engine.Ref) (call *Invocation, err error) {
	entered, err := enter(ctx, q)
	if err != nil {
		return nil, err
	}
	defer func() {
		if call == nil {
			entered.leave(err)
		}
	}()
	if err = entered.Try(func() { entered.stack.vm.lua.Begin(find(entered)) }); err != nil {
		return nil, err
	}
	return entered, nil
}

// Keep returns a reference to a value that the call has been given.
func (call *Invocation) Keep(v convert.Value) *engine.Ref { return call.stack.vm.lua.Hold(v) }
