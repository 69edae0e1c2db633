package registry

import (
	"slices"
	"sync/atomic"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/goroutine"
	"github.com/luaweave/luaweave/internal/runtime/pool"
	"github.com/luaweave/luaweave/internal/runtime/weakmap"
)

// A vm is one Lua state, which is made when it is first needed. Unless a field
// says otherwise, only the goroutine that holds its slot may touch it.
type vm struct {
	registry *Registry
	fleet    *fleet
	slot     *pool.Slot
	due      atomic.Bool               // attend has something to do
	gauge    atomic.Pointer[engine.VM] // lua, for Stats
	dozing   atomic.Bool               // the profiler has lost sight of it
	stray    bool                      // guarded by registry.mu

	lua       *engine.VM
	values    *convert.State
	instances []*instance // of the versions that are current or pending, oldest first
	serving   *instance   // of the last version that was current
	stack     *stack      // the one that is not set aside
	spare     *stack
	stacks    uint64 // counts those made
	aside     int    // counts those set aside
	runs      uint64 // counts them, to tell their worlds apart

	pins     int  // reasons why Go may call it after its fleet is retired
	stateful bool // a script has called keep or on_unload
	retired  bool
	orphaned bool    // it is retired, and left to the garbage collector
	reports  []error // for OnError, once the slot is free

	compiled  bool   // an instance has a Script
	dropsSeen uint64 // see Registry.dropped

	inspector       Inspector
	namespaces      namespaces
	implementations weakmap.Map[implementationKey, Implementation]
	handles         weakmap.Map[uintptr, handle]
}

func newVM(r *Registry, f *fleet, slot *pool.Slot) *vm {
	v := &vm{registry: r, fleet: f, slot: slot}
	v.use(v.newStack())
	return v
}

func (v *vm) memory() int64 {
	if lua := v.gauge.Load(); lua != nil {
		return lua.Memory()
	}
	return 0
}

// start makes the Lua state.
func (v *vm) start() error {
	r := v.registry
	config := r.options.config(r.stdout)
	config.Serve, config.Inspect = v.serve, v.inspect
	lua, err := engine.New(config)
	if err != nil {
		return err
	}
	types := &scriptTypes
	if r.patch != nil {
		types = r.patch.Types
	}
	v.lua, v.values = lua, convert.NewState(lua, types)
	if err := v.boot(); err != nil {
		v.close()
		return err
	}
	v.gauge.Store(lua)
	v.enlist()
	return nil
}

func (v *vm) close() {
	v.gauge.Store(nil)
	v.lua.Close()
	v.lua, v.values, v.instances, v.serving, v.spare = nil, nil, nil, nil, nil
	v.stack.base.inner, v.stack.served.inner = nil, nil // their cursors point to the state
}

// release lets go of the VM, and does what was waiting for that.
func (v *vm) release() {
	v.slot.Release()
	if v.due.Load() {
		v.attend()
	}
}

// demandAttention has attend run now, or as soon as the VM is free.
func (v *vm) demandAttention() {
	v.due.Store(true)
	v.attend()
}

// attend brings a free VM up to date with its registry. If the VM is busy, whoever
// has it does so later.
func (v *vm) attend() {
	for v.due.Load() && v.slot.TryTake(goroutine.ID()) {
		for _, err := range v.attendHeld() {
			v.registry.Report(err)
		}
	}
}

func (v *vm) attendHeld() (reports []error) {
	defer v.slot.Release()
	v.due.Store(false)
	if v.catchUp(); v.retired {
		v.windDown()
	}
	reports, v.reports = v.reports, nil
	return reports
}

// catchUp unloads the versions that are over, and lets the current one serve.
func (v *vm) catchUp() {
	current := v.registry.version.Load()
	if v.serving != nil && v.serving.version == current && len(v.instances) == 1 {
		return
	}
	v.retired = v.fleet.isRetired(current)
	for _, in := range slices.Clone(v.instances) {
		if in.version != current && !in.version.isPending(current) {
			v.instances = slices.DeleteFunc(v.instances, func(other *instance) bool { return other == in })
			in.unload()
		}
	}
	if v.lua != nil && current.fleet == v.fleet && (v.serving == nil || v.serving.version != current) {
		v.serving = v.instanceOf(current)
		v.serving.goLive()
	}
}

// windDown closes a retired VM that no call needs. If Go holds functions of it,
// that is left to the garbage collector.
func (v *vm) windDown() {
	r := v.registry
	unwanted := v.pins == 0 || r.isClosed() || v.fleet.first.rejected.Load()
	if v.lua != nil && v.aside == 0 && unwanted {
		v.close()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.dropStrays(v); v.lua != nil && !v.orphaned {
		r.serial++
		r.retired.Put(r.serial, v)
		v.orphaned = true
	}
}

// rejoin must follow each taking of a retired VM, so that the calls nested in this
// one find it, and it is wound down again.
func (v *vm) rejoin() {
	v.due.Store(true)
	v.registry.mu.Lock()
	defer v.registry.mu.Unlock()
	v.registry.addStrays(v)
}
