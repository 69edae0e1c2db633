package core

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/luaweave/luaweave/internal/core/library"
	"github.com/petermattis/goid"
)

// A pool is the VMs that run one version of the scripts.
type pool struct {
	registry *Registry
	scripts  *library.Library
	vms      []*vm
	only     *vm  // of a pool of one
	patching bool // it runs a patch

	// attention is non-zero while a VM cannot simply be let go: someone is
	// waiting, or the pool is retired.
	attention atomic.Int32
	retired   atomic.Bool
	queue     []*waiter // guarded by waits
}

var errRetired = errors.New("the VM was closed by a reload")

func (r *Registry) newPool(scripts *library.Library, size int) *pool {
	p := &pool{registry: r, scripts: scripts}
	for range size {
		p.vms = append(p.vms, &vm{pool: p})
	}
	if size == 1 {
		p.only = p.vms[0]
	}
	return p
}

// A turn is a goroutine's use of a VM for one call.
type turn struct {
	vm     *vm
	again  bool    // the goroutine held it already
	lender *waiter // the goroutine that it is borrowed from
	patch  *patch  // that gave it
	from   *Call   // the call on another VM that it is nested in
}

// take gives a goroutine the VM that it wants, or any if want is nil. In the
// latter case it gives none if the pool is retired first.
func (p *pool) take(ctx context.Context, me int64, want *vm) (turn, error) {
	if v := p.tryTake(me, want); v != nil {
		return turn{vm: v}, nil
	}
	return p.wait(ctx, me, want)
}

func (p *pool) tryTake(me int64, want *vm) *vm {
	for _, v := range p.vms {
		if (want == nil || want == v) && v.owner.CompareAndSwap(nobody, me) {
			return v
		}
	}
	return nil
}

// take gives the goroutine this very VM, which may be of an earlier version.
func (v *vm) take(ctx context.Context) (turn, error) {
	me, r := goid.Get(), v.pool.registry
	t, err := v.takeFor(ctx, me)
	if err != nil || v.pool.patching {
		return t, err
	}
	if outer := r.heldBy(me, r.pool.Load(), v); outer != nil {
		t.from = outer.top
		t.from.away = true
	}
	return t, nil
}

func (v *vm) takeFor(ctx context.Context, me int64) (turn, error) {
	if v.owner.Load() == me {
		return turn{vm: v, again: true}, nil
	}
	t, err := v.pool.take(ctx, me, v)
	if err != nil || t.lender != nil || !v.pool.retired.Load() {
		return t, err
	}
	switch r := v.pool.registry; {
	case r.closed.Load():
		err = ErrClosed
	case v.lua == nil:
		err = errRetired
	default:
		if !v.pool.patching {
			r.addStrays(v)
		}
		return t, nil
	}
	t.end()
	return turn{}, err
}

func (t turn) end() {
	if t.from != nil {
		t.from.away = false
	}
	switch {
	case t.again:
	case t.lender != nil:
		t.lender.repay(t.vm)
	default:
		t.vm.release()
	}
	if t.patch != nil {
		t.patch.done(t)
	}
}

// release lets go of a VM that was taken from its pool.
func (v *vm) release() {
	v.owner.Store(nobody)
	if v.pool.attention.Load() != 0 {
		v.attend()
	}
}

// attend offers a VM that has been let go to the next waiter, or, if its pool
// is retired, closes it. One that Go holds functions of is left to the garbage
// collector instead.
func (v *vm) attend() {
	p := v.pool
	if v.offered.Load() && !p.retired.Load() {
		return
	}
	waits.Lock()
	if p.offer(v) || !p.retired.Load() || !v.owner.CompareAndSwap(nobody, housekeeping) {
		waits.Unlock()
		return
	}
	p.registry.dropStrays(v)
	lua := v.lua
	if v.pins == 0 || p.registry.closed.Load() {
		v.state = state{}
	} else {
		lua = nil
	}
	v.owner.Store(nobody)
	waits.Unlock()
	if lua != nil {
		lua.Close()
	}
}

// retire ends the pool's service. Calls in flight finish, and those waiting for
// any VM look for the pool that replaced it.
func (p *pool) retire() {
	waits.Lock()
	p.retired.Store(true)
	p.attention.Add(1)
	p.dismiss()
	waits.Unlock()
	for _, v := range p.vms {
		v.attend()
	}
}

// addStrays puts VMs among those that heldBy looks at.
func (r *Registry) addStrays(vms ...*vm) { r.editStrays(vms, vms) }

func (r *Registry) dropStrays(vms ...*vm) { r.editStrays(nil, vms) }

func (r *Registry) editStrays(add, drop []*vm) {
	for {
		old, next := r.strays.Load(), slices.Clone(add)
		if old != nil {
			for _, v := range *old {
				if !slices.Contains(drop, v) {
					next = append(next, v)
				}
			}
		}
		replacement := &next
		if len(next) == 0 {
			replacement = nil
		}
		if r.strays.CompareAndSwap(old, replacement) {
			return
		}
	}
}
