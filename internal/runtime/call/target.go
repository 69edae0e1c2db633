package call

import (
	"cmp"
	"context"
	"errors"

	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/program"
	"github.com/luaweave/luaweave/internal/runtime/scripts"
)

// A Target is a Lua function that Go is about to call: that of a site, as the call's
// parameters say, or one that Go holds.
type Target struct {
	Site     *program.Site
	Module   string
	Script   *Script
	Function string

	runner  *Runner // of a site; see On
	owner   Owner
	refusal error
	near    *held // a Value among the arguments

	held   *held
	table  *Implementation // that has the function as a method
	method int
	given  *held // what an export may have been given, if that is not held itself
}

// On says which registry a site's call is to run on, or why there is none.
func (t *Target) On(r *Runner, owner Owner, refusal error) {
	t.runner, t.owner, t.refusal = r, owner, refusal
}

// Begin takes a VM and opens a call, which the caller must end by deferring
// [Invocation.End]. The context may be nil. For an optional method that is absent, it
// returns neither a call nor an error.
func (t *Target) Begin(ctx context.Context) (*Invocation, error) {
	if s := t.Site; t.runner != nil && t.near == nil && s.IsFixed() {
		if call := t.runner.EnterQuickly(ctx, t.owner, s); call != nil {
			return call, nil
		}
	}
	call, callee, err := t.enter(ctx)
	if call != nil {
		call.stack.vm.lua.Begin(callee)
	}
	return call, err
}

// Notify is Begin for a function that Go holds, and that has no results at all. Its caller
// may be a timer, so it panics with a failure only where Lua gets that as an error: on an
// export's own goroutine. Elsewhere OnError gets it. A closed registry's does nothing.
func (t *Target) Notify(ctx context.Context) *Invocation {
	call, err := t.Begin(ctx)
	r, on := t.runner, (*VM)(nil)
	if h := cmp.Or(t.held, t.given); h != nil {
		r, on = h.instance.vm.runner, h.instance.vm
	}
	switch {
	case call != nil:
		call.reports = call.around.within(on) == nil
	case err == nil, errors.Is(err, errRejected), errors.Is(err, ErrClosed) && r.isClosed():
	case innermost().within(on) != nil:
		panic(err)
	default:
		r.Report(err)
	}
	return call
}

func (v *VM) newScope() uint64 {
	v.runs++
	return v.runs
}

// enter takes a VM, and returns the function to call on it.
func (t *Target) enter(ctx context.Context) (*Invocation, *engine.Ref, error) {
	if t.table != nil {
		return t.table.enter(ctx, t.method)
	}
	if h := t.held; h != nil {
		call, err := h.enter(ctx, h.label, h.instance, cmp.Or(t.given, h))
		return call, h.ref, err
	}
	s := t.Site
	b := binding{site: s, module: s.Module, function: s.Function}
	if b.module == "" {
		b.module = t.Module
	}
	if s.TakesFunction {
		b.function = t.Function
	}
	if t.Script != nil && t.Script.compiled != nil {
		b.module, b.script = t.Script.compiled.Path, t.Script.number
	}
	if t.refusal == nil && t.near == nil && !s.TakesScript && !s.IsFixed() {
		if call := t.runner.EnterQuickly(ctx, t.owner, nil); call != nil {
			if callee := call.instance.resolved(b); callee != nil && callee != absent {
				if call.name(b.label()); s.Run {
					call.scope = call.stack.vm.newScope()
				}
				return call, callee, nil
			}
			call.vacate()
		}
	}
	return t.enterSlowly(ctx, b)
}

func (t *Target) enterSlowly(ctx context.Context, b binding) (*Invocation, *engine.Ref, error) {
	q := request{label: b.label(), runner: t.runner, owner: t.owner}
	if err := t.place(&q); err != nil {
		return nil, nil, Wrap(q.label, err)
	}
	e := entry{script: t.Script}
	if err := e.prepare(ctx, &q); err != nil {
		return nil, nil, err
	}
	for wasRead := false; ; wasRead = true {
		call, err := e.take(&q)
		if err != nil {
			return nil, nil, err
		}
		callee := call.instance.resolved(b)
		if library := call.instance.version.Library; callee == nil && !wasRead && b.script == 0 && call.outer == &call.stack.base && library.MayWait(b.module) {
			call.vacate()
			if err := e.readAhead(library, b); err != nil {
				return nil, nil, e.fail(&q, err)
			}
			continue
		}
		if callee == nil {
			if callee, err = call.resolveOrLeave(b, q.vm == nil && e.around == nil && len(e.line) == 0); err != nil {
				return nil, nil, err
			}
		}
		switch callee {
		case nil:
			continue
		case absent:
			call.leave(nil)
			return nil, nil, nil
		}
		if b.site.Run {
			call.scope = call.stack.vm.newScope()
		}
		return call, callee, nil
	}
}

// place moves a site's request to where its arguments live, and reports why it cannot run.
func (t *Target) place(q *request) error {
	if t.refusal != nil {
		return t.refusal
	}
	if t.near != nil {
		switch home := t.near.instance.vm; {
		case home.runner.isClosed():
			return closedError("an argument is a Value of a registry that is closed")
		case home.runner == q.runner, !t.Site.TakesRegistry && t.Site.Package != nil && home.runner.DescendsFrom(q.runner):
			q.runner, q.owner, q.vm = home.runner, t.near.owner, home
		default:
			return errors.New("an argument is a Value of another registry than the call's")
		}
	}
	if t.Site.TakesScript {
		return t.Script.refusal(q.runner)
	}
	return nil
}

// readAhead reads a binding's script with the VM free, since Options.Scripts may be slow.
func (e *entry) readAhead(library *scripts.Library, b binding) error {
	e.makeTimeout()
	s, err := library.Find(e.stop, b.module, scripts.Cached)
	if s == nil && err == nil && (b.site.Module == "" || b.site.Run) { // or it may be a built-in module
		return missingModule(b.module)
	}
	return err
}

// resolveOrLeave returns the binding's function, or leaves the call. If a reload has overtaken
// the loading of a module that keeps tables, and the call may move, it only vacates the VM.
func (call *Invocation) resolveOrLeave(b binding, mayMove bool) (callee *engine.Ref, err error) {
	defer func() {
		if callee == nil && mayMove && errors.Is(err, errKeepsTooLate) {
			err = nil
			call.vacate()
		} else if callee == nil {
			call.leave(err)
		}
	}()
	if callee, err = call.resolve(b, call.script, false); err != nil {
		return nil, err
	}
	return callee, nil
}
