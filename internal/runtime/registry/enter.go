package registry

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/luaweave/luaweave/internal/runtime/pool"
)

// This file begins and ends a call, and gives it its context.

// A request says where a call must run. With no VM, that is where the call around
// it runs, or else any VM of the current version.
type request struct {
	label    Call
	vm       *vm
	instance *instance   // nil for the one that is serving
	version  *version    // for a check: the one whose instance it needs
	invited  *invitation // that the function to call came with
	shared   bool        // other calls may have that function too
	internal bool        // it is not the program's call, so it is not observed
}

// An entry is how a call came by its deadline and its VM.
type entry struct {
	ctx, stop context.Context
	cancel    context.CancelFunc
	observed  func(error)
	counted   bool
	script    *Script // that the call was given, if any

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
	e.around, e.host = r.surroundings(ctx, q)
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
				e.join(observed, nil)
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
