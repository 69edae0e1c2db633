package core

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/petermattis/goid"
)

// A Hotfix is the static state of a function that a patch can replace.
type Hotfix struct {
	Package *Package
	Name    string // such as "shop.Cart.Total"

	holders  atomic.Int32          // registries in which a patch has it
	last     atomic.Pointer[patch] // the latest of those patches
	orig     *Function             // nil if the body has no prologue
	bypasses sync.Map              // the set of goroutines that are about to call it as orig
}

// Woven says that the function has its prologue, and that orig calls it.
func (h *Hotfix) Woven(orig *Function) *Hotfix {
	h.orig = orig
	return h
}

// Patched reports whether this call should go to a patch. It is inlined into the
// prologue, where it is one load and a branch while there is none.
func (h *Hotfix) Patched() bool { return h.holders.Load() != 0 && h.diverts() }

func (h *Hotfix) diverts() bool {
	me := goid.Get()
	_, bypassed := h.bypasses.LoadAndDelete(me)
	_, loading := patchLoaders.Load(me)
	return !bypassed && !loading && h.current() != nil
}

// patchLoaders is the set of goroutines that are running a patch's top level.
// They get the Go bodies, so that it does the same on each VM: the first runs it
// before the patch is in force, and the others after.
var patchLoaders sync.Map

// askLoading is like ask, for a function that may load a patch.
func (c *Call) askLoading(callee *engine.Ref, stub *Stub, push, read func(*Call)) error {
	me := goid.Get()
	if _, nested := patchLoaders.LoadOrStore(me, struct{}{}); !nested {
		defer patchLoaders.Delete(me)
	}
	return c.ask(callee, stub, push, read)
}

// Bypass makes this goroutine's next call run the Go body. The function that it
// returns withdraws that, in case the patch was lifted before the call.
func (h *Hotfix) Bypass() (undo func()) {
	me := goid.Get()
	h.bypasses.Store(me, struct{}{})
	return func() { h.bypasses.Delete(me) }
}

func (h *Hotfix) current() *patch {
	if r := h.Package.registry(); r != nil {
		if set := r.patches.Load(); set != nil {
			return set.byTarget[h]
		}
	}
	return nil
}

func (h *Hotfix) enter(ctx context.Context) (_ *Call, ref *engine.Ref, err error) {
	p := h.current()
	if p == nil {
		p = h.last.Load() // it was lifted after the prologue looked
	}
	c, err := p.registry.enter(ctx, p, label{p.module, h.Name})
	if err != nil {
		return nil, nil, err
	}
	if ref = c.vm.patched[h]; ref != nil {
		return c, ref, nil
	}
	defer func() {
		if ref == nil {
			c.leave()
		}
	}()
	err = c.askLoading(c.vm.prelude.bind, &shallow, func(c *Call) {
		c.Push(c.String(p.module))
		c.Push(c.String(h.Name))
		c.Push(c.Function(h.orig))
	}, func(c *Call) {
		ref = c.lua.Hold(c.Result(0))
		c.vm.patched[h] = ref
	})
	return c, ref, err
}
