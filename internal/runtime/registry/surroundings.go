package registry

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/luaweave/luaweave/internal/runtime/goroutine"
	"github.com/luaweave/luaweave/internal/runtime/pool"
)

// This file finds the call that a new one is part of.

// An invitation lets other goroutines take part in a call while a Go function runs.
type invitation struct {
	absence  *pool.Absence
	vm       *vm
	instance *instance
	ctx      context.Context // nil if the call has none
	stop     context.Context
	callID   uint64
	depth    int
	parked   bool        // the VM is free meanwhile
	host     *invitation // that its own call runs under, if any
	over     atomic.Bool // the Go function has returned

	earlier map[*pass]*invitation // what its passes go back to, when it is over
}

// hand gives the invitation to passes. A Value or a table has one pass, however
// many Go functions have been given it.
func (i *invitation) hand(passes []*pass) {
	for _, p := range passes {
		earlier := p.invitation()
		for earlier != nil && earlier.parked { // any number of those may overlap
			earlier = earlier.earlier[p]
		}
		if earlier != nil {
			if i.earlier == nil {
				i.earlier = map[*pass]*invitation{}
			}
			i.earlier[p] = earlier
		}
	}
	for _, p := range passes {
		p.Store(i)
	}
}

// A passKey finds, in a context, the invitation of a Go function of the registry.
type passKey struct{ registry *Registry }

// A pass is the invitation that something holds while a Go function runs.
type pass struct{ atomic.Pointer[invitation] }

// invitation returns that of the latest Go function that is still running, or nil.
func (p *pass) invitation() *invitation {
	i := p.Load()
	for i != nil && i.over.Load() {
		i = i.earlier[p]
	}
	return i
}

// A callContext is the context that a Go function gets.
type callContext struct {
	context.Context
	registry *Registry
	pass     pass
}

func (c *callContext) Value(key any) any {
	if key, ok := key.(passKey); ok && key.registry == c.registry {
		if invited := c.pass.invitation(); invited != nil {
			return invited
		}
	}
	return c.Context.Value(key)
}

// surroundings returns the goroutine's innermost stack on the registry's VMs, and
// any invitation that the call has.
func (r *Registry) surroundings(ctx context.Context, q *request) (*stack, *invitation) {
	me, invited := goroutine.ID(), q.invited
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
	switch {
	case ctx == nil || s != nil:
	case invited == nil:
		invited, _ = ctx.Value(passKey{r}).(*invitation)
	case invited.parked && q.shared: // other calls have the value too, so the context says whose this is
		own, _ := ctx.Value(passKey{r}).(*invitation)
		invited = cmp.Or(own, invited.host)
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
