package core

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"github.com/luaweave/luaweave/internal/spell"
)

// A patchSet is the patches in force. It is replaced whole, so that all of a
// patch's targets change at one instant.
type patchSet struct {
	byModule map[string]*patch
	byTarget map[*Hotfix]*patch
}

var patchStub = Stub{Take: []*contract.Shape{{Kind: contract.List}}}

// Patch reads a module afresh and applies it, in place of its earlier version.
func (r *Registry) Patch(ctx context.Context, module string) error {
	l := label{module: module}
	if err := r.usable(); err != nil {
		return l.wrap(err)
	}
	p := newPatch(r, module)
	spare := p
	defer func() { spare.retire() }()

	names, err := p.targetNames(ctx)
	if err != nil {
		return err
	}
	if p.targets, err = r.findTargets(names); err != nil {
		return l.wrap(err)
	}

	r.changing.Lock()
	defer r.changing.Unlock()
	if r.closed.Load() {
		return l.wrap(ErrClosed)
	}
	patches := r.patchesByModule()
	for _, other := range patches {
		for _, h := range p.targets {
			if other.module != module && slices.Contains(other.targets, h) {
				return l.wrap(fmt.Errorf("%s is patched by %s; Unpatch that first", h.Name, other.module))
			}
		}
	}
	patches[module], spare = p, nil
	r.setPatches(patches)
	return nil
}

func (p *patch) targetNames(ctx context.Context) (names []string, err error) {
	c, err := p.registry.enter(ctx, p, label{module: p.module})
	if err != nil {
		return nil, err
	}
	defer c.leave()
	err = c.askLoading(c.vm.prelude.patch, &patchStub, func(c *Call) { c.Push(c.String(p.module)) }, func(c *Call) {
		names = c.readStrings(c.Result(0))
	})
	return names, err
}

func (r *Registry) findTargets(names []string) ([]*Hotfix, error) {
	known := map[string][]*Hotfix{}
	for _, u := range r.units() {
		for _, h := range u.Hotfixes {
			known[h.Name] = append(known[h.Name], h)
		}
	}
	var targets []*Hotfix
	var errs []error
	for _, name := range names {
		switch found := known[name]; {
		case len(found) == 0:
			errs = append(errs, missingFunction(fmt.Sprintf("%q is not a //lua:hotfix function of this registry%s",
				name, spell.Hint(name, slices.Collect(maps.Keys(known))))))
		case len(found) > 1:
			errs = append(errs, fmt.Errorf("%q is ambiguous: packages %s and %s both have it", name, found[0].Package.Path, found[1].Package.Path))
		case found[0].orig == nil:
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
func (r *Registry) Unpatch(module string) error {
	l := label{module: module}
	if err := r.usable(); err != nil {
		return l.wrap(err)
	}
	r.changing.Lock()
	defer r.changing.Unlock()
	patches := r.patchesByModule()
	if patches[module] == nil {
		return l.wrap(missingFunction("no such patch is in force" + spell.Hint(module, r.Patches())))
	}
	delete(patches, module)
	r.setPatches(patches)
	return nil
}

// Patches returns the modules of the patches in force, sorted.
func (r *Registry) Patches() []string {
	if r == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(r.patchesByModule()))
}

// patchesByModule returns a map that the caller may change.
func (r *Registry) patchesByModule() map[string]*patch {
	if set := r.patches.Load(); set != nil {
		return maps.Clone(set.byModule)
	}
	return map[string]*patch{}
}

// setPatches puts exactly these patches in force. The caller holds r.changing.
func (r *Registry) setPatches(byModule map[string]*patch) {
	next := &patchSet{byModule: map[string]*patch{}, byTarget: map[*Hotfix]*patch{}}
	for module, p := range byModule {
		next.byModule[module] = p
		for _, h := range p.targets {
			next.byTarget[h] = p
			h.last.Store(p)
			h.holders.Add(1)
		}
	}
	if old := r.patches.Swap(next); old != nil {
		for h := range old.byTarget {
			h.holders.Add(-1)
		}
		for module, p := range old.byModule {
			if byModule[module] != p {
				p.retire()
			}
		}
	}
}
