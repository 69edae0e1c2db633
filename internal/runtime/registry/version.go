package registry

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/luaweave/luaweave/internal/runtime/pool"
	"github.com/luaweave/luaweave/internal/runtime/scripts"
)

// A version is one reading of a registry's scripts. A later one has a higher number.
type version struct {
	number   uint64
	library  *scripts.Library
	fleet    *fleet
	quick    *vm // the only VM, if a call needs nothing but to take it
	rejected atomic.Bool

	// The bindings that have resolved, which the next version must resolve too:
	mu    sync.Mutex
	bound map[binding]bool
	runs  scripts.Cache[binding, struct{}]
}

// newVersion returns a version that runs on a fleet, or with nil on a new one.
func (r *Registry) newVersion(number uint64, library *scripts.Library, f *fleet) *version {
	v := &version{number: number, library: library, fleet: f}
	v.runs.Limit = scripts.MaxCached
	if f == nil {
		v.fleet = r.newFleet(v)
	}
	if o := &r.options; o.VMs <= 1 && o.Timeout == 0 && o.Observe == nil {
		v.quick = v.fleet.vms[0]
	} else if o.VMs > 1 {
		r.root.spread.Store(true)
	}
	return v
}

// isPending reports whether a reload is still checking the version.
func (v *version) isPending(current *version) bool {
	return v.number > current.number && !v.rejected.Load()
}

// note records that a binding has resolved. A weight says that it may be forgotten.
func (v *version) note(b binding, weight int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch {
	case weight > 0:
		v.runs.Put(b, struct{}{}, weight)
	case v.bound == nil:
		v.bound = map[binding]bool{b: true}
	default:
		v.bound[b] = true
	}
}

// inUse returns the bindings that have resolved.
func (v *version) inUse() []binding {
	v.mu.Lock()
	defer v.mu.Unlock()
	list := slices.Collect(maps.Keys(v.bound))
	for b := range v.runs.All() {
		list = append(list, b)
	}
	slices.SortFunc(list, compareBindings)
	return list
}

// A fleet is a registry's VMs. A reload makes a new fleet, so that it waits for no
// call, unless the scripts keep tables, which cannot leave their VM.
type fleet struct {
	pool  *pool.Pool
	vms   []*vm
	first *version
	fate  atomic.Int32
}

const (
	undecided = iota
	keeping   // a script has called luaweave.keep
	replaced  // by another fleet
)

func (r *Registry) newFleet(first *version) *fleet {
	size := max(r.options.VMs, 1)
	f := &fleet{pool: pool.New(size), vms: make([]*vm, size), first: first}
	for i := range f.vms {
		f.vms[i] = newVM(r, f, f.pool.Slot(i))
	}
	return f
}

// decide settles the fleet's fate, unless it is settled otherwise.
func (f *fleet) decide(fate int32) bool {
	return f.fate.CompareAndSwap(undecided, fate) || f.fate.Load() == fate
}

func (f *fleet) isRetired(current *version) bool {
	return current.fleet != f && !f.first.isPending(current)
}

// retire follows the end of the fleet's service. Calls in flight finish, and those
// that wait for any VM look for the fleet that replaced it.
func (f *fleet) retire() {
	f.pool.Retire()
	f.attend()
}

// attend has each VM catch up with the registry, now or when its call is over.
func (f *fleet) attend() {
	for _, v := range f.vms {
		v.demandAttention()
	}
}
