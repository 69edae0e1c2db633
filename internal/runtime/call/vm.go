package call

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/pool"
	"github.com/luaweave/luaweave/internal/runtime/program"
	"github.com/luaweave/luaweave/internal/runtime/weakmap"
)

// A VM is one Lua state, which is made when it is first needed. Whoever holds its lock has
// it, unless that one has opened a door: then the holder of the door has it, and so on.
type VM struct {
	lock   pool.Lock
	due    atomic.Bool // a version has begun or ended, or a failure is to be reported
	runner *Runner
	tally  *tally
	group  *group
	index  int                       // in the group
	life   pool.Lock                 // held until its Lua state is closed, and its failures are reported
	open   atomic.Pointer[parent]    // whose door was opened last
	epoch  atomic.Uint64             // counts the times that cached functions have gone out of date
	gauge  atomic.Pointer[engine.VM] // lua, for Stats
	dozing atomic.Bool               // the profiler has lost sight of it
	number uint64                    // is higher in one that was made later

	// The rest is for whoever has the VM.
	lua       *engine.VM
	values    *convert.State
	instances []*instance // of the versions that are not over, oldest first
	serving   *instance   // of the group's version
	stack     *stack      // the one whose frames the engine has
	spare     *stack
	stacks    uint64 // counts those made
	aside     int    // counts those whose frames are suspended
	runs      uint64 // counts them, to tell their worlds apart

	kept     map[string]*kept
	handlers []handler // to run before the next call
	reports  []error   // for OnError, once the VM is free
	ending   bool      // no version is to come, so it is closed once nothing needs it
	pins     int       // reasons why Go may call it even so

	compiled  bool   // an instance has a Script
	dropsSeen uint64 // see family.dropped

	inspector       Inspector
	exports         *program.Exports
	implementations weakmap.Map[implementationKey, Implementation]
	handles         weakmap.Map[uintptr, handle]
}

var vmNumbers atomic.Uint64

func newVM(r *Runner, g *group) *VM {
	v := &VM{runner: r, group: g, index: len(g.vms), tally: &r.tallies[len(g.vms)], number: vmNumbers.Add(1)}
	v.stack, v.lock.Watcher = v.newStack(), (*watcher)(v)
	v.epoch.Store(1)
	return v
}

// Busy reports whether a call has the VM.
func (v *VM) Busy() bool { return v.lock.Holder() != 0 }

// start makes the Lua state.
func (v *VM) start() error {
	r, types := v.runner, &program.Types
	config := r.config.engine(r.stdout)
	config.Serve, config.Inspect = v.serve, v.inspect
	lua, err := engine.New(config)
	if err != nil {
		return err
	}
	if v.group.patch != nil {
		types = v.group.patch.Types
	}
	v.lua, v.values = lua, convert.NewState(lua, types)
	if err := v.boot(); err != nil {
		v.close()
		return err
	}
	v.life.TryTake(v.lifeID())
	v.gauge.Store(lua)
	v.enlist()
	r.mu.Lock()
	r.vms.Put(v.number, v)
	r.mu.Unlock()
	v.advance()
	return nil
}

func (v *VM) close() {
	v.gauge.Store(nil)
	v.lua.Close()
	v.lua, v.values, v.instances, v.serving, v.spare, v.kept = nil, nil, nil, nil, nil, nil
	v.stack.base.inner, v.stack.served.inner = nil, nil // their cursors point to the state
}

// lifeID holds the VM's life. It stands for all of its calls, and is like the ID of none.
func (v *VM) lifeID() pool.ID { return pool.ID((v.number+1)<<depthBits - 1) }

// Await waits until a VM of a closed runner has run its last call and its last handler.
func (v *VM) Await(ctx context.Context) error {
	var e entry
	e.elsewhere(ctx, v.runner)
	defer e.finish(nil, nil)
	_, err := pool.Take(ctx, pool.Claim{ID: e.id, Locks: []*pool.Lock{&v.life}, PartOf: e.line.calls, Standing: pool.Onlooker})
	if err == nil {
		v.life.Release()
	}
	return err
}

// finish lets go of the VM's lock at the end of a call.
func (v *VM) finish() {
	if !v.compiled && !v.ending && !v.due.Load() {
		if v.lock.Release(); !v.due.Load() || !v.lock.TryTake(pool.Anonymous) {
			return
		}
	}
	if v.compiled {
		v.forgetDropped()
	}
	if v.ending {
		v.due.Store(true)
	}
	v.release()
}

// release lets go of the VM's lock, or hands it to the handlers that are due.
func (v *VM) release() {
	for !v.due.Load() || !v.handOver() {
		if v.lock.Release(); !v.due.Load() || !v.lock.TryTake(pool.Anonymous) {
			return
		}
	}
}

// A watcher is a VM that calls are waiting for.
type watcher VM

// patience is how long after its context is done a call that is in Go code still keeps
// others out. A Go function that heeds its context is back well within that.
const patience = 100 * time.Millisecond

// Watch takes the VM from a call that is past its patience.
func (v *watcher) Watch() {
	switch p := v.open.Load(); {
	case p == nil || !p.door.TryTake(pool.Anonymous):
	case p.stack.isOverdue():
		p.door.Pass(pool.Shut)
		p.stack.letGo()
	default:
		p.door.Release()
	}
}

// Stalled names the Go function that keeps the calls waiting, if one does.
func (v *watcher) Stalled() bool {
	f := v.serves()
	if f != nil {
		go v.runner.Report(fmt.Errorf("a call has waited %v for its VM, whose script is calling %s; "+
			"if that function is waiting for the call, give it a context.Context parameter and pass that on, "+
			"or else mark it -async", pool.StallTime, f.Name()))
	}
	return f != nil
}

// serves may be a moment out of date, which is as good after so long a wait.
//
//go:norace
func (v *watcher) serves() *convert.Function { return v.stack.serving.function }
