package call

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"github.com/luaweave/luaweave/internal/runtime/scripts"
	"github.com/luaweave/luaweave/internal/runtime/weakmap"
)

// This file lets package inspect see into every VM of the process.

// An Inspector is told the events of one VM.
type Inspector interface{ Inspect(*contract.Event) }

// An Inspection says what is wanted of all VMs, those yet to be made included.
type Inspection struct {
	contract.Interest
	New func(*Probe) Inspector // is called at a VM's first event
	// Hold, if it is set, replaces the context of each call that has one.
	Hold func(context.Context) context.Context
}

var inspection struct {
	sync.Mutex
	Inspection
	serial uint64
	vms    weakmap.Map[uint64, VM]
	// Only VMs that may be running are sampled. To look at the others would keep them from being collected.
	active map[*VM]bool
	hold   atomic.Pointer[func(context.Context) context.Context]
}

// Inspect replaces the process's Inspection.
func Inspect(wanted Inspection) {
	inspection.Lock()
	defer inspection.Unlock()
	if inspection.Inspection = wanted; wanted.Hold != nil {
		inspection.hold.Store(&wanted.Hold)
	} else {
		inspection.hold.Store(nil)
	}
	inspection.active = map[*VM]bool{}
	for v := range inspection.vms.Values() {
		v.submit()
	}
}

// Sample asks each VM that is running a call for a sample.
func Sample(weight time.Duration) {
	inspection.Lock()
	defer inspection.Unlock()
	for v := range inspection.active {
		lua := v.gauge.Load()
		if lua != nil && !v.Busy() {
			v.dozing.Store(true)
			lua.Wake()
		}
		// A call that took the VM too early to wake it is seen by now.
		if lua != nil && v.Busy() {
			lua.Sample(weight)
		} else {
			delete(inspection.active, v)
		}
	}
}

// wake comes when a call begins or goes on.
func (v *VM) wake() {
	if v.dozing.Load() {
		inspection.Lock()
		defer inspection.Unlock()
		if v.dozing.Store(false); inspection.Samples {
			inspection.active[v] = true
		}
	}
}

// enlist follows the start of a VM.
func (v *VM) enlist() {
	inspection.Lock()
	defer inspection.Unlock()
	inspection.serial++
	if inspection.vms.Put(inspection.serial, v); inspection.Interest != (contract.Interest{}) {
		v.submit()
	}
}

// submit applies the inspection, whose lock the caller holds.
func (v *VM) submit() {
	lua := v.gauge.Load()
	if lua == nil {
		return
	}
	if lua.Watch(inspection.Interest); inspection.Samples {
		inspection.active[v] = true
	}
}

// inspect is the VM's contract.Config.Inspect.
func (v *VM) inspect(event *contract.Event) {
	if event.Kind == contract.Began {
		v.wake()
	}
	if v.inspector == nil {
		inspection.Lock()
		create := inspection.New
		inspection.Unlock()
		v.inspector = create((*Probe)(v))
	}
	v.inspector.Inspect(event)
}

// A Probe is a VM as its Inspector may use it, during an event.
type Probe VM

// Engine returns what tells of the VM's stack.
func (p *Probe) Engine() contract.Inspectable { return p.lua }

// Version returns the number of the scripts that are running.
func (p *Probe) Version() uint64 {
	if in := p.stack.top.instance; in != nil {
		return in.version.Library.Number
	}
	return 0
}

// IsMine reports whether the calling goroutine has a call on the VM. It may be asked at any time.
func (p *Probe) IsMine() bool {
	for call := innermost(); call != nil; call = call.around {
		if call.stack.vm == (*VM)(p) && (call.running == nil || !call.running.parked) {
			return true
		}
	}
	return p.lock.Holder() == outermostID()
}

// HasCompiled reports whether the VM has run a [Script].
func (p *Probe) HasCompiled() bool { return p.compiled }

// Origin returns the script that the engine calls by a name. It reports false for
// one that the registry does not keep, such as a string given to load.
func (p *Probe) Origin(name string) (scripts.Origin, bool) {
	p.runner.mu.Lock()
	file, ok := p.runner.files[name]
	p.runner.mu.Unlock()
	in := p.stack.top.instance
	if ok || in == nil {
		return file, ok
	}
	for call := p.stack.top; call != nil; call = call.outer {
		if s := call.script; s != nil && s.runner != nil && s.compiled.Path == name { // the text of Eval is not kept
			return scripts.Origin{Script: s.compiled}, true
		}
	}
	return in.version.Library.Origin(name)
}

// IsOwn reports whether a Go function is the run time's, and not the program's.
func IsOwn(f *contract.Function) bool { return ownFunctions()[f.Body] || f.Body.Name() == finding }

var ownFunctions = sync.OnceValue(func() map[contract.Body]bool {
	own := map[contract.Body]bool{}
	for _, functions := range []map[string]*convert.Function{hostFunctions(), convert.Host} {
		for _, f := range functions {
			own[f] = true
		}
	}
	return own
})

// Ask calls a function of the prelude's inspect.lua, and reads its result into what
// result points to. An argument may be an *engine.Chunk.
func (p *Probe) Ask(ctx context.Context, function string, result any, args ...any) error {
	place := p.stack.top.entry
	place.id = cmp.Or(place.id, outermostID())
	call := p.stack.pushAs(ctx, &place, p.stack.top.instance)
	defer call.pop()
	return call.Try(func() {
		call.Ask(call.Prelude("inspect."+function), &convert.Shallow, func() {
			for _, arg := range args {
				if chunk, ok := arg.(*engine.Chunk); ok {
					call.Push(p.lua.Chunk(chunk))
				} else {
					call.Push(call.Any(arg))
				}
			}
		}, func() {
			call.StartReading(convert.Unread)
			call.Read(call.Next(), result)
		})
	})
}
