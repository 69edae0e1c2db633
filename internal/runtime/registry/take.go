package registry

import (
	"context"
	"errors"
	"fmt"

	"github.com/luaweave/luaweave/internal/runtime/goroutine"
	"github.com/luaweave/luaweave/internal/runtime/pool"
)

// This file gives a call its VM.

// maxStacks bounds calls that nest by way of other goroutines or async exports,
// which no engine counts.
const maxStacks = 200

var (
	errReplaced = errors.New("the VM was closed by a reload")
	errTooDeep  = errors.New("stack overflow: calls between Go and Lua nest too deep")
)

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
	case in == nil && v.serving == nil: // an argument is a Value of a version that is being checked
		in = v.instanceOf(v.fleet.first)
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
