package registry

import (
	"context"
	"runtime"
	"runtime/metrics"
	"slices"
	"sync/atomic"
	"weak"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/scripts"
)

// An instance is one version of the scripts, on one VM.
type instance struct {
	vm      *vm
	version *version
	table   *engine.Ref // the prelude's Version; nil until it is needed
	live    bool        // the version has been current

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

func (v *vm) instanceOf(version *version) *instance {
	if i := slices.IndexFunc(v.instances, func(in *instance) bool { return in.version == version }); i >= 0 {
		return v.instances[i]
	}
	in := &instance{vm: v, version: version}
	// Compiled code counts against MaxMemory, and must leave room for the scripts' data.
	in.runs.Limit = int(min(v.registry.options.config(nil).MaxMemory/8, scripts.MaxCached))
	in.runs.Dropped = in.release
	v.instances = append(v.instances, in)
	return in
}

func (in *instance) release(run cachedRun) { in.vm.lua.Release(run.ref) }

// resolvedSite returns a fixed site's function, or nil if it has yet to be found.
func (in *instance) resolvedSite(s *Site) *engine.Ref {
	if n := uint(s.number.Load()); n < uint(len(in.sites)) {
		return in.sites[n]
	}
	return nil
}

// resolved is like resolvedSite, for any binding.
func (in *instance) resolved(b binding) *engine.Ref {
	switch {
	case b.site.isFixed():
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
func (v *vm) forgetDropped() {
	dropped := v.registry.root.dropped.Load()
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

// goLive follows the acceptance of the version: it upgrades the kept tables.
func (in *instance) goLive() {
	in.live = true
	in.runHandlers("reloads.upgrade_next", "upgrade")
}

// unload follows the end of the version.
func (in *instance) unload() {
	in.runHandlers("reloads.unload_next", "on_unload")
	// What is left is for the calls in flight, and the functions that Go holds.
	for b := range in.runs.All() {
		in.runs.Delete(b)
	}
	if in.vm.retired {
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

// runHandlers calls a function of the prelude until it reports that it had nothing
// to run. A handler that fails is reported, and stops no other.
func (in *instance) runHandlers(next, what string) {
	v := in.vm
	for more := v.stateful && in.table != nil; more; {
		failed := in.runHandler(next, what, &more)
		if failed != nil {
			v.reports = append(v.reports, failed)
			v.due.Store(true)
		}
	}
}

func (in *instance) runHandler(next, what string, more *bool) error {
	call := in.vm.stack.push()
	call.label, call.instance = Call{Function: what}, in
	defer call.pop()
	call.stack.switching, call.stack.used = !in.vm.retired, true
	if timeout := in.vm.registry.options.Timeout; timeout > 0 {
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		defer cancel()
		call.ctx, call.stop = ctx, ctx
	}
	var handler *engine.Ref
	*more = false
	err := call.Try(func() {
		call.Consult(call.Prelude(next), &convert.Shallow, call.pushVersion, func() {
			if v := call.Next(); !call.IsNil(v) {
				handler, *more = in.vm.lua.Hold(v), true
			}
		})
		if handler != nil {
			defer in.vm.lua.Release(handler)
			call.Ask(handler, &convert.Shallow, nil, nil)
		}
	})
	if unsettled := call.settle(); err == nil {
		err = unsettled
	}
	return err
}

// pushVersion pushes the prelude's side of the call's instance.
func (call *Invocation) pushVersion() {
	in, lua := call.instance, call.stack.vm.lua
	if in.table == nil {
		o := &in.vm.registry.options
		call.Consult(call.Prelude("worlds.new_version"), &convert.Shallow, func() {
			call.Push(call.Int(int64(in.version.number)))
			call.Push(call.String(o.Prelude))
			call.Push(call.Bool(len(o.Globals) > 0))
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
