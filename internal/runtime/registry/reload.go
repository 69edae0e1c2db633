package registry

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/goroutine"
	"github.com/luaweave/luaweave/internal/runtime/pool"
	"github.com/luaweave/luaweave/internal/runtime/scripts"
)

// Check resolves every site on every VM.
func (r *Registry) Check(ctx context.Context) error {
	for {
		if err := r.Usable(); err != nil {
			return err
		}
		current := r.version.Load()
		if current == closed {
			continue
		}
		inUse := slices.DeleteFunc(current.inUse(), func(b binding) bool { return b.site.Run })
		if err := r.check(ctx, current, append(r.fixedSites(), inUse...), true); !errors.Is(err, errReplaced) {
			return err
		}
	}
}

// fixedSites returns the bindings that the program's source names, and that can
// run on the registry.
func (r *Registry) fixedSites() (bindings []binding) {
	for _, u := range r.units() {
		for _, s := range u.Sites {
			if s.isFixed() && (s.TakesRegistry || !r.IsFork()) {
				bindings = append(bindings, s.binding())
			}
		}
	}
	return bindings
}

// check resolves bindings on each VM of a version. With whole, it also looks for
// the faults that no binding need show.
func (r *Registry) check(ctx context.Context, v *version, bindings []binding, whole bool) error {
	var errs []error
	if whole {
		errs = append(errs, r.namespaces().clashes())
		if o := &r.options; o.Prelude != "" || o.Setup != nil || len(o.Globals) > 0 {
			if err := r.checkOn(ctx, v, v.fleet.vms[0], binding{module: o.Prelude}); err != nil {
				return errors.Join(append(errs, err)...) // every binding would say the same
			}
		}
	}
	seen := map[binding]bool{}
	bindings = slices.DeleteFunc(bindings, func(b binding) (drop bool) {
		if drop, seen[b] = seen[b], true; drop || b.site.Module != "" {
			return drop
		}
		// A script that no site names may be deleted. Its calls then fail.
		s, err := v.library.Find(ctx, b.module, scripts.Cached)
		return s == nil && err == nil
	})
	for _, on := range v.fleet.vms {
		for _, b := range bindings {
			err := r.checkOn(ctx, v, on, b)
			if errs = append(errs, err); err != nil && (ctx != nil && ctx.Err() != nil || errors.Is(err, errReplaced)) {
				break
			}
		}
		if err := errors.Join(errs...); err != nil {
			return err // the other VMs would say the same
		}
	}
	return nil
}

// checkOn resolves a binding on one VM. With no site, it makes the invoke sites' world.
func (r *Registry) checkOn(ctx context.Context, v *version, on *vm, b binding) error {
	call, err := r.enter(ctx, request{label: b.label(), vm: on, version: v, internal: true})
	if err != nil {
		return err
	}
	defer call.leave(nil)
	if b.site == nil {
		return call.Try(func() { call.Ask(call.Prelude("worlds.main"), &convert.Shallow, call.pushVersion, nil) })
	}
	if call.instance.resolved(b) == nil || b.site.Run {
		_, err = call.resolve(b, nil, true)
	}
	return err
}

// Reload switches the registry, and then each fork that shares its scripts, to a
// version that has read every script again.
func (r *Registry) Reload(ctx context.Context) error {
	if err := r.Usable(); err != nil {
		return err
	}
	if ctx == nil {
		ctx = context.Background()
	}
	var tally forkTally
	if err := r.reload(ctx, r.NewLibrary(), true, &tally); err != nil {
		return err
	}
	return tally.err()
}

// reload moves r to a library, and then its forks. One that is only being moved
// along has no need to resolve more than it has used.
func (r *Registry) reload(ctx context.Context, library *scripts.Library, whole bool, forks *forkTally) error {
	if err := r.reloading.Take(ctx, goroutine.ID()); errors.Is(err, pool.ErrCircular) {
		return errors.New("the scripts cannot be reloaded from inside their own reload")
	} else if err != nil {
		return err
	}
	defer r.reloading.Release()
	old := r.version.Load()
	if old == closed {
		return ErrClosed
	}
	if forks.from == nil {
		forks.from = old.library
	}
	if whole || old.library != forks.from {
		if err := recompile(ctx, old.library, library); err != nil {
			return err
		}
	}
	var bindings []binding
	if whole {
		bindings = r.fixedSites()
	}
	bindings = append(bindings, old.inUse()...)
	err := r.switchTo(ctx, old, library, bindings, whole)
	if errors.Is(err, errKeeping) {
		err = r.switchTo(ctx, old, library, bindings, whole)
	}
	if err != nil {
		return err
	}
	for _, fork := range r.liveForks() {
		if fork.sharesScripts() && fork.Usable() == nil && fork.version.Load().library != library {
			if err := fork.reload(ctx, library, false, forks); !fork.isClosed() {
				forks.add(err)
			}
		}
	}
	return nil
}

// recompile finds in a new library every script that the old one has.
func recompile(ctx context.Context, old, next *scripts.Library) error {
	var errs []error
	modules := old.Modules()
	for _, module := range slices.Sorted(maps.Keys(modules)) {
		if _, err := next.Find(ctx, module, modules[module]); err != nil && !slices.ContainsFunc(errs, sameText(err)) {
			errs = append(errs, err)
		}
		if ctx.Err() != nil {
			return errors.Join(append(errs, ctx.Err())...)
		}
	}
	return errors.Join(errs...)
}

func sameText(err error) func(error) bool {
	return func(other error) bool { return other.Error() == err.Error() }
}

// errKeeping says that the old version began to keep tables while new VMs were being checked.
var errKeeping = errors.New("the scripts keep tables")

// switchTo checks a new version, and makes it the current one or rejects it.
func (r *Registry) switchTo(ctx context.Context, old *version, library *scripts.Library, bindings []binding, whole bool) (err error) {
	var kept *fleet
	if old.fleet.fate.Load() == keeping {
		kept = old.fleet
	}
	r.mu.Lock()
	r.serial = max(r.serial, old.number) + 1
	next := r.newVersion(r.serial, library, kept)
	if kept == nil {
		r.root.spread.Store(true)
		r.addStrays(next.fleet.vms...) // a script may call Go, and Go a site, while it loads
	}
	r.mu.Unlock()

	accepted := false
	defer func() {
		next.rejected.Store(!accepted)
		switch {
		case kept != nil:
			kept.attend()
		case accepted:
			old.fleet.retire()
			next.fleet.attend()
		default:
			next.fleet.retire()
		}
	}()
	if err := r.check(ctx, next, slices.Clone(bindings), whole); err != nil || ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.isClosed():
		return ErrClosed
	case kept != nil:
	case !old.fleet.decide(replaced):
		return errKeeping
	default:
		r.addStrays(old.fleet.vms...)
	}
	r.version.Store(next)
	r.dropStrays(next.fleet.vms...)
	accepted = true
	return nil
}

// A forkTally counts the forks that a reload has tried to move.
type forkTally struct {
	from          *scripts.Library // that the reload has compiled anew
	tried, failed int
	reasons       []error // a few that differ
}

func (t *forkTally) add(err error) {
	if t.tried++; err == nil {
		return
	}
	if t.failed++; len(t.reasons) < 10 && !slices.ContainsFunc(t.reasons, sameText(err)) {
		t.reasons = append(t.reasons, err)
	}
}

func (t *forkTally) err() error {
	if t.failed == 0 {
		return nil
	}
	return fmt.Errorf("the registry was reloaded, but %d of its %d forks failed, and each such fork keeps its version: %w", t.failed, t.tried, errors.Join(t.reasons...))
}
