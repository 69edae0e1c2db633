package registry

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"github.com/luaweave/luaweave/internal/runtime/goroutine"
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
	vms    weakmap.Map[uint64, vm]
	// Only VMs that may be running are sampled. To look at the others would keep them from being collected.
	active map[*vm]bool
	held   map[weak.Pointer[Registry]]bool // those that are kept off the quick path, which knows nothing of Hold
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
		for held := range inspection.held {
			if r := held.Value(); r != nil {
				r.unusual.Add(-1)
			}
		}
		inspection.held = nil
	}
	inspection.active = map[*vm]bool{}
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
		if lua != nil && !v.slot.Busy() {
			v.dozing.Store(true)
			lua.Wake()
		}
		// A call that took the VM too early to wake it is seen by now.
		if lua != nil && v.slot.Busy() {
			lua.Sample(weight)
		} else {
			delete(inspection.active, v)
		}
	}
}

// wake comes when a call begins or goes on.
func (v *vm) wake() {
	if v.dozing.Load() {
		inspection.Lock()
		defer inspection.Unlock()
		if v.dozing.Store(false); inspection.Samples {
			inspection.active[v] = true
		}
	}
}

// enlist follows the start of a VM.
func (v *vm) enlist() {
	inspection.Lock()
	defer inspection.Unlock()
	inspection.serial++
	if inspection.vms.Put(inspection.serial, v); inspection.Interest != (contract.Interest{}) {
		v.submit()
	}
}

// submit applies the inspection, whose lock the caller holds.
func (v *vm) submit() {
	lua := v.gauge.Load()
	if lua == nil {
		return
	}
	if lua.Watch(inspection.Interest); inspection.Samples {
		inspection.active[v] = true
	}
	if r := weak.Make(v.registry); inspection.Hold != nil && !inspection.held[r] {
		if inspection.held == nil {
			inspection.held = map[weak.Pointer[Registry]]bool{}
		}
		inspection.held[r] = true
		v.registry.unusual.Add(1)
	}
}

// inspect is the VM's contract.Config.Inspect.
func (v *vm) inspect(event *contract.Event) {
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
type Probe vm

// Engine returns what tells of the VM's stack.
func (p *Probe) Engine() contract.Inspectable { return p.lua }

// Version returns the number of the scripts that are running.
func (p *Probe) Version() uint64 {
	if in := p.stack.top.instance; in != nil {
		return in.version.number
	}
	return 0
}

// IsMine reports whether the calling goroutine has a call on the VM. It may be asked at any time.
func (p *Probe) IsMine() bool { return stackOf(goroutine.ID(), []*vm{(*vm)(p)}) != nil }

// HasCompiled reports whether the VM has run a [Script].
func (p *Probe) HasCompiled() bool { return p.compiled }

// Origin returns the script that the engine calls by a name. It reports false for
// one that the registry does not keep, such as a string given to load.
func (p *Probe) Origin(name string) (scripts.Origin, bool) {
	p.registry.mu.Lock()
	file, ok := p.registry.files[name]
	p.registry.mu.Unlock()
	in := p.stack.top.instance
	if ok || in == nil {
		return file, ok
	}
	for call := p.stack.top; call != nil; call = call.outer {
		if s := call.entry.script; s != nil && s.compiled.Path == name {
			return scripts.Origin{Script: s.compiled}, true
		}
	}
	return in.version.library.Origin(name)
}

// IsOwn reports whether a Go function is the run time's, and not the program's.
func IsOwn(f *contract.Function) bool { return ownFunctions()[f.Body] }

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
	in := p.stack.top.instance
	call := p.stack.push()
	defer call.pop()
	call.label, call.instance, call.ctx, call.stop = Call{}, in, ctx, ctx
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

// dirOf returns what finds the folder that a package's scripts were embedded from.
func (p *Package) dirOf(f Folder) func() string {
	return func() string {
		units := allUnits()
		i := slices.IndexFunc(units, func(u *unit) bool { return u.pkg == p })
		if i < 0 {
			return ""
		}
		return filepath.Join(units[i].dir(), filepath.FromSlash(f.Root))
	}
}

func (u *unit) dir() string {
	generated, _ := runtime.CallersFrames(u.caller[:]).Next()
	return filepath.Dir(generated.File)
}

// OfFolder returns the registry of the package whose source is in dir, as Go's stack
// traces name that.
func OfFolder(dir string) (*Registry, error) {
	for _, u := range allUnits() {
		if u.dir() != dir {
			continue
		}
		if r := u.pkg.Current(); r != nil {
			return r, nil
		}
		return nil, u.pkg.errNilRegistry()
	}
	return nil, fmt.Errorf("the package in %s has no //lua: directives, and so no registry of its own", dir)
}

// RunFile runs a script that is not among the registry's, in the world of the invoke
// sites, and returns what it returns.
func (r *Registry) RunFile(ctx context.Context, file scripts.Origin) ([]Value, error) {
	if err := r.Usable(); err != nil {
		return nil, err
	}
	r.mu.Lock()
	if r.files == nil {
		r.files = map[string]scripts.Origin{}
	}
	r.files[file.Path] = file
	r.mu.Unlock()
	return r.evaluate(ctx, Call{}, file.Script)
}
