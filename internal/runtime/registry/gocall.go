package registry

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"github.com/luaweave/luaweave/internal/runtime/goroutine"
	"github.com/luaweave/luaweave/internal/runtime/pool"
)

// A GoCall is one call from Lua into a Go function. A stack keeps one for each
// level of nesting, and uses them again.
type GoCall struct {
	convert.Cursor
	stack        *stack
	outer, inner *GoCall
	function     *convert.Function

	// While the user's code runs, or is about to:
	passes   []*pass // of what it has been given
	delegate int64   // a goroutine that acts for it
	flags    convert.Flags
	away     bool // it has left the VM
	parked   bool // and is in the registry's list of those
	invited  *invitation
}

// errStop unwinds a Go function whose script is to run no further.
var errStop = errors.New("the call is stopped")

// serve is the VM's contract.Config.Serve.
func (v *vm) serve(handle *contract.Function) (raise *contract.Raise) {
	s := v.stack
	call := s.serving.inner
	if call == nil {
		call = &GoCall{stack: s, outer: s.serving}
		call.Init(v.values, call)
		s.serving.inner = call
	}
	s.serving, call.function = call, handle.Body.(*convert.Function)
	call.StartReading(call.function.Mode)
	returned := false
	defer func() {
		if !returned {
			raise = call.unwound(recover())
		}
		call.Reset()
		if call.passes != nil {
			clear(call.passes)
			call.passes = call.passes[:0]
		}
		s.serving = call.outer
	}()
	call.function.Run(&call.Cursor)
	returned = true
	return nil
}

// unwound returns what to raise for a panic, which is nil under runtime.Goexit.
func (call *GoCall) unwound(panicValue any) *contract.Raise {
	if call.away {
		call.comeBack()
	}
	call.CloseFrames()
	call.Returned()
	caller, failure := call.stack.top, call.Failure()
	call.delegate, call.flags = 0, 0
	if caller.stop != nil && caller.stop.Err() != nil {
		caller.failedLate = true
	}
	from, returned := "", false
	switch e := failure.(type) {
	case nil:
		if panicValue == nil {
			return nil
		}
		failure = panicked(call.Name(), panicValue)
		if _, ok := panicValue.(*Error); ok {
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

// Context returns the context for the user's function. Sites that are called with
// it while that runs are part of the call, on whichever goroutine.
func (call *GoCall) Context() context.Context {
	ctx := &callContext{Context: call.stack.top.ctx, registry: call.stack.vm.registry}
	if ctx.Context == nil {
		ctx.Context = context.Background()
	}
	call.passes = append(call.passes, &ctx.pass)
	return ctx
}

// Registry returns the registry whose script is calling.
func (call *GoCall) Registry() *Registry { return call.stack.vm.registry.public() }

// Begin must come just before the user's function is called.
func (call *GoCall) Begin() {
	s := call.stack
	if len(call.passes) > 0 || s.top.stop != nil || s.used || s.vm.aside != 0 ||
		call.function.Flags&convert.Async != 0 || s.vm.values.Unsettled() {
		call.leave()
	}
}

// leave lets others use the VM meanwhile, as far as they may.
func (call *GoCall) leave() {
	s := call.stack
	if s.top.isOutOfGrace() {
		call.Abort(errStop)
	}
	call.CheckLists()
	if s.loops.Any() && call.delegate == 0 {
		call.EndLoops(&s.loops)
	}
	async := (call.function.Flags|call.flags)&convert.Async != 0
	invites := len(call.passes) > 0 || call.delegate != 0
	bound := s.outermost().stop
	if !async && !invites && bound == nil && s.vm.aside == 0 || !s.vm.lua.CanSuspend() {
		call.delegate, call.flags = 0, 0
		return
	}
	async = async && !s.switching && !call.isLoading()

	s.used, call.away = true, true
	var host *pool.Absence
	if s.host != nil {
		host = s.host.absence
	}
	if invites {
		s.absence = s.vm.slot.NewAbsence(bound, host)
		call.invite(async)
	} else if s.absence = s.usual; s.usual == nil {
		s.usual = s.vm.slot.NewAbsence(bound, host)
		s.absence = s.usual
	}
	if async {
		call.park()
	} else {
		s.absence.Begin()
	}
}

// isLoading reports whether the call is inside the loading of a module. Others must
// not see half of one, so that does not leave the VM to them.
func (call *GoCall) isLoading() bool {
	s := call.stack
	if s.loading {
		call.Consult(call.Prelude("modules.is_loading"), &convert.Shallow,
			func() { call.Push(call.Int(int64(s.callID()))) },
			func() { s.loading, _ = call.ReadBool(call.Next()) })
	}
	return s.loading
}

func (call *GoCall) invite(parked bool) {
	s := call.stack
	top := s.top
	call.invited = &invitation{
		absence: s.absence, vm: s.vm, instance: top.instance, ctx: top.ctx, stop: top.stop, callID: s.callID(), depth: s.depth,
		parked: parked, host: s.host,
	}
	call.invited.hand(call.passes)
	if r := s.vm.registry; call.delegate != 0 {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.delegates == nil {
			r.delegates = map[int64]*invitation{}
		}
		r.delegates[call.delegate] = call.invited
		r.unusual.Add(1)
	}
}

func (call *GoCall) park() {
	s, me := call.stack, goroutine.ID()
	v, r := s.vm, s.vm.registry
	if v.values.Unsettled() {
		_ = call.Settle() // leave has checked the lists
	}
	r.mu.Lock()
	if call.parked = r.parked[me] == nil; call.parked { // or it is reached from the one that is there
		if r.parked == nil {
			r.parked = map[int64]*stack{}
		}
		r.parked[me] = s
		r.unusual.Add(1)
	}
	r.mu.Unlock()
	s.absence.Park()
	v.attend()
}

// End must come just after the user's function returns. It raises err, unless that
// is nil. The results are pushed after it.
func (call *GoCall) End(err error) {
	if call.away {
		if call.comeBack(); call.stack.stopped != nil {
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

func (call *GoCall) comeBack() {
	r := call.stack.vm.registry
	if invited := call.invited; invited != nil {
		invited.over.Store(true)
		for _, p := range call.passes {
			p.CompareAndSwap(invited, invited.earlier[p])
		}
	}
	if call.parked || call.delegate != 0 {
		r.mu.Lock()
		if call.parked {
			delete(r.parked, goroutine.ID())
			r.unusual.Add(-1)
		}
		if call.delegate != 0 {
			delete(r.delegates, call.delegate)
			r.unusual.Add(-1)
		}
		r.mu.Unlock()
	}
	call.away, call.parked, call.invited, call.delegate, call.flags = false, false, nil, 0, 0
	call.stack.comeBack()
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
	return call.stack.top.errorFrom(&call.Cursor, v)
}
func (call *GoCall) Bound() context.Context { return call.stack.top.stop }
func (call *GoCall) Scope() uint64          { return call.stack.top.scope }
func (call *GoCall) Watcher() uint64        { return call.stack.top.Watcher() }
func (call *GoCall) Flags() convert.Flags   { return call.function.Flags }

func (call *GoCall) Hold(function *engine.Ref) convert.Callee {
	return holdFor(&call.Cursor, function, "callback")
}

func (call *GoCall) Leading(t reflect.Type) reflect.Value {
	if t.Kind() == reflect.Interface {
		return reflect.ValueOf(call.Context())
	}
	return reflect.ValueOf(call.Registry()).Convert(t)
}

func (call *GoCall) Delegate(goroutine int64, flags convert.Flags) {
	call.delegate, call.flags, call.stack.used = goroutine, flags, true
}

func (call *GoCall) Loops() *convert.Loops { return &call.stack.loops }
