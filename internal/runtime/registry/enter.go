package registry

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/luaweave/luaweave/internal/runtime/goroutine"
	"github.com/luaweave/luaweave/internal/runtime/pool"
)

// This file gives a call its deadline and its VM.

// maxStacks bounds calls that nest by way of other goroutines or async exports,
// which no engine counts.
const maxStacks = 200

var (
	errReplaced = errors.New("the VM was closed by a reload")
	errTooDeep  = errors.New("stack overflow: calls between Go and Lua nest too deep")
)

// A request says where a call must run. With no VM, that is where the call around
// it runs, or else any VM of the current version.
type request struct {
	label    Call
	vm       *vm
	instance *instance   // nil for the one that is serving
	version  *version    // for a check: the one whose instance it needs
	invited  *invitation // that the function to call came with
	internal bool        // it is not the program's call, so it is not observed
}

// An entry is how a call came by its deadline and its VM.
type entry struct {
	ctx, stop context.Context
	cancel    context.CancelFunc
	observed  func(error)
	counted   bool

	around *stack      // the goroutine's innermost, if it is inside a call
	host   *invitation // else that of the call which it is part of, if any

	// If it is nested on a stack of the goroutine's, what that had:
	nested  bool
	absence *pool.Absence
	next    *stack
}

// enter takes a VM and returns its next Invocation, with no engine frame yet.
func (r *Registry) enter(ctx context.Context, q request) (*Invocation, error) {
	var e entry
	if err := r.prepare(ctx, &e, &q); err != nil {
		return nil, err
	}
	return r.takeOrFinish(&e, &q)
}

// prepare finds the call that this one is part of, and its bounds.
func (r *Registry) prepare(ctx context.Context, e *entry, q *request) error {
	if r == nil || r.version.Load() == nil {
		return Wrap(q.label, errZeroRegistry)
	}
	e.around, e.host = r.surroundings(ctx, q.invited)
	switch {
	case e.around != nil:
		e.ctx, e.stop = e.around.top.ctx, e.around.top.stop
		e.join(ctx, nil)
	case e.host != nil:
		e.ctx, e.stop = e.host.ctx, e.host.stop
		e.join(ctx, &e.host.over)
	default:
		e.setContext(ctx)
	}
	// A call on this goroutine has the earlier timeout of the one around it.
	if timeout := r.options.Timeout; timeout > 0 && (e.around == nil || e.stop == nil) {
		bounded, cancel := context.WithTimeout(e.context(), timeout)
		e.setContext(bounded)
		e.onFinish(cancel)
	}
	if hold := inspection.hold.Load(); hold != nil && e.stop != nil {
		e.setContext((*hold)(e.ctx))
	}
	if e.counted = !q.internal; e.counted {
		r.public().calls.Add(1)
		if r.options.Observe != nil {
			var observed context.Context
			if observed, e.observed = r.options.Observe(e.context(), q.label); observed != nil {
				e.setContext(observed)
			}
		}
	}
	return nil
}

func (e *entry) context() context.Context {
	if e.ctx == nil {
		return context.Background()
	}
	return e.ctx
}

func (e *entry) setContext(ctx context.Context) {
	if e.ctx, e.stop = ctx, nil; ctx != nil && ctx.Done() != nil {
		e.stop = ctx
	}
}

func (e *entry) onFinish(cancel context.CancelFunc) {
	if earlier := e.cancel; earlier != nil {
		e.cancel = func() { cancel(); earlier() }
	} else {
		e.cancel = cancel
	}
}

// join gives a call its own context, which may be nil, within the bounds of the
// call that it is part of. Those hold until over is set, if there is one: a
// callback that an export started on a goroutine may outlast the export.
func (e *entry) join(own context.Context, over *atomic.Bool) {
	outer := e.stop
	switch {
	case outer == nil && own == nil:
		return
	case outer == nil, own != nil && own.Done() == outer.Done():
		e.setContext(own)
		return
	case own == nil && over == nil:
		return
	case own == nil:
		own = context.WithoutCancel(e.ctx)
	}
	both, cancel := context.WithCancelCause(own)
	stop := func() {
		if over == nil || !over.Load() {
			cancel(interruption(outer))
		}
	}
	if outer.Err() != nil {
		stop()
	}
	unlink := context.AfterFunc(outer, stop)
	e.setContext(both)
	e.onFinish(func() { unlink(); cancel(nil) })
}

// finish ends what prepare began.
func (e *entry) finish(r *Registry, err error) {
	if err != nil && e.counted {
		r.public().failures.Add(1)
	}
	if e.observed != nil {
		e.observed(err)
	}
	if e.cancel != nil {
		e.cancel()
	}
}

// interruption returns the error for a context that is done.
func interruption(ctx context.Context) error {
	err, cause := ctx.Err(), context.Cause(ctx)
	if errors.Is(cause, err) {
		return cause
	}
	return fmt.Errorf("%w: %w", err, cause)
}

// A passKey finds, in a context, the invitation of a Go function of the registry.
type passKey struct{ registry *Registry }

// A pass is the invitation that something holds while a Go function runs.
type pass = atomic.Pointer[invitation]

// A callContext is the context that a Go function gets.
type callContext struct {
	context.Context
	registry *Registry
	pass     pass
}

func (c *callContext) Value(key any) any {
	if key, ok := key.(passKey); ok && key.registry == c.registry {
		if invited := c.pass.Load(); invited != nil {
			return invited
		}
	}
	return c.Context.Value(key)
}

// surroundings returns the goroutine's innermost stack on the registry's VMs, and
// any invitation that the call has.
func (r *Registry) surroundings(ctx context.Context, invited *invitation) (*stack, *invitation) {
	me := goroutine.ID()
	var s *stack
	if current := r.version.Load(); current != closed {
		s = stackOf(me, current.fleet.vms)
	}
	// In this order, since a reload makes strays of the old VMs before it switches.
	if s == nil && r.unusual.Load() != 0 {
		r.mu.Lock()
		if s = stackOf(me, r.strays); s == nil && r.version.Load() != closed {
			s = stackOf(me, r.version.Load().fleet.vms)
		}
		if s == nil {
			s = r.parked[me]
		}
		if invited == nil {
			invited = r.delegates[me]
		}
		r.mu.Unlock()
	}
	for s != nil && s.next != nil {
		s = s.next
	}
	if invited == nil && ctx != nil && s == nil {
		invited, _ = ctx.Value(passKey{r}).(*invitation)
	}
	return s, invited
}

func stackOf(goroutine int64, vms []*vm) *stack {
	for _, v := range vms {
		if s, _ := v.slot.WorkOf(goroutine).(*stack); s != nil && !s.isEmpty() {
			return s
		}
	}
	return nil
}

func (r *Registry) takeOrFinish(e *entry, q *request) (*Invocation, error) {
	call, err := r.take(e, q)
	if err != nil {
		failure := Wrap(q.label, err)
		e.finish(r, failure)
		return nil, failure
	}
	return call, nil
}

// take gives a call its VM.
func (r *Registry) take(e *entry, q *request) (*Invocation, error) {
	on, in := q.vm, q.instance
	switch {
	case e.around != nil && (on == nil || on == e.around.vm && in == nil && q.version == nil):
		on, in = e.around.vm, e.around.top.instance
	case e.host != nil && on == nil:
		on, in = e.host.vm, e.host.instance
	}
	var s *stack
	if on != nil && e.around != nil {
		s = stackOf(goroutine.ID(), []*vm{on})
	}
	var err error
	if e.nested = s != nil; e.nested {
		err = e.nest(s)
	} else {
		s, err = r.takeStack(e, on)
	}
	if errors.Is(err, errReplaced) && q.vm == nil { // a reload came between
		e.around, e.host = nil, nil
		return r.take(e, q)
	}
	if err != nil {
		return nil, err
	}
	if e.around != nil && e.around != s {
		e.around.next = s
	}

	call := s.push()
	call.entry, call.label, call.ctx, call.stop = *e, q.label, e.ctx, e.stop
	switch v := s.vm; {
	case q.version != nil && (v.retired || !q.version.isPending(r.version.Load()) && q.version != r.version.Load()):
		err = errReplaced
	case q.version != nil:
		in = v.instanceOf(q.version)
	case in == nil:
		in = v.serving
	}
	if call.instance = in; err == nil && e.around != nil && call.isOutOfGrace() {
		err = interruption(call.stop)
	}
	if err != nil {
		call.vacate()
		return nil, err
	}
	return call, nil
}

// nest makes ready a stack of the goroutine's for one more call.
func (e *entry) nest(s *stack) error {
	if e.absence = s.absence; e.absence != nil {
		s.comeBack()
	}
	if e.next, s.next = s.next, nil; s.stopped != nil {
		e.unnest(s)
		return s.stopped
	}
	return nil
}

func (e *entry) unnest(s *stack) {
	if s.next, s.absence = e.next, e.absence; e.absence != nil {
		e.absence.Begin()
	}
}

// takeStack waits for a VM, or for any if on is nil, and returns its empty stack.
func (r *Registry) takeStack(e *entry, on *vm) (*stack, error) {
	host, depth := e.host, 0
	if e.around != nil {
		if depth = e.around.depth + 1; host == nil {
			host = e.around.host
		}
	} else if host != nil {
		depth = host.depth + 1
	}
	switch {
	case r.refusal != nil:
		return nil, r.refusal
	case depth == 0 && r.isClosed():
		return nil, ErrClosed
	case depth > maxStacks:
		return nil, errTooDeep
	case e.around == nil && e.stop != nil && e.stop.Err() != nil:
		return nil, busy(e.stop)
	}
	v, err := r.await(e.stop, on, host)
	if err != nil {
		return nil, err
	}
	if err := v.ready(depth == 0); err != nil {
		v.release()
		return nil, err
	}
	if s := v.stack; depth > 0 {
		s.host, s.depth, s.used = host, depth, true
	}
	return v.stack, nil
}

func busy(ctx context.Context) error { return fmt.Errorf("%w: %w", ErrBusy, interruption(ctx)) }

func (r *Registry) await(stop context.Context, on *vm, host *invitation) (*vm, error) {
	claim := pool.Claim{Goroutine: goroutine.ID()}
	if host != nil {
		claim.Host = host.absence
	}
	if on != nil {
		claim.Slot = on.slot
		if _, err := on.fleet.pool.Take(stop, claim); err != nil {
			return nil, busy(stop)
		}
		return on, nil
	}
	for {
		current := r.version.Load()
		if current == closed {
			return nil, ErrClosed
		}
		f := current.fleet
		switch slot, err := f.pool.Take(stop, claim); {
		case errors.Is(err, pool.ErrRetired):
		case err != nil:
			return nil, busy(stop)
		case r.version.Load().fleet == f:
			return f.vms[slot.Index], nil
		default:
			f.vms[slot.Index].release()
		}
	}
}

// ready makes a VM that has just been taken ready for a call. For one that is part
// of another, nothing may change meanwhile.
func (v *vm) ready(independent bool) error {
	r := v.registry
	if v.lua == nil && !v.fleet.isRetired(r.version.Load()) {
		if err := v.start(); err != nil {
			return err
		}
	}
	if independent || v.serving == nil {
		v.catchUp()
	}
	if v.retired {
		v.rejoin()
	}
	switch {
	case r.isClosed() && (independent || v.lua == nil):
		return ErrClosed
	case v.lua == nil, v.retired && v.serving == nil:
		return errReplaced
	}
	return nil
}

// vacate gives up the call's VM, and returns its entry.
func (call *Invocation) vacate() entry {
	s, e := call.stack, call.entry
	call.entry = entry{}
	call.pop()
	if e.around != nil {
		e.around.next = nil
	}
	if e.nested {
		e.unnest(s)
	} else {
		s.vm.finishCall()
	}
	return e
}

func (v *vm) finishCall() {
	if v.compiled {
		v.forgetDropped()
	}
	v.release()
}

// leave undoes enter.
func (call *Invocation) leave(err error) {
	r := call.stack.vm.registry
	e := call.vacate()
	e.finish(r, err)
}
