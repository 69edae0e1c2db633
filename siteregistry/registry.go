// Package siteregistry is the run time of woven functions.
//
// A package that only declares functions and puts scripts beside them needs
// nothing from here: it gets a private registry with the default [Options]. To
// choose options, or to fork, reload, patch or close, name a registry of your own:
//
//	//lua:registry
//	var registry = siteregistry.New(siteregistry.Options{Timeout: time.Second})
//
// Every woven function, and everything in this package, is safe for concurrent use.
package siteregistry

import (
	"context"
	"fmt"
	"reflect"

	"github.com/luaweave/luaweave/internal/runtime/call"
	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/hotfix"
	"github.com/luaweave/luaweave/internal/runtime/program"
	"github.com/luaweave/luaweave/internal/runtime/registry"
)

// A Registry has scripts, the VMs that run them, and the sites and exports of the
// packages that name it with //lua:registry.
type Registry registry.Registry

func (r *Registry) inner() *registry.Registry { return (*registry.Registry)(r) }

// New returns a registry, which makes its VMs as they are first needed. If the
// options cannot be honoured, [Registry.Check] and every call say why.
func New(o Options) *Registry { return (*Registry)(registry.New(options(o.clone()))) }

// Fork returns a registry with r's exports, embedded scripts and compiled code, and
// with VMs, state and limits of its own. If change is not nil, it edits a copy of
// r's options. A site runs on a fork if it is given one as its *Registry parameter.
//
// A fork is closed with its parent, or once nobody holds it.
func (r *Registry) Fork(change func(*Options)) *Registry {
	o, ok := r.inner().Options().(options)
	if !ok {
		return new(Registry)
	}
	if change != nil {
		changed := Options(o).clone()
		if changed.Globals == nil {
			changed.Globals = map[string]any{} // so that change can add to it
		}
		change(&changed)
		o = options(changed.clone())
	}
	return (*Registry)(r.inner().Fork(o))
}

// Check resolves every site now, on every VM, and reports all that fail. Sites
// whose module is a parameter have nothing to resolve until they are called.
func (r *Registry) Check(ctx context.Context) error { return r.inner().Check(call.OrBackground(ctx)) }

// Reload reads every script again, compiles those that are in use or have changed,
// resolves every site and all that has been called, and then switches all VMs at
// once. If any of that fails, the old version keeps serving. Calls in flight finish
// on the version that they began with. Module state starts afresh, but for the tables
// of luaweave.keep, and patches stay in force. If the upgrade of a kept table fails,
// the new version serves, and the error says so.
//
// It then moves each fork that shares r's Scripts. One that fails keeps its
// version, and the error says so.
func (r *Registry) Reload(ctx context.Context) error { return r.inner().Reload(call.OrBackground(ctx)) }

// Compile returns source of at most 16 MiB as a script, which messages know by name.
// If it does not compile, the error is an [ErrSyntax].
func (r *Registry) Compile(name, source string) (*Script, error) {
	runner, err := r.inner().Runner()
	if err != nil {
		return nil, call.Wrap(call.Label{Module: name}, err)
	}
	return runner.Compile(r.inner(), name, source)
}

// Eval runs source in the globals of the invoke sites, and returns what it returns.
// It is an error with more than one VM.
func (r *Registry) Eval(ctx context.Context, source string) (results []Value, err error) {
	runner, err := r.inner().Runner()
	if err != nil {
		return nil, call.Wrap(call.Label{Module: "eval"}, err)
	}
	err = runner.Eval(ctx, r.inner(), source, func(c *convert.Cursor) { results = call.ReadValues[Value](c) })
	return results, err
}

// Patch reads a module afresh and puts its functions in place of the
// //lua:hotfix functions that they name: all of them, or none. A module that is
// in force already is replaced. A fork has no patches.
func (r *Registry) Patch(ctx context.Context, module string) error {
	return hotfix.Patch(ctx, r.inner(), module)
}

// Unpatch gives a patch's targets their Go bodies back.
func (r *Registry) Unpatch(module string) error { return hotfix.Unpatch(r.inner(), module) }

// Patches returns the modules of the patches in force, sorted.
func (r *Registry) Patches() []string { return hotfix.Patches(r.inner()) }

// Close closes the forks, lifts the patches and frees the VMs. It does not wait for
// calls in flight, which finish; later calls fail with [ErrClosed].
func (r *Registry) Close() error { return r.inner().Close() }

// Shutdown is Close, and then waits for the calls in flight and for every on_unload,
// those of the forks too. If ctx is done first, it returns that one's error. If one
// of those is waiting for the caller, it returns [ErrDeadlock].
func (r *Registry) Shutdown(ctx context.Context) error {
	return r.inner().Shutdown(call.OrBackground(ctx))
}

// Stats are a registry's figures at one moment. A fork has its own.
type Stats struct {
	VMs         int    // as many as Options.VMs says, or 0 once it is closed
	Busy        int    // VMs that a call has
	Waiting     int    // calls that are waiting for a VM
	OldVersions int    // replaced versions whose VMs are still alive
	Memory      int64  // about how many bytes its VMs have, those of old versions included
	Calls       uint64 // calls into Lua since it was made
	Failures    uint64 // those that failed
}

// Stats returns the registry's figures. It waits for no call.
func (r *Registry) Stats() Stats {
	if runner, _ := r.inner().Runner(); runner != nil {
		return Stats(runner.Stats())
	}
	return Stats{}
}

// Load returns a module as a T, which must be an interface marked
// //lua:interface. It reports every method that the module lacks. The value runs
// on r, which may be a fork, and follows [Registry.Reload].
func Load[T any](ctx context.Context, r *Registry, module string) (T, error) {
	var none T
	loader := program.LoaderOf(reflect.TypeFor[T]())
	runner, err := r.inner().Runner()
	if err == nil && loader == nil {
		err = fmt.Errorf("%s is not an interface marked //lua:interface in a woven package", reflect.TypeFor[T]())
	}
	if err != nil {
		return none, call.Wrap(call.Label{Module: module}, err)
	}
	adapter, err := runner.Load(ctx, r.inner(), loader, module)
	if err != nil {
		return none, err
	}
	return adapter.Interface().(T), nil
}
