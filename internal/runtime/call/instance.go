package call

import (
	"runtime"
	"runtime/metrics"
	"slices"
	"sync/atomic"
	"weak"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/program"
	"github.com/luaweave/luaweave/internal/runtime/scripts"
)

// An instance is one version of the scripts, on one VM.
type instance struct {
	vm      *VM
	version *Version
	table   *engine.Ref // the prelude's Version; nil until it is needed
	live    bool        // the version has been current

	handlers []handler // that wait for it to go live, or to end

	sites    []*engine.Ref // of fixed sites, by their numbers
	bound    map[binding]*engine.Ref
	runs     scripts.Cache[binding, cachedRun]
	compiled map[uint64]*compiledModule // by the Script's number
}

// A cachedRun is the function of a run whose script is chosen at run time.
type cachedRun struct {
	ref    *engine.Ref
	script weak.Pointer[Script] // if it is one
}

// A compiledModule is a Script that invoke sites have used as a module.
type compiledModule struct {
	script    weak.Pointer[Script]
	table     *engine.Ref // the prelude's Script
	functions map[binding]*engine.Ref
}

// absent stands for the function of an optional method that the table lacks.
var absent = new(engine.Ref)

func (v *VM) instanceOf(version *Version) *instance {
	if i := slices.IndexFunc(v.instances, func(in *instance) bool { return in.version == version }); i >= 0 {
		return v.instances[i]
	}
	in := &instance{vm: v, version: version}
	// Compiled code counts against MaxMemory, and must leave room for the scripts' data.
	in.runs.Limit = int(min(v.runner.config.engine(nil).MaxMemory/8, scripts.MaxCached))
	in.runs.Dropped = in.release
	v.instances = append(v.instances, in)
	return in
}

func (in *instance) isRejected() bool { return in.version.stage.Load() == rejected }

func (in *instance) release(run cachedRun) { in.vm.lua.Release(run.ref) }

// resolvedSite returns a fixed site's function, or nil if it has yet to be found.
func (in *instance) resolvedSite(s *program.Site) *engine.Ref {
	if n := uint(s.Number()); n < uint(len(in.sites)) {
		return in.sites[n]
	}
	return nil
}

// resolved is like resolvedSite, for any binding.
func (in *instance) resolved(b binding) *engine.Ref {
	switch {
	case b.site.IsFixed():
		return in.resolvedSite(b.site)
	case b.site.Run:
		run, _ := in.runs.Get(b)
		return run.ref
	case b.script == 0:
		return in.bound[b]
	case in.compiled[b.script] != nil:
		return in.compiled[b.script].functions[b]
	}
	return nil
}

// forgetDropped frees what the VM has of the Scripts that Go has dropped.
func (v *VM) forgetDropped() {
	dropped := v.runner.family.dropped.Load()
	if dropped == v.dropsSeen {
		return
	}
	v.dropsSeen = dropped
	for _, in := range v.instances {
		for b, run := range in.runs.All() {
			if b.script != 0 && run.script.Value() == nil {
				in.runs.Delete(b)
			}
		}
		for number, module := range in.compiled {
			if module.script.Value() == nil {
				delete(in.compiled, number)
				v.lua.Release(module.table)
				for _, ref := range module.functions {
					v.lua.Release(ref)
				}
			}
		}
	}
}

// forgetFunctions has the invoke sites resolve again.
func (in *instance) forgetFunctions() {
	in.sites, in.bound = nil, nil
	for _, module := range in.compiled {
		clear(module.functions)
	}
	in.vm.epoch.Add(1)
}

// dropFunctions frees what the calls in flight, and the functions that Go holds, do not need.
func (in *instance) dropFunctions() {
	for b := range in.runs.All() {
		in.runs.Delete(b)
	}
	if in.vm.ending {
		return
	}
	// Go's collector would be slow to notice that these keep the old globals.
	for _, ref := range in.sites {
		if ref != nil {
			in.vm.lua.Release(ref)
		}
	}
	for _, ref := range in.bound {
		if ref != absent {
			in.vm.lua.Release(ref)
		}
	}
	in.sites, in.bound, in.compiled = nil, nil, nil
	if in.table != nil {
		paceCollector(in.vm.lua.Memory() / 2)
	}
}

// PushVersion pushes the prelude's side of the call's instance.
func (call *Invocation) PushVersion() {
	in, lua := call.instance, call.stack.vm.lua
	if in.table == nil {
		o := &in.vm.runner.config
		call.Consult(call.Prelude("worlds.new_version"), &convert.Shallow, func() {
			call.Push(call.Int(int64(in.version.id)))
			call.Push(call.String(o.Prelude))
			call.Push(call.Bool(len(o.Globals) > 0))
			call.Push(call.Function(scriptFinder(in.version.Library)))
		}, func() { in.table = lua.Hold(call.Next()) })
	}
	call.Push(lua.Ref(in.table))
}

var orphanedBytes atomic.Int64

// paceCollector tells Go's collector of memory that it cannot see, and that only
// it can free. It collects once that has grown by as much as Go's own heap.
func paceCollector(bytes int64) {
	const least = 32 << 20
	if !engine.Native || orphanedBytes.Add(bytes) < least {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	if metrics.Read(live); orphanedBytes.Load() > int64(live[0].Value.Uint64()) {
		orphanedBytes.Store(0)
		runtime.GC()
	}
}
