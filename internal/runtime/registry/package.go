package registry

import (
	"context"
	"errors"
	"fmt"

	"github.com/luaweave/luaweave/internal/runtime/call"
	"github.com/luaweave/luaweave/internal/runtime/program"
)

// This file leads from a package, and from its sites, to a registry.

// Defaults are the options of a private registry. Package siteregistry sets them.
var Defaults Options

// Serves implements [program.Registry].
func (r *Registry) Serves(p *program.Package) bool { return r.core.Serves(p) }

// Serves implements [program.Registry].
func (c *core) Serves(p *program.Package) bool {
	if c.owner != nil { // it must not read others' variables, which they may be assigning
		return p == c.owner
	}
	return p.Registry.Get != nil && c.descendsFrom(Of(p))
}

// descendsFrom reports whether c is that of a registry, which may be nil or zero, or of a fork of it.
func (c *core) descendsFrom(r *Registry) bool {
	return c != nil && r != nil && r.core != nil && c.runner.DescendsFrom(&r.core.runner)
}

// Of returns a package's registry as of now, which is nil if its variable is.
func Of(p *program.Package) *Registry {
	if p.Registry.Get != nil {
		return p.Registry.Get().(*Registry)
	}
	if p.Private.Load() == nil {
		p.Private.CompareAndSwap(nil, newRoot(Defaults, p))
	}
	return p.Private.Load().(*Registry)
}

func errNil(p *program.Package) error {
	return fmt.Errorf("the //lua:registry variable %s.%s is nil; assign it siteregistry.New(…) before the first call", p.Path, p.Registry.Name)
}

// OfFolder returns the registry of the package whose source is in dir, as Go's stack
// traces name that.
func OfFolder(dir string) (*Registry, error) {
	p := program.InFolder(dir)
	if p == nil {
		return nil, fmt.Errorf("the package in %s has no //lua: directives, and so no registry of its own", dir)
	}
	if r := Of(p); r != nil {
		return r, nil
	}
	return nil, errNil(p)
}

// Begin is [call.Target.Begin] for a fixed site, which needs at most a registry from its parameters.
func Begin(ctx context.Context, s *program.Site, parameter *Registry) (*call.Invocation, error) {
	r, _ := s.Package.Private.Load().(*Registry) // Of, spelt out
	if get := s.Package.Registry.Get; get != nil {
		r = get().(*Registry)
	}
	if s.TakesRegistry && parameter != nil && parameter.core.descendsFrom(r) {
		r = parameter
	} else if s.TakesRegistry {
		r = nil
	}
	if r != nil && r.core != nil {
		if begun := r.core.runner.EnterQuickly(ctx, r, s); begun != nil {
			return begun, nil
		}
	}
	return Route(&call.Target{Site: s}, parameter).Begin(ctx)
}

// Route gives a site's target its registry: the package's, or else the parameter if it has one.
func Route(t *call.Target, parameter *Registry) *call.Target {
	p := t.Site.Package
	own, r := Of(p), parameter
	if !t.Site.TakesRegistry {
		r = own
	}
	switch {
	case own == nil:
		t.On(nil, nil, errNil(p))
	case r == nil:
		t.On(nil, nil, errors.New("the registry parameter is nil; pass the package's registry, or a fork of it"))
	case r == own && r.core == nil:
		t.On(nil, nil, errZero)
	case !r.core.descendsFrom(own):
		t.On(nil, nil, fmt.Errorf("the registry parameter is neither the registry of %s nor a fork of it", p.Path))
	default:
		t.On(&r.core.runner, r, nil)
	}
	return t
}
