// Package registry has registries: their forks, their reloads and their end. Package call runs
// their calls, and package siteregistry is their face for users.
package registry

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/luaweave/luaweave/internal/runtime/call"
	"github.com/luaweave/luaweave/internal/runtime/program"
	"github.com/luaweave/luaweave/internal/runtime/scripts"
	"github.com/luaweave/luaweave/internal/runtime/weakmap"
)

// A Registry is documented in siteregistry. It is only a handle, so that a fork can be closed
// after the program has dropped it.
type Registry struct {
	core   *core
	parent *Registry // which a fork keeps open
}

// Options are a siteregistry.Options.
type Options interface{ Config() call.Config }

// A core is a registry, less its handle.
type core struct {
	runner  call.Runner
	options Options
	parent  *core
	number  int              // among its parent's forks
	owner   *program.Package // of a private registry, and of its forks

	mu       sync.Mutex
	handle   weak.Pointer[Registry]
	cleanup  *runtime.Cleanup // of the handle, which keeps the core for its on_unload
	forked   int
	forks    weakmap.Map[int, core] // by the order in which they were made
	attached Attachment
}

// An Attachment is closed just before its registry.
type Attachment interface{ Close() }

var errZero = errors.New("the registry was not made by siteregistry.New")

// New returns a registry. Options that cannot be honoured fail every use of it.
func New(o Options) *Registry { return newRoot(o, nil) }

func newRoot(o Options, owner *program.Package) *Registry {
	c := &core{options: o, owner: owner}
	config := o.Config()
	c.runner.Init(config, c, nil, c.newLibrary(&config))
	return c.registry()
}

func (c *core) newLibrary(config *call.Config) *scripts.Library {
	return scripts.NewLibrary(config.Scripts, func() []scripts.Embedded { return program.Embedded(c, c.owner) })
}

// NewLibrary returns a library that has yet to read any of the registry's scripts.
func (r *Registry) NewLibrary() *scripts.Library { return r.core.newLibrary(r.core.runner.Config()) }

// registry returns the core's handle, or a new one if that is gone.
func (c *core) registry() *Registry {
	var parent *Registry
	if c.parent != nil {
		parent = c.parent.registry()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	r := c.handle.Value()
	if r == nil {
		r = &Registry{c, parent}
		c.handle = weak.Make(r)
	}
	return r
}

// Owner implements [call.Home].
func (c *core) Owner() call.Owner { return c.registry() }

// ExpectUnload implements [call.Home]. Any other fork can simply be collected.
func (c *core) ExpectUnload() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r := c.handle.Value(); c.parent != nil && c.cleanup == nil && r != nil && c.runner.Current() != nil {
		c.cleanup = new(runtime.AddCleanup(r, func(c *core) { go func() { attend(context.Background(), c.close()) }() }, c))
	}
}

// Runner returns what runs the registry's calls, or why it cannot be used at all.
func (r *Registry) Runner() (*call.Runner, error) {
	if r == nil || r.core == nil {
		return nil, errZero
	}
	return &r.core.runner, r.core.runner.Usable()
}

// Options returns those that the registry was made with, or nil.
func (r *Registry) Options() Options {
	if r == nil || r.core == nil {
		return nil
	}
	return r.core.options
}

// Fork returns a registry that shares r's exports and compiled scripts. If r is closed, so is the fork.
func (r *Registry) Fork(o Options) *Registry {
	parent, config := r.core, o.Config()
	c := &core{options: o, parent: parent, owner: parent.owner}
	fork := &Registry{c, r}
	c.handle = weak.Make(fork)

	parent.mu.Lock()
	defer parent.mu.Unlock()
	var library *scripts.Library
	if current := parent.runner.Current(); current != nil && config.SharesScripts(parent.runner.Config()) {
		library = current.Library
	} else if current != nil {
		library = c.newLibrary(&config)
	}
	c.runner.Init(config, c, &parent.runner, library)
	parent.forked++
	c.number = parent.forked
	parent.forks.Put(c.number, c)
	return fork
}

// IsFork reports whether the registry has a parent.
func (r *Registry) IsFork() bool { return r.parent != nil }

// liveForks returns the forks that have not been collected, oldest first.
func (c *core) liveForks() []*core {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.SortedFunc(c.forks.Values(), func(a, b *core) int { return a.number - b.number })
}

// Attached returns the registry's attachment, having made it if there is none yet. It returns
// nil for a registry that is closed.
func (r *Registry) Attached(create func() Attachment) Attachment {
	c := r.core
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.attached == nil && c.runner.Current() != nil {
		c.attached = create()
	}
	return c.attached
}

// close closes the core and its forks, and returns their VMs, those of the forks first.
func (c *core) close() (vms []*call.VM) {
	c.mu.Lock()
	if c.attached != nil {
		c.attached.Close()
	}
	own := c.runner.Close()
	if c.attached = nil; c.cleanup != nil {
		c.cleanup.Stop()
	}
	c.mu.Unlock()
	for _, fork := range c.liveForks() {
		vms = append(vms, fork.close()...)
	}
	return append(vms, own...)
}

func attend(ctx context.Context, vms []*call.VM) {
	for _, v := range vms {
		v.Attend(ctx)
	}
}

// Close closes the forks, and frees each VM as soon as no call is using it.
func (r *Registry) Close() error {
	if r == nil || r.core == nil {
		return errZero
	}
	attend(context.Background(), r.core.close())
	return nil
}

// Shutdown is Close, and then waits until every VM is freed.
func (r *Registry) Shutdown(ctx context.Context) error {
	if r == nil || r.core == nil {
		return errZero
	}
	runner := &r.core.runner
	inside, _ := runner.Inside(ctx)
	vms := r.core.close()
	var err error
	runner.Spread(ctx, func(ctx context.Context) {
		go attend(ctx, vms) // an on_unload may outlast ctx
		for i := 0; i < len(vms) && err == nil && !inside; i++ {
			err = vms[i].Await(ctx)
		}
	})
	if inside || errors.Is(err, call.ErrDeadlock) {
		return fmt.Errorf("the registry is closed, but Shutdown cannot wait for a call that is waiting for it: %w", call.ErrDeadlock)
	}
	return err
}
