package siteregistry

import (
	"context"
	"io"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/luaweave/luaweave/internal/runtime/call"
	"github.com/luaweave/luaweave/internal/runtime/registry"
	lua "github.com/yuin/gopher-lua"
)

// Options set up a [Registry]. The zero value is right for most programs.
//
// Setup, Globals and then Prelude apply to each new set of globals: each VM's, each
// run's, and again after a reload.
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
	// MaxMemory bounds each VM, in bytes; 0 means 1 GiB.
	MaxMemory int64
	// JIT turns on LuaJIT's compiler, whose loops no deadline can stop. The other
	// engines have no compiler to turn on.
	JIT bool
	// Allow opens some of what Trusted does, such as "os.getenv" or "io".
	Allow []string
	// Setup is gopher-lua set-up code. The native engines refuse it.
	Setup func(*lua.LState)
	// Globals are converted as for an any.
	Globals map[string]any
	// Prelude is a module to run before any other.
	Prelude string
	// OnError gets the failures that have no caller; nil logs them by log/slog. It
	// may be called from any goroutine.
	OnError func(error)
	// Observe is called before each call into Lua waits for its VM. The call has
	// the context that it returns, and gives its outcome to the function. Either
	// may be nil.
	Observe func(context.Context, Call) (context.Context, func(error))
}

// A Call names what Go calls in Lua.
type Call struct {
	Module   string
	Function string // as the directive names it
}

// String returns the name as messages have it, such as "pricing.discount".
func (c Call) String() string { return call.Label(c).String() }

// options are a copy that the program can no longer change.
type options Options

func init() { registry.Defaults = options{} }

func (o Options) clone() Options {
	o.Allow, o.Globals = slices.Clone(o.Allow), maps.Clone(o.Globals)
	return o
}

func (o options) Config() call.Config {
	c := call.Config{
		Scripts: o.Scripts, VMs: o.VMs, Timeout: o.Timeout, Trusted: o.Trusted, Stdout: o.Stdout, MaxMemory: o.MaxMemory,
		JIT: o.JIT, Allow: o.Allow, Setup: o.Setup, Globals: o.Globals, Prelude: o.Prelude, OnError: o.OnError,
	}
	if observe := o.Observe; observe != nil {
		c.Observe = func(ctx context.Context, l call.Label) (context.Context, func(error)) { return observe(ctx, Call(l)) }
	}
	return c
}
