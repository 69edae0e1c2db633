package lua51

import (
	"slices"
	"time"
	"weak"

	"github.com/luaweave/luaweave/internal/lua51/value"
)

// A Ref is a Lua value that Go holds, and the world that it belongs to.
type Ref struct {
	Value Value
	World *Table
}

// refs lets a census find the Refs that Go still has. A weak pointer is dear, so a
// Ref that is released before the VM is next idle never gets one.
type refs struct {
	young     []*Ref
	old       []weak.Pointer[Ref]
	added     bool      // whether there are any that are newer than collected
	collected time.Time // when Go's collector was last run for their sake
}

// Hold returns a Ref in the current world. Its value is alive until Go drops the
// Ref, or sets it to the zero Ref.
func (vm *VM) Hold(v Value) *Ref {
	const maxYoung = 256
	if len(vm.refs.young) == maxYoung {
		vm.refs.weaken()
	}
	ref := &Ref{v, vm.world}
	vm.refs.young = append(vm.refs.young, ref)
	return ref
}

func (r *refs) weaken() {
	for i, ref := range r.young {
		if r.young[i] = nil; ref.World == nil {
			continue
		}
		if len(r.old) == cap(r.old) {
			r.prune()
			r.old = slices.Grow(r.old, len(r.old))
		}
		r.old, r.added = append(r.old, weak.Make(ref)), true
	}
	r.young = r.young[:0]
}

func (r *refs) prune() {
	r.old = slices.DeleteFunc(r.old, func(p weak.Pointer[Ref]) bool {
		ref := p.Value()
		return ref == nil || ref.World == nil
	})
	if len(r.old) < cap(r.old)/8 {
		r.old = slices.Clone(r.old)
	}
}

func (r *refs) addTo(c *value.Census) {
	r.weaken()
	r.prune()
	for _, p := range r.old {
		if ref := p.Value(); ref != nil {
			c.Add(ref.Value)
			c.Add(ref.World.OrNil())
		}
	}
}

// mayBeStale reports whether it is worth running Go's collector again. A script
// that keeps running out of memory must not keep it running.
func (r *refs) mayBeStale() bool { return r.added || time.Since(r.collected) > time.Second }
