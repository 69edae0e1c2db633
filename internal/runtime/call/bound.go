package call

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// This file gives a call its context, which Go functions get, and its bound, which stops its Lua.

// within returns the innermost of the goroutine's calls, from this one outwards, that a call on a
// VM takes its context from. A patch stands for a Go function, so it neither takes the context of
// the calls around it, nor hides that from those inside it. Either of call and on may be nil.
func (call *Invocation) within(on *VM) *Invocation {
	var patch *Patch
	if on != nil {
		patch = on.group.patch
	}
	for call != nil && call.stack.vm.group.patch != patch {
		call = call.around
	}
	return call
}

// bind follows surround. The context may be nil.
func (e *entry) bind(ctx context.Context, q *request) {
	r, from := q.runner, e.around.within(q.vm)
	var outer context.Context // the bound of the call that it is part of, on the same runner
	var until *parent         // whose end lifts that
	switch p := e.host; {
	case from != nil:
		if ctx == nil {
			ctx, e.base = from.context(), from.values()
		}
		if from.stack.vm.runner == r {
			outer = from.bound()
		}
	case p == nil:
	case p == q.giver && q.method: // it may be a stranger that has the same table
		if deadline, ok := p.Deadline(); ok {
			ctx, e.cancel = context.WithDeadline(context.Background(), deadline)
			ctx = e.link(context.Background(), ctx, p)
		}
	default:
		if p.stop != nil && p.stack.vm.runner == r && (ctx != nil || p.stop.Done() != p.Done()) {
			outer = p.stop
		}
		if until = p; ctx == nil && p.Done() == nil {
			ctx, e.base = p.Context, p.values
		} else if ctx == nil {
			ctx, e.base = e.link(context.WithoutCancel(p.values), p.Context, p), p.values
		}
	}
	if e.counted = q.version == nil; e.counted {
		if r.calls.Add(1); r.config.Observe != nil {
			var observed context.Context
			if observed, e.observed = r.config.Observe(OrBackground(ctx), q.label); observed != nil {
				ctx, e.base = e.link(observed, ctx, nil), nil
			}
		}
	}
	e.setContext(ctx)
	hold := inspection.hold.Load()
	// The outer call's timeout is the earlier one.
	if r.config.Timeout > 0 && (outer == nil || e.stop == nil || e.stop.Done() != outer.Done()) {
		if e.due = now() + r.config.Timeout; outer != nil || hold != nil {
			e.makeTimeout()
		}
	}
	if hold != nil && e.stop != nil {
		e.setContext((*hold)(e.ctx))
	}
	if outer != nil {
		e.stop = e.link(OrBackground(e.ctx), outer, until)
	}
}

// OrBackground returns ctx, or context.Background if that is nil.
func OrBackground(ctx context.Context) context.Context {
	if ctx == nil {
		return context.Background()
	}
	return ctx
}

func (e *entry) setContext(ctx context.Context) {
	if e.ctx, e.stop = ctx, nil; ctx != nil && ctx.Done() != nil {
		e.stop = ctx
	}
}

// makeTimeout makes the context for Options.Timeout, if that is still to do.
func (e *entry) makeTimeout() {
	if e.due != 0 {
		ctx, cancel := context.WithTimeout(OrBackground(e.ctx), e.due-now())
		e.ctx, e.stop, e.due = ctx, ctx, 0
		e.onFinish(cancel)
	}
}

func (e *entry) onFinish(cancel context.CancelFunc) {
	if earlier := e.cancel; earlier != nil {
		e.cancel = func() { cancel(); earlier() }
	} else {
		e.cancel = cancel
	}
}

// link returns a context with the values of own, that is also done when outer is. That ends
// with until, if there is one: a callback may outlast the export that started it.
func (e *entry) link(own, outer context.Context, until *parent) context.Context {
	if outer == nil || outer.Done() == nil || outer.Done() == own.Done() {
		return own
	}
	both, cancel := context.WithCancelCause(own)
	signal, release := context.WithCancel(both)
	l := &linked{Context: both, signal: signal}
	l.deadline, _ = outer.Deadline()
	if until == nil {
		until = forever
	}
	l.until.Store(until)
	stop := func() {
		if l.until.Load().isRunning() {
			cancel(interruption(outer))
		}
	}
	if outer.Err() != nil {
		stop()
	}
	unlink := context.AfterFunc(outer, stop)
	e.onFinish(func() { unlink(); cancel(nil); release(); l.until.Store(nil) })
	return l
}

var forever = new(parent)

type linked struct {
	context.Context
	// signal is done with it. Having another's channel, it is asked for its Err by the
	// contexts that are derived from it.
	signal   context.Context
	deadline time.Time
	until    atomic.Pointer[parent]
}

func (l *linked) Done() <-chan struct{}          { return l.signal.Done() }
func (l *linked) AfterFunc(f func()) func() bool { return context.AfterFunc(l.signal, f) }

func (l *linked) Deadline() (time.Time, bool) {
	own, ok := l.Context.Deadline()
	if !l.deadline.IsZero() && l.until.Load().isRunning() && (!ok || l.deadline.Before(own)) {
		return l.deadline, true
	}
	return own, ok
}

func (l *linked) Err() error {
	err := l.signal.Err()
	if err != nil && errors.Is(context.Cause(l.Context), context.DeadlineExceeded) {
		return context.DeadlineExceeded
	}
	return err
}

// interruption returns the error for a context that is done.
func interruption(ctx context.Context) error {
	err, cause := ctx.Err(), context.Cause(ctx)
	if errors.Is(cause, err) {
		return cause
	}
	return fmt.Errorf("%w: %w", err, cause)
}

var programStart = time.Now()

// now costs half of what time.Now does.
func now() time.Duration { return time.Since(programStart) }

// A timeout stands for the context of Options.Timeout until something asks for more than its
// Err, since making one costs many small calls. It is for the call's own goroutine, and is used
// again: what is to outlast a method call takes Lasting.
type timeout struct {
	outer context.Context // may be nil
	due   time.Duration   // as now gives it; 0 if the call has no timeout
	polls int

	made   context.Context
	cancel context.CancelFunc
}

// maxPolls readings of the clock cost about as much as the context.
const maxPolls = 32

func (call *Invocation) setTimeout(due time.Duration) {
	call.timeout.outer, call.timeout.due, call.stop = call.ctx, due, &call.timeout
}

// Lasting returns the real context.
func (t *timeout) Lasting() context.Context {
	if t.made == nil {
		t.made, t.cancel = context.WithTimeout(OrBackground(t.outer), t.due-now())
	}
	return t.made
}

func (t *timeout) Deadline() (time.Time, bool) { return t.Lasting().Deadline() }
func (t *timeout) Done() <-chan struct{}       { return t.Lasting().Done() }
func (t *timeout) Value(key any) any           { return t.Lasting().Value(key) }

func (t *timeout) Err() error {
	if t.polls++; t.made == nil && t.polls < maxPolls && !t.isDone() {
		return nil
	}
	return t.Lasting().Err()
}

func (t *timeout) isDone() bool { return t.due-now() <= 0 || t.outer != nil && t.outer.Err() != nil }

func (t *timeout) end() {
	if t.cancel != nil {
		t.cancel()
	}
	*t = timeout{}
}

// context returns the call's own, or nil.
func (call *Invocation) context() context.Context {
	if call.timeout.due != 0 {
		return call.timeout.Lasting()
	}
	return call.ctx
}

// values returns a context with the same values as the call's, but with none of the calls between.
func (call *Invocation) values() context.Context {
	if call.base != nil {
		return call.base
	}
	return OrBackground(call.ctx)
}

// bound returns stop in a form that may be kept.
func (call *Invocation) bound() context.Context {
	if call.stop == &call.timeout {
		return call.timeout.Lasting()
	}
	return call.stop
}

func (call *Invocation) isDone() bool {
	return call != nil && call.stop != nil && call.stop.Err() != nil
}

// isOutOfGrace reports whether a call whose context is done has spent its grace on Go
// functions, not counting its waits for the VM. The engine counts only Lua's share.
func (call *Invocation) isOutOfGrace() bool {
	if !call.isDone() {
		return false
	}
	for !call.handling && call.around.isDone() {
		call = call.around
	}
	if call.overdue == 0 {
		call.overdue, call.excused = now(), 0
	}
	return now()-call.overdue-call.excused > contract.GraceTime
}
