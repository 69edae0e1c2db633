package registry

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// An Invocation is one call from Go into Lua. A stack keeps one for each level of
// nesting, and uses them again.
type Invocation struct {
	convert.Cursor
	stack        *stack
	outer, inner *Invocation

	label    Call
	instance *instance
	ctx      context.Context // what Go functions get; nil if there is none
	stop     context.Context // ctx, if it can ever be done
	scope    uint64          // see convert.Invocation
	open     bool            // it has an engine frame
	quick    bool            // it has the VM by beginQuickly, and so no entry
	entry    entry

	mayRefuse  bool      // see refusal
	failedLate bool      // a Go function failed after stop was done
	overdue    time.Time // when a Go function was first called after stop was done
	raised     []raised  // the last errors that Go gave Lua
}

// Values returns the cursor over the call's arguments and results.
func (call *Invocation) Values() *convert.Cursor { return &call.Cursor }

// begin opens the engine's frame.
func (call *Invocation) begin(callee *engine.Ref) {
	call.open = true
	call.stack.vm.lua.Begin(callee)
}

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
			return Wrap(call.label, err)
		}
	}
	return nil
}

// End closes the call. It must be deferred directly. If the call failed, End
// stores the error in *err, or panics with it if err is nil.
func (call *Invocation) End(err *error) {
	failure, v := call.Failure(), call.stack.vm
	if failure != nil {
		_ = recover() // Abort's
	}
	if call.InFrame() {
		call.CloseFrames()
	}
	v.lua.End()
	if call.open = false; call.quick {
		call.quick = false
		call.pop()
		v.finishCall()
		if failure == nil {
			return
		}
		v.registry.public().failures.Add(1)
	} else if call.leave(failure); failure == nil {
		return
	}
	if err == nil {
		panic(failure)
	}
	*err = failure
}

// isOutOfGrace reports whether a call whose context is done has spent its grace
// on Go functions. The engine counts only Lua's share.
func (call *Invocation) isOutOfGrace() bool {
	if call.stop == nil || call.stop.Err() == nil {
		return false
	}
	for call.outer.stop != nil && call.outer.stop.Err() != nil {
		call = call.outer
	}
	if call.overdue.IsZero() {
		call.overdue = time.Now()
	}
	return time.Since(call.overdue) > contract.GraceTime
}

// Reject implements [convert.Invocation].
func (call *Invocation) Reject(err error) error {
	number, reading, _ := call.Position()
	if refusal := call.refusal(); refusal != nil {
		return refusal
	}
	if reading && (call.Mode&convert.Config != 0 || call.label == decoding) {
		return Wrap(call.label, err) // the user sees one value, and no result
	}
	what := "argument"
	if reading && call.Mode&convert.Config != 0 {
		return Wrap(call.label, err)
	} else if reading {
		what = "result"
	}
	return Wrap(call.label, fmt.Errorf("%s %d: %w", what, number, err))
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

// Open takes the registry's VM for a call of the function that find returns. It
// may ask the prelude for that, after [Invocation.PushVersion].
func (r *Registry) Open(ctx context.Context, label Call, find func(*Invocation) *engine.Ref) (*Invocation, error) {
	return r.open(ctx, request{label: label}, find)
}

func (r *Registry) open(ctx context.Context, q request, find func(*Invocation) *engine.Ref) (call *Invocation, err error) {
	entered, err := r.enter(ctx, q)
	if err != nil {
		return nil, err
	}
	defer func() {
		if call == nil {
			entered.leave(err)
		}
	}()
	if err = entered.Try(func() { entered.begin(find(entered)) }); err != nil {
		return nil, err
	}
	return entered, nil
}

// PushVersion pushes what the prelude's functions take as their version.
func (call *Invocation) PushVersion() { call.pushVersion() }

// Keep returns a reference to a value that the call has been given.
func (call *Invocation) Keep(v convert.Value) *engine.Ref { return call.stack.vm.lua.Hold(v) }
