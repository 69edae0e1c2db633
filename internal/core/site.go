package core

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"github.com/luaweave/luaweave/internal/script"
)

// A Site is the static description of a woven function, or of a method of an
// [Interface].
type Site struct {
	Package  *Package
	Module   string // empty if each call names one
	Function string
	Lower    string // of an interface's method: its other name

	Run     bool
	Globals []string // of a run with no Function: the names of the arguments

	number atomic.Int32
}

var siteNumbers atomic.Int32

func (s *Site) enter(ctx context.Context) (*Call, *engine.Ref, error) {
	r := s.Package.registry()
	if r == nil {
		return nil, nil, label{s.Module, s.Function}.wrap(s.Package.errNilRegistry())
	}
	c, err := r.enter(ctx, r, label{s.Module, s.Function})
	if err != nil {
		return nil, nil, err
	}
	if callee := c.vm.resolved(s); callee != nil {
		return c, callee, nil
	}
	return binding{s, s.Module}.callee(c)
}

// resolved returns a site's function, or nil if the VM has yet to find it.
func (v *vm) resolved(s *Site) *engine.Ref {
	if n := uint(s.number.Load()); n < uint(len(v.sites)) {
		return v.sites[n]
	}
	return nil
}

// In returns the site as it is for one module.
func (s *Site) In(module string) Target { return &moduleSite{binding: binding{s, module}} }

// A moduleSite is a site whose module is chosen at run time.
type moduleSite struct {
	binding
	registry *Registry // nil for that of the site's package
}

func (s *moduleSite) enter(ctx context.Context) (*Call, *engine.Ref, error) {
	r := s.registry
	if r == nil {
		if r = s.site.Package.registry(); r == nil {
			return nil, nil, s.label().wrap(s.site.Package.errNilRegistry())
		}
	}
	c, err := r.enter(ctx, r, s.label())
	if err != nil {
		return nil, nil, err
	}
	return s.callee(c)
}

// A binding is a site and its module, which together resolve to a Lua function.
type binding struct {
	site   *Site
	module string
}

func (b binding) label() label { return label{b.module, b.site.Function} }

// callee finishes Target.enter. If the binding does not resolve, it leaves c.
func (b binding) callee(c *Call) (_ *Call, ref *engine.Ref, err error) {
	if ref = c.vm.bound[b]; ref != nil {
		return c, ref, nil
	}
	defer func() {
		if ref == nil {
			c.leave()
		}
	}()
	ref, err = b.resolve(c, false)
	return c, ref, err
}

// resolve finds the function and caches it. To verify a run, it runs the file
// and looks for the function, which is otherwise left to each call.
func (b binding) resolve(c *Call, verify bool) (ref *engine.Ref, err error) {
	s, v := b.site, c.vm
	resolver, push := v.prelude.invoker, func(c *Call) {
		method, _ := script.ParseMethod(s.Function)
		c.Push(c.strings(method.Path))
		c.Push(c.Bool(method.Self))
		c.Push(c.Bool(s.Module != ""))
	}
	switch {
	case s.Run:
		resolver, push = v.prelude.runner, func(c *Call) {
			c.Push(c.String(s.Function))
			c.Push(c.strings(s.Globals))
			c.Push(c.Bool(verify))
		}
	case s.Lower != "":
		resolver, push = v.prelude.method, func(c *Call) { c.Push(c.strings([]string{s.Function, s.Lower})) }
	}
	err = c.ask(resolver, &shallow, func(c *Call) {
		c.Push(c.String(b.module))
		push(c)
	}, func(c *Call) { ref = c.lua.Hold(c.Result(0)) })
	if err != nil {
		return nil, err
	}
	v.bound[b] = ref
	if s.Module != "" {
		n := contract.Number(&s.number, &siteNumbers)
		if n >= len(v.sites) {
			v.sites = slices.Grow(v.sites, n+1-len(v.sites))[:n+1]
		}
		v.sites[n] = ref
	}
	return ref, nil
}

// check resolves the binding on a VM that it gets from the taker.
func (b binding) check(ctx context.Context, r *Registry, from taker) error {
	c, err := r.enter(ctx, from, b.label())
	if err != nil {
		return err
	}
	defer c.leave()
	if c.vm.bound[b] == nil || b.site.Run {
		_, err = b.resolve(c, true)
	}
	return err
}
