package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/goroutine"
	"github.com/luaweave/luaweave/internal/runtime/scripts"
)

// A Site is the static description of a woven function, or of a method of an
// [Interface].
type Site struct {
	Package  *Package
	Module   string // empty if each call names one
	Function string

	TakesRegistry bool
	TakesScript   bool // in place of a module's name
	TakesFunction bool

	Run     bool
	Config  bool     // a run whose result may be its globals
	Globals []string // of a run with no function: the names of the arguments

	Lower    string // of an interface's method: its other name
	Optional bool

	number atomic.Int32
}

func (s *Site) isFixed() bool    { return s.Module != "" && !s.TakesFunction }
func (s *Site) binding() binding { return binding{site: s, module: s.Module, function: s.Function} }

// Begin takes a VM and opens a call, which the caller must end by deferring
// [Invocation.End]. The context may be nil.
func (s *Site) Begin(ctx context.Context) (*Invocation, error) {
	r := s.Package.private.Load()
	if get := s.Package.Registry.Get; get != nil {
		r = get()
	}
	if call := s.beginQuickly(ctx, r); call != nil {
		return call, nil
	}
	return (&Destination{Site: s}).beginSlowly(ctx)
}

// beginQuickly is the commonest call, spelt out: a site that is resolved finds the
// registry's only VM free, and is part of no other call. Otherwise it returns nil.
func (s *Site) beginQuickly(ctx context.Context, r *Registry) *Invocation {
	if r == nil {
		return nil
	}
	current := r.version.Load()
	if current == nil || current.quick == nil || r.unusual.Load() != 0 {
		return nil
	}
	var stop context.Context
	if ctx != nil && ctx.Done() != nil {
		if stop = ctx; ctx.Err() != nil {
			return nil
		}
	}
	v := current.quick
	if !v.slot.TryTake(goroutine.ID()) {
		return nil
	}
	if in := v.serving; in != nil && in.version == current {
		if callee := in.resolvedSite(s); callee != nil {
			r.countQuickCall()
			call := v.stack.push()
			call.label, call.instance, call.ctx, call.stop = Call{s.Module, s.Function}, in, ctx, stop
			if call.quick, call.open = true, true; s.Run {
				call.scope = v.newScope()
			}
			v.lua.Begin(callee)
			return call
		}
	}
	v.release()
	return nil
}

func (v *vm) newScope() uint64 {
	v.runs++
	return v.runs
}

// A Destination is a Lua function that Go is about to call: that of a site, as the
// call's parameters say, or one that Go holds.
type Destination struct {
	Site     *Site
	Registry *Registry
	Module   string
	Script   *Script
	Function string

	held *held
	vm   *vm // where its arguments live
}

// Begin is like [Site.Begin]. For an optional method that is absent, it returns
// neither a call nor an error.
func (d *Destination) Begin(ctx context.Context) (*Invocation, error) {
	if s := d.Site; s != nil && s.isFixed() && d.vm == nil {
		r := s.Package.Current()
		if s.TakesRegistry && d.Registry.descendsFrom(r) {
			r = d.Registry
		} else if s.TakesRegistry {
			r = nil
		}
		if call := s.beginQuickly(ctx, r); call != nil {
			return call, nil
		}
	}
	return d.beginSlowly(ctx)
}

func (d *Destination) beginSlowly(ctx context.Context) (*Invocation, error) {
	call, callee, err := d.enter(ctx)
	if call != nil {
		call.begin(callee)
	}
	return call, err
}

func (d *Destination) binding() binding {
	s := d.Site
	b := binding{site: s, module: cmp.Or(s.Module, d.Module), function: cmp.Or(s.Function, d.Function)}
	if d.Script != nil && d.Script.compiled != nil {
		b.module, b.script = d.Script.compiled.Path, d.Script.number
	}
	return b
}

// registry returns where a site's call is to run.
func (d *Destination) registry() (*Registry, error) {
	s, r := d.Site, d.Registry
	if s.Package != nil { // or it is an interface's method, and Load has chosen
		own := s.Package.Current()
		switch {
		case own == nil:
			return nil, s.Package.errNilRegistry()
		case !s.TakesRegistry:
			r = own
		case r == nil:
			return nil, errors.New("the registry parameter is nil; pass the package's registry, or a fork of it")
		case !r.descendsFrom(own):
			return nil, fmt.Errorf("the registry parameter is neither the registry of %s nor a fork of it", s.Package.Path)
		}
	}
	if d.vm != nil {
		switch home := d.vm.registry; {
		case home.isClosed():
			return nil, closedError("an argument is a Value of a registry that is closed")
		case home == r, !s.TakesRegistry && s.Package != nil && home.descendsFrom(r):
			r = home
		default:
			return nil, errors.New("an argument is a Value of another registry than the call's")
		}
	}
	if s.TakesScript {
		return r, d.Script.refusal(r)
	}
	return r, nil
}

// enter takes a VM, and returns the function to call on it.
func (d *Destination) enter(ctx context.Context) (*Invocation, *engine.Ref, error) {
	if d.held != nil {
		return d.held.enter(ctx)
	}
	if d.Site == nil {
		return nil, nil, nil
	}
	b := d.binding()
	q := request{label: b.label(), vm: d.vm}
	r, err := d.registry()
	if err != nil {
		return nil, nil, Wrap(q.label, err)
	}
	call, err := r.enter(ctx, q)
	if err != nil {
		return nil, nil, err
	}
	call.entry.script = d.Script
	callee := call.instance.resolved(b)
	for callee == nil {
		if call, err = call.readAhead(b, &q); err != nil {
			return nil, nil, err
		}
		if callee, err = call.resolveOrLeave(b, d.Script, &q); err != nil {
			return nil, nil, err
		}
		if callee == nil { // it starts again, on the current version
			e := call.vacate()
			if call, err = r.takeOrFinish(&e, &q); err != nil {
				return nil, nil, err
			}
		}
	}
	if callee == absent {
		call.leave(nil)
		return nil, nil, nil
	}
	if b.site.Run {
		call.scope = call.stack.vm.newScope()
	}
	return call, callee, nil
}

// readAhead reads a binding's script with the VM free, since Options.Scripts may be
// slow. It returns the call anew, or leaves it.
func (call *Invocation) readAhead(b binding, q *request) (*Invocation, error) {
	r, library := call.stack.vm.registry, call.instance.version.library
	if b.script != 0 || call.entry.nested || !library.MayWait(b.module) {
		return call, nil
	}
	e := call.vacate()
	s, err := library.Find(e.stop, b.module, scripts.Cached)
	if s == nil && err == nil && (b.site.Module == "" || b.site.Run) { // or it may be a built-in module
		err = missingModule(b.module)
	}
	if err != nil {
		failure := Wrap(q.label, err)
		e.finish(r, failure)
		return nil, failure
	}
	return r.takeOrFinish(&e, q)
}

// resolveOrLeave returns the binding's function, or leaves the call. It does neither
// if a reload has overtaken the loading of a module that keeps tables.
func (call *Invocation) resolveOrLeave(b binding, script *Script, q *request) (callee *engine.Ref, err error) {
	if callee = call.instance.resolved(b); callee != nil {
		return callee, nil
	}
	overtaken := false
	defer func() {
		if callee == nil && !overtaken {
			call.leave(err)
		}
	}()
	callee, err = call.resolve(b, script, false)
	if errors.Is(err, errKeepsTooLate) && q.vm == nil && call.entry.around == nil && call.entry.host == nil {
		overtaken, err = true, nil
	}
	return callee, err
}
