package hotfix

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/luaweave/luaweave/internal/runtime/call"
	"github.com/luaweave/luaweave/internal/runtime/registry"
	"github.com/luaweave/luaweave/internal/spell"
)

// A set is the patches of one registry.
type set struct {
	registry *registry.Registry
	runner   *call.Runner
	inForce  atomic.Pointer[patches]

	mu     sync.Mutex // guards the replacement of inForce
	closed bool
}

// patches are those in force. They are replaced whole, so that all of a patch's
// targets change at one instant.
type patches struct {
	byModule map[string]*patch
	byTarget map[*Target]*patch
}

// setOf returns nil, and why, for a registry that cannot be used.
func setOf(r *registry.Registry) (*set, error) {
	runner, err := r.Runner()
	if err != nil {
		return nil, err
	}
	if r.IsFork() { // it has none, and a set would keep it from being freed
		return nil, errFork
	}
	s, ok := r.Attached(func() registry.Attachment {
		s := &set{registry: r, runner: runner}
		s.inForce.Store(new(patches))
		return s
	}).(*set)
	if !ok {
		return nil, call.ErrClosed
	}
	return s, nil
}

var errFork = errors.New("patches belong to the parent, since a Go function has one body; use the registry that this is a fork of")

// Patch reads a module afresh and applies it, in place of its earlier version.
func Patch(ctx context.Context, r *registry.Registry, module string) error {
	s, err := setOf(r)
	if err != nil {
		return call.Wrap(call.Label{Module: module}, err)
	}
	p := newPatch(s, module)
	names, err := p.targetNames(ctx)
	if err == nil {
		if p.targets, err = findTargets(r, names); err == nil {
			err = s.apply(p)
		}
		if err != nil {
			err = call.Wrap(call.Label{Module: module}, err)
		}
	}
	if err != nil {
		p.retire()
	}
	return err
}

func (s *set) apply(p *patch) error {
	return s.change(func(byModule map[string]*patch) error {
		for _, other := range byModule {
			for _, t := range p.targets {
				if other.module != p.module && slices.Contains(other.targets, t) {
					return fmt.Errorf("%s is patched by %s; Unpatch that first", t.Name, other.module)
				}
			}
		}
		byModule[p.module] = p
		return nil
	})
}

func findTargets(r *registry.Registry, names []string) ([]*Target, error) {
	known := map[string][]*Target{}
	for _, u := range unitsOf(r) {
		for _, t := range u.Targets {
			known[t.Name] = append(known[t.Name], t)
		}
	}
	var targets []*Target
	var errs []error
	for _, name := range names {
		switch found := known[name]; {
		case len(found) == 0:
			errs = append(errs, call.Missing(fmt.Sprintf("%q is not a //lua:hotfix function of this registry%s",
				name, spell.Hint(name, slices.Collect(maps.Keys(known))))))
		case len(found) > 1:
			errs = append(errs, fmt.Errorf("%q is ambiguous: packages %s and %s both have it", name, found[0].Package.Path, found[1].Package.Path))
		case found[0].body == nil:
			errs = append(errs, fmt.Errorf("%s was compiled as written, so it cannot be patched; build with `luaweave build`, not `go build`", name))
		default:
			targets = append(targets, found[0])
		}
	}
	if len(names) == 0 {
		errs = append(errs, errors.New("the patch replaces nothing"))
	}
	return targets, errors.Join(errs...)
}

// Unpatch lifts a patch.
func Unpatch(r *registry.Registry, module string) error {
	s, err := setOf(r)
	if err != nil {
		return call.Wrap(call.Label{Module: module}, err)
	}
	err = s.change(func(byModule map[string]*patch) error {
		if byModule[module] == nil {
			return call.Missing("no such patch is in force" + spell.Hint(module, slices.Collect(maps.Keys(byModule))))
		}
		delete(byModule, module)
		return nil
	})
	if err != nil {
		return call.Wrap(call.Label{Module: module}, err)
	}
	return nil
}

// Patches returns the modules of the patches in force, sorted.
func Patches(r *registry.Registry) []string {
	if s, _ := setOf(r); s != nil {
		return slices.Sorted(maps.Keys(s.inForce.Load().byModule))
	}
	return nil
}

// Close lifts the patches for good. Their VMs end with the registry's others.
func (s *set) Close() {
	_ = s.change(func(byModule map[string]*patch) error { // it fails only if it is closed already
		clear(byModule)
		s.closed = true
		return nil
	})
}

// change puts in force the patches that edit leaves, unless it fails.
func (s *set) change(edit func(byModule map[string]*patch) error) error {
	var lifted []*patch
	defer func() { // once unlocked, since a patch's on_unload may call Go
		for _, p := range lifted {
			p.retire()
		}
	}()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return call.ErrClosed
	}
	old, next := s.inForce.Load(), &patches{byModule: map[string]*patch{}, byTarget: map[*Target]*patch{}}
	maps.Copy(next.byModule, old.byModule)
	if err := edit(next.byModule); err != nil {
		return err
	}
	for _, p := range next.byModule {
		for _, t := range p.targets {
			next.byTarget[t] = p
			t.last.Store(p)
			t.holders.Add(1)
		}
	}
	s.inForce.Store(next)
	for t := range old.byTarget {
		t.holders.Add(-1)
	}
	for module, p := range old.byModule {
		if next.byModule[module] != p && !s.closed {
			lifted = append(lifted, p)
		}
	}
	return nil
}
