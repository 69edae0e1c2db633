package call

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// A GoCall is one call from Lua into a Go function. A stack keeps one for each
// level of nesting, and uses them again.
type GoCall struct {
	convert.Cursor
	stack        *stack
	outer, inner *GoCall
	function     *convert.Function

	// For the user's code, before it runs:
	isSpecial bool    // it is -async, or has either of these
	parent    *parent // if it takes a context
	given     []*held // the functions and tables among its arguments
}

// errStop unwinds a Go function whose script is to run no further.
var errStop = errors.New("the call is stopped")

// serve is the VM's contract.Config.Serve.
func (v *VM) serve(handle *contract.Function) (raise *contract.Raise) {
	s := v.stack
	call := s.serving.inner
	if call == nil {
		call = &GoCall{stack: s, outer: s.serving}
		call.Init(v.values, call)
		s.serving.inner = call
	}
	s.serving, call.function = call, handle.Body.(*convert.Function)
	if call.StartReading(call.function.Mode); call.function.Flags&convert.Async != 0 {
		call.isSpecial = true
	}
	returned := false
	defer func() {
		if !returned {
			raise = call.unwound(recover())
		}
		call.Reset()
		if call.isSpecial {
			call.isSpecial, call.given, call.parent = false, nil, nil
		}
		s.serving = call.outer
	}()
	call.function.Run(&call.Cursor)
	returned = true
	return nil
}

// unwound returns what to raise for a panic, which is nil under runtime.Goexit.
func (call *GoCall) unwound(panicValue any) *contract.Raise {
	caller := call.stack.top
	if caller.running != nil {
		caller.stepBack()
	}
	call.CloseFrames()
	call.Returned()
	failure := call.Failure()
	caller.failedLate = caller.failedLate || caller.isDone()
	from, returned := "", false
	switch e := failure.(type) {
	case nil:
		if panicValue == nil {
			return nil
		}
		failure = panicked(call.Name(), panicValue)
		if isFailure(failure) {
			from = call.Name()
		}
	case convert.Complaint:
		if call.stack.stopped != nil {
			break
		}
		return &contract.Raise{Message: e.Error()}
	case returnedError:
		failure, from, returned = e.error, call.Name(), true
	}
	if failure == errStop || call.stack.stopped != nil {
		return &contract.Raise{Stop: true}
	}
	if call.function.Flags&convert.ReturnsErrors != 0 && returned {
		caller.noteRaised(raised{text: failure.Error(), cause: failure, function: from})
		call.Push(call.stack.vm.lua.Nil())
		call.Push(call.String(failure.Error()))
		return nil
	}
	if call.Try(call.PrepareForObjects) != nil {
		return &contract.Raise{Message: failure.Error()}
	}
	object := convert.ErrorObject(failure)
	caller.noteRaised(raised{object: object, function: from})
	return &contract.Raise{Object: object}
}

// A returnedError is the error result of the user's function.
type returnedError struct{ error }

// Of returns the call whose cursor a [convert.Function] is run with.
func Of(c *convert.Cursor) *GoCall { return c.Invocation().(*GoCall) }

// Name returns that of the function, in messages.
func (call *GoCall) Name() string { return call.function.Name() }

// Context returns the context for the user's function. Calls that are given it while that
// runs are part of this one, on whichever goroutine.
func (call *GoCall) Context() context.Context {
	call.isSpecial, call.parent = true, newParent(call.stack)
	return call.parent
}

// Owner returns the registry whose script is calling.
func (call *GoCall) Owner() Owner { return call.stack.top.owner() }

// Begin must come just before the user's function is called.
func (call *GoCall) Begin() {
	if !call.stack.top.isPlain || call.isSpecial || call.State().Unsettled() {
		call.begin(0)
	}
}

// begin lets others use the VM meanwhile, as far as they may.
func (call *GoCall) begin(flags convert.Flags) {
	s, caller := call.stack, call.stack.top
	caller.Expose()
	if caller.isPlain = caller.stop == nil && flags == 0 && !s.loops.Any(); caller.isPlain && !call.isSpecial && !s.vm.values.Unsettled() {
		return
	}
	if caller.stop != nil && caller.isOutOfGrace() {
		call.Abort(errStop)
	}
	if s.vm.values.Unsettled() {
		call.CheckLists()
	}
	if s.loops.Any() && flags&delegated == 0 {
		call.EndLoops(&s.loops)
	}
	p, async := call.parent, (flags|call.function.Flags)&convert.Async != 0
	if call.given != nil && async { // others may use those tables meanwhile
		call.given = slices.DeleteFunc(call.given, (*held).isTable)
	}
	if p == nil && len(call.given) > 0 {
		p = newParent(s)
	}
	if p != nil {
		caller.share(p)
		p.given = call.given
		p.give()
		caller.stepOut(p, async)
	} else if async || caller.stop != nil {
		caller.stepOut(caller.ownParent(), async)
	}
}

// delegated is a flag for begin: the function steps an iterator.
const delegated = 1 << 7

// End must come just after the user's function returns. It raises err, unless that
// is nil. The results are pushed after it.
func (call *GoCall) End(err error) {
	if call.stack.top.running != nil {
		if call.stack.top.stepBack(); call.stack.stopped != nil {
			call.Abort(errStop)
		}
	}
	call.Returned()
	if err != nil {
		call.Abort(returnedError{err})
	}
	if call.StartMaking(); call.stack.stopped != nil {
		call.Abort(errStop)
	}
}

// The methods of [convert.GoCall].

func (call *GoCall) Reject(err error) error {
	if call.function == hostFunctions()["globals"] { // the program sees no result
		return convert.Complaint{Err: fmt.Errorf("%s: %w", call.Name(), err)}
	}
	return convert.Complaint{Err: fmt.Errorf("%s: %w", call.function.Describe(&call.Cursor), err)}
}

func (call *GoCall) Raised(failure *engine.Failure) error {
	if failure.Interrupted {
		return errStop
	}
	return call.stack.top.raisedIn(&call.Cursor, failure)
}

func (call *GoCall) ErrorFrom(v convert.Value) error {
	return call.stack.top.errorFrom(&call.Cursor, v).err()
}
func (call *GoCall) Bound() context.Context { return call.stack.top.stop }
func (call *GoCall) Scope() uint64          { return call.stack.top.scope }
func (call *GoCall) Watcher() uint64        { return call.stack.top.Watcher() }
func (call *GoCall) Expose()                { call.stack.top.Expose() }
func (call *GoCall) Flags() convert.Flags   { return call.function.Flags }

func (call *GoCall) Hold(function *engine.Ref) convert.Callee {
	return call.stack.top.hold(function, "callback").given(&call.Cursor)
}

func (call *GoCall) Leading(t reflect.Type) reflect.Value {
	if t.Kind() == reflect.Interface {
		return reflect.ValueOf(call.Context())
	}
	return reflect.ValueOf(call.Owner()).Convert(t)
}

func (call *GoCall) BeginStep(flags convert.Flags) {
	call.Context()
	call.begin(flags | delegated)
}

func (call *GoCall) Delegate(goroutine int64, on bool) {
	at := places.Get(goroutine)
	if at.host = nil; on {
		at.host = call.parent
	}
	places.Swap(goroutine, at)
}

func (call *GoCall) Loops() *convert.Loops { return &call.stack.loops }
