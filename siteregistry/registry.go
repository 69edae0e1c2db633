// Package siteregistry is the run time of woven functions.
//
// A package that only declares functions and puts scripts beside them needs
// nothing from here: it gets a private registry with the default [Options]. To
// choose options, or to reload, patch or close, name a registry of your own:
//
//	//lua:registry
//	var registry = siteregistry.New(siteregistry.Options{Timeout: time.Second})
//
// Every woven function, and everything in this package, is safe for concurrent use.
package siteregistry

import (
	"context"
	"io"
	"io/fs"
	"time"

	"github.com/luaweave/luaweave/internal/core"
)

// Options set up a [Registry]. The zero value is right for most programs.
type Options struct {
	// Scripts is searched before the embedded scripts.
	Scripts fs.FS
	// VMs is how many Lua states run calls in parallel; 0 means 1. Each has its
	// own module state, so a script that counts or caches needs exactly one.
	VMs int
	// Timeout bounds every call, waiting for a VM included; 0 means none.
	Timeout time.Duration
	// Trusted opens io, debug, the rest of os, and loading from disk.
	Trusted bool
	// Stdout is where print goes, one Write at a time; nil means os.Stdout.
	Stdout io.Writer
	// MaxMemory bounds each VM, in bytes; 0 means no bound. The default engine
	// cannot enforce it, and so refuses it.
	MaxMemory int64
	// JIT turns on LuaJIT's compiler, whose loops no deadline can stop. The other
	// engines have no compiler to turn on.
	JIT bool
}

// A Registry is one Lua world: its scripts, its VMs, and the sites and exports
// of the packages that name it with //lua:registry.
type Registry core.Registry

// New returns a registry, which makes its VMs as they are first needed. If the
// options cannot be honoured, [Registry.Check] and every call say why.
func New(options Options) *Registry { return (*Registry)(core.New(core.Options(options))) }

// Check resolves every site now, on every VM, and reports all that fail. Sites
// whose module is a parameter have nothing to resolve until they are called.
func (r *Registry) Check(ctx context.Context) error { return (*core.Registry)(r).Check(ctx) }

// Reload reads every script that is in use again, resolves every site, and then
// switches all VMs at once. If anything fails, the old version keeps serving.
// Calls in flight finish on the version that they began with. Module state
// starts afresh, and patches stay in force.
func (r *Registry) Reload(ctx context.Context) error { return (*core.Registry)(r).Reload(ctx) }

// Patch reads a module afresh and puts its functions in place of the
// //lua:hotfix functions that they name: all of them, or none. A module that is
// in force already is replaced.
func (r *Registry) Patch(ctx context.Context, module string) error {
	return (*core.Registry)(r).Patch(ctx, module)
}

// Unpatch gives a patch's targets their Go bodies back.
func (r *Registry) Unpatch(module string) error { return (*core.Registry)(r).Unpatch(module) }

// Patches returns the modules of the patches in force, sorted.
func (r *Registry) Patches() []string { return (*core.Registry)(r).Patches() }

// Close lifts the patches and frees the VMs. It does not wait for calls in
// flight, which finish; later calls fail with [ErrClosed].
func (r *Registry) Close() error { return (*core.Registry)(r).Close() }

// Load returns a module as a T, which must be an interface marked
// //lua:interface. It reports every method that the module lacks. The value
// follows [Registry.Reload].
func Load[T any](ctx context.Context, r *Registry, module string) (T, error) {
	return core.Load[T](ctx, (*core.Registry)(r), module)
}

// An Object is a Go value that Lua reaches into by reflection. Its Value method
// returns what was wrapped. It crosses as a parameter, a result, a field or in
// an any.
type Object = core.Reflected

// Reflect hands Lua a value that has no generated binding: its exported fields
// and methods, under the usual conversion rules. A pointer goes by reference.
func Reflect(v any) Object { return core.Reflect(v) }
