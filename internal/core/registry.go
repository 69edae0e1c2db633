package core

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/luaweave/luaweave/internal/core/library"
	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"github.com/petermattis/goid"
)

// Options are documented in siteregistry.
type Options struct {
	Scripts   fs.FS
	VMs       int
	Timeout   time.Duration
	Trusted   bool
	Stdout    io.Writer
	MaxMemory int64
	JIT       bool
}

// A Registry is one Lua world.
type Registry struct {
	options Options
	config  contract.Config
	refusal error    // why the options cannot be honoured
	owner   *Package // of a private registry

	pool    atomic.Pointer[pool]
	strays  atomic.Pointer[[]*vm] // VMs outside pool that a call may be running on
	patches atomic.Pointer[patchSet]
	closed  atomic.Bool

	reloading chan struct{} // holds a token during a reload
	changing  sync.Mutex    // guards the replacement of pool and patches
	loaded    sync.Map      // the set of each binding that Load made
}

var errZeroRegistry = errors.New("the registry was not made by siteregistry.New")

// New returns a registry. Options that cannot be honoured fail every use of it.
func New(o Options) *Registry {
	r := &Registry{options: o, reloading: make(chan struct{}, 1)}
	r.config = contract.Config{Stdout: &serialWriter{to: o.Stdout}, Trusted: o.Trusted, MaxMemory: o.MaxMemory, JIT: o.JIT}
	if o.VMs < 0 || o.Timeout < 0 || o.MaxMemory < 0 {
		r.refusal = fmt.Errorf("an option is negative: VMs %d, Timeout %v, MaxMemory %d", o.VMs, o.Timeout, o.MaxMemory)
	} else {
		r.refusal = engine.Supports(r.config)
	}
	r.pool.Store(r.newPool(r.newLibrary(), max(o.VMs, 1)))
	return r
}

func (r *Registry) newLibrary() *library.Library { return library.New(r.options.Scripts, r.shelves) }

// usable reports why the registry cannot be used at all.
func (r *Registry) usable() error {
	switch {
	case r == nil || r.pool.Load() == nil:
		return errZeroRegistry
	case r.closed.Load():
		return ErrClosed
	}
	return r.refusal
}

// Check resolves every site on every VM.
func (r *Registry) Check(ctx context.Context) error {
	if err := r.usable(); err != nil {
		return err
	}
	return r.check(ctx, r.pool.Load())
}

func (r *Registry) check(ctx context.Context, p *pool) error {
	var bindings []binding
	for _, u := range r.units() {
		for _, s := range u.Sites {
			if s.Module != "" {
				bindings = append(bindings, binding{s, s.Module})
			}
		}
	}
	for b := range r.loaded.Range {
		// One that has been deleted fails when it is called, as a {name} module does.
		if s, err := p.scripts.Find(b.(binding).module); s != nil || err != nil {
			bindings = append(bindings, b.(binding))
		}
	}
	err := r.namespaces().clashes()
	errs := []error{err}
	for _, v := range p.vms {
		for _, b := range bindings {
			err := b.check(ctx, r, v)
			if errors.Is(err, errRetired) {
				return r.Check(ctx)
			}
			errs = append(errs, err)
			if err != nil && ctx != nil && ctx.Err() != nil {
				break
			}
		}
		if err := errors.Join(errs...); err != nil {
			return err // the other VMs would say the same
		}
	}
	return nil
}

// Reload replaces the pool with one that has read every script again.
func (r *Registry) Reload(ctx context.Context) error {
	if err := r.usable(); err != nil {
		return err
	}
	if ctx == nil {
		ctx = context.Background()
	}
	select {
	case r.reloading <- struct{}{}:
		defer func() { <-r.reloading }()
	case <-ctx.Done():
		return ctx.Err()
	}

	old := r.pool.Load()
	next := r.newPool(r.newLibrary(), len(old.vms))
	r.addStrays(next.vms...) // a script may call Go, and Go a site, while it loads
	spare := next
	defer func() { spare.retire() }()

	var errs []error
	for _, module := range old.scripts.Modules() {
		_, err := next.scripts.Find(module)
		errs = append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	if err := errors.Join(r.check(ctx, next), ctx.Err()); err != nil {
		return err
	}

	r.changing.Lock()
	defer r.changing.Unlock()
	if r.closed.Load() {
		return ErrClosed
	}
	r.addStrays(old.vms...)
	r.pool.Store(next)
	r.dropStrays(next.vms...)
	spare = old
	return nil
}

// Close lifts the patches, and frees each VM as soon as no call is using it.
func (r *Registry) Close() error {
	if err := r.usable(); errors.Is(err, errZeroRegistry) {
		return err
	}
	r.changing.Lock()
	defer r.changing.Unlock()
	if r.closed.Swap(true) {
		return nil
	}
	r.setPatches(nil)
	p := r.pool.Load()
	p.retire()
	return nil
}

// take gives the goroutine a VM for a site: the one that it holds already, or
// else any of the current pool.
func (r *Registry) take(ctx context.Context) (turn, error) {
	me := goid.Get()
	for {
		p := r.pool.Load()
		if p == nil {
			return turn{}, errZeroRegistry
		}
		if v := r.heldBy(me, p, nil); v != nil {
			return turn{vm: v, again: true}, nil
		}
		t, err := p.take(ctx, me, nil)
		if err != nil {
			return turn{}, err
		}
		if t.vm != nil {
			if t.lender != nil || !p.retired.Load() {
				return t, nil
			}
			t.end()
		}
		if r.closed.Load() {
			return turn{}, ErrClosed
		}
	}
}

// heldBy returns the VM of a goroutine's innermost call, unless that is except.
// It may hold several, having called a function that another one made.
func (r *Registry) heldBy(goroutine int64, current *pool, except *vm) *vm {
	if strays := r.strays.Load(); strays != nil {
		for _, v := range *strays {
			if v.owner.Load() == goroutine && v != except && !v.top.away {
				return v
			}
		}
	}
	for _, v := range current.vms {
		if v.owner.Load() == goroutine && v != except && !v.top.away {
			return v
		}
	}
	return nil
}

// A serialWriter lets any number of VMs print to one writer.
type serialWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (w *serialWriter) Write(p []byte) (int, error) {
	if w.to == nil {
		return os.Stdout.Write(p)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(p)
}
