package call

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/pool"
)

// This file takes a VM from one version to the next, and to its end.

// handlerTime bounds a handler if there is no Options.Timeout.
const handlerTime = 10 * time.Second

// A handler is a function that a script gave to on_unload, or an upgrade.
type handler struct {
	f        *engine.Ref
	instance *instance
	load     *load // that registered it, if any
	upgrades *kept // nil for on_unload
}

// alert tells the VM, and the calls that wait for it, that its runner has changed.
func (v *VM) alert() {
	v.due.Store(true)
	v.lock.Recheck()
}

// Attend runs the handlers that are due, if the VM is idle. If not, they run when it is.
func (v *VM) Attend(ctx context.Context) { v.attend(ctx, false) }

func (v *VM) attend(ctx context.Context, wait bool) {
	var e entry
	e.surround(ctx, &request{runner: v.runner, vm: v})
	defer e.finish(nil, nil)
	if !v.lock.TryTake(e.id) {
		if !wait {
			return
		}
		// From inside a call of the VM this is a deadlock, and the end of that call attends.
		if _, err := pool.Take(ctx, pool.Claim{ID: e.id, Locks: []*pool.Lock{&v.lock}, PartOf: e.line.calls}); err != nil {
			return
		}
	}
	v.runHandlers(&e)
}

// handOver is for the holder of the lock. If there are handlers to run or failures to report,
// it passes the lock to a new goroutine, since the caller may hold locks that those need.
func (v *VM) handOver() bool {
	if v.advance(); len(v.handlers)+len(v.reports) == 0 {
		if v.windDown() {
			v.life.Release()
		}
		return false
	}
	v.lock.Pass(pool.Anonymous)
	go func() {
		e := entry{id: outermostID()}
		v.lock.Pass(e.id)
		v.runHandlers(&e)
	}()
	return true
}

// runHandlers is given the lock, and lets go of it.
func (v *VM) runHandlers(e *entry) {
	var next []handler
	defer func() {
		if len(next) > 0 { // one has ended the goroutine
			v.handlers = append(next, v.handlers...)
			v.due.Store(true)
		}
		reports, closed := v.reports, len(next) == 0 && v.windDown()
		v.reports = nil
		v.release()
		if closed {
			v.life.Pass(e.id)
			defer v.life.Release()
		}
		for _, err := range reports {
			v.runner.Report(err)
		}
	}()
	for v.advance(); len(v.handlers) > 0; v.advance() {
		v.use(nil)
		for next, v.handlers = v.handlers, nil; len(next) > 0; {
			h := next[0]
			next = next[1:]
			v.run(h, e)
		}
	}
}

// advance ends the instances that are over, and lets the group's version serve.
func (v *VM) advance() {
	r := v.runner
	v.due.Store(false)
	r.mu.Lock()
	closed, version := r.isClosed(), v.group.version
	stage := version.stage.Load()
	over := slices.DeleteFunc(slices.Clone(v.instances), func(in *instance) bool { return !closed && !in.version.isOver() })
	r.mu.Unlock()
	if v.ending = closed || stage >= replaced; v.lua == nil || closed && !v.isIdle() {
		return
	}
	for _, in := range over {
		in.end()
	}
	if !v.ending {
		if v.serving = v.instanceOf(version); stage == serving && !v.serving.live {
			v.serving.goLive()
		}
	}
}

// windDown closes an ending VM that no call needs, and reports whether it did. One whose
// functions Go may still call is left to the garbage collector.
func (v *VM) windDown() bool {
	if !v.ending || v.lua == nil || !v.isIdle() || len(v.instances) > 0 {
		return false
	}
	if v.pins > 0 && !v.runner.isClosed() && v.serving != nil && v.serving.version.stage.Load() != rejected {
		return false
	}
	v.close()
	return true
}

// run runs a handler on the VM's stack, in the place of an entry but with bounds of its own.
func (v *VM) run(h handler, place *entry) {
	defer v.lua.Release(h.f)
	version, name, limit := h.instance.version, "on_unload", cmp.Or(v.runner.config.Timeout, handlerTime)
	if h.upgrades != nil {
		if !h.upgrades.isOlderThan(version) {
			return
		}
		name, limit = "upgrade", version.upgradeTime(limit)
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	if hold := inspection.hold.Load(); hold != nil {
		ctx = (*hold)(ctx)
	}
	call := v.stack.pushAs(ctx, place, h.instance)
	defer call.pop()
	call.named, call.handling = Label{Function: name}, true
	// No call may find a version half handed over, and runHandlers must end with the lock.
	if s := call.stack; call == s.outermost() {
		s.pinned, s.used = !v.ending || place.line.nearest(func(p *parent) bool { return p.stack.vm == v }) != nil, true
	}
	switch err := cmp.Or(call.Try(func() { call.Ask(h.f, &convert.Shallow, nil, nil) }), call.settle()); {
	case err == nil && h.upgrades != nil:
		h.upgrades.number = version.Library.Number
	case err != nil && (h.upgrades == nil || !version.tellReload(err)):
		v.report(err)
	}
}

// report has a failure reach OnError once the VM is free.
func (v *VM) report(err error) {
	v.reports = append(v.reports, err)
	v.due.Store(true)
}

// upgradeTime shortens a limit to the deadline of a Reload that is waiting.
func (v *Version) upgradeTime(limit time.Duration) time.Duration {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.handover == nil || v.handover.deadline.IsZero() {
		return limit
	}
	return min(limit, time.Until(v.handover.deadline))
}

// tellReload gives an upgrade's failure to Reload, unless that has returned.
func (v *Version) tellReload(err error) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.handover != nil {
		v.handover.failures = append(v.handover.failures, err)
	}
	return v.handover != nil
}
