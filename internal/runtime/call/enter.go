package call

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/luaweave/luaweave/internal/runtime/goroutine"
	"github.com/luaweave/luaweave/internal/runtime/pool"
	"github.com/luaweave/luaweave/internal/runtime/program"
)

// This file is the one way into a VM.

// A request says where a call must run. With no VM, that is where the call around
// it runs, or else any VM of the current version.
type request struct {
	label    Label
	runner   *Runner
	owner    Owner
	vm       *VM
	instance *instance // nil for the one that is serving
	version  *Version  // for a check, which is not the program's call: the one to check
	giver    *parent   // the export that was given the function to call
	method   bool      // or the table that has it
}

// suits reports whether the call runs on a VM, if it is part of a call there.
func (q *request) suits(v *VM) bool {
	return v == q.vm || q.vm == nil && v.runner == q.runner && v.group.patch == nil
}

// An entry is what a call has before it has a VM.
type entry struct {
	named Label
	site  *program.Site // in place of named
	fork  Owner         // the registry, which a root need not give
	id    pool.ID
	ctx   context.Context // nil if it has none
	stop  context.Context // nil if nothing can stop it
	base  context.Context // that ctx has its values from, if it took them from another call
	due   time.Duration   // of a timeout that ctx and stop are still without

	around *Invocation // the goroutine's innermost before this one
	host   *parent     // that it is part of by another way than that
	line   line
	door   *parent // that it has taken, if it is on the stack of around
	script *Script // that the call was given, if any
	exit
}

// An exit is what to do when a call is over.
type exit struct {
	counted  bool
	observed func(error)
	cancel   context.CancelFunc
	borrowed *Invocation // around, if that stepped out only for this call
}

// EnterQuickly is enter, spelt out for a call that is part of no other and finds a VM
// free. It returns nil for any other. Given a fixed site, which must be resolved, it
// begins the call too. Without one, the caller either names the call or vacates the VM.
func (r *Runner) EnterQuickly(ctx context.Context, owner Owner, s *program.Site) *Invocation {
	current, me := r.current.Load(), goroutine.ID()
	if current == nil || r.config.Observe != nil || places.MayHave(me) || inspection.hold.Load() != nil {
		return nil
	}
	var stop context.Context
	if ctx != nil {
		if ctx.Done() != nil {
			stop = ctx
		}
		if stop != nil && ctx.Err() != nil || r.shared.Load() != 0 && parentIn(ctx) != nil {
			return nil
		}
	}
	v, id := current.only, pool.ID(me<<depthBits)
	if v == nil {
		v = current.group.idleVM(id)
	}
	if v == nil || !v.lock.TryTake(id) {
		return nil
	}
	in, callee := v.serving, absent
	if in != nil && s != nil {
		callee = in.resolvedSite(s)
	}
	if in == nil || in.version != r.current.Load() || callee == nil {
		v.finish()
		return nil
	}
	if !v.stack.isEmpty() {
		v.use(nil)
	}
	call := v.stack.push()
	if call.id, call.instance, call.site, call.quick = id, in, s, true; ctx != nil {
		call.ctx, call.stop = ctx, stop
	}
	if r.parent != nil {
		call.fork = owner
	}
	if timeout := r.config.Timeout; timeout > 0 {
		call.setTimeout(now() + timeout)
	}
	if s != nil {
		if v.countQuickCall(); s.Run {
			call.scope = v.newScope()
		}
		v.lua.Begin(callee)
	}
	return call
}

// idleVM returns the first that is free, unless the caller has one.
func (g *group) idleVM(caller pool.ID) (idle *VM) {
	for _, v := range g.vms {
		if holder := v.lock.Holder(); holder == caller {
			return nil
		} else if holder == 0 && idle == nil {
			idle = v
		}
	}
	return idle
}

// name counts a call that has entered quickly.
func (call *Invocation) name(label Label) {
	call.named = label
	call.stack.vm.countQuickCall()
}

// enter takes a VM and returns its next Invocation, with no engine frame yet.
func enter(ctx context.Context, q *request) (*Invocation, error) {
	var e entry
	if err := e.prepare(ctx, q); err != nil {
		return nil, err
	}
	return e.take(q)
}

func (e *entry) prepare(ctx context.Context, q *request) error {
	e.named, e.fork = q.label, q.owner
	if e.surround(ctx, q); e.isRejected(q) {
		return e.fail(q, errRejected)
	}
	e.bind(ctx, q)
	switch {
	case q.runner.refusal != nil:
		return e.fail(q, q.runner.refusal)
	case len(e.line) > maxLine:
		return e.fail(q, errTooDeep)
	case e.stop == nil || e.stop.Err() == nil:
	case e.around.within(q.vm).isOutOfGrace():
		return e.fail(q, interruption(e.stop))
	case !e.sharesGrace(q) && !q.runner.isClosed():
		return e.fail(q, busy(e.stop))
	}
	return nil
}

// sharesGrace reports whether the call is part of one whose context is done.
func (e *entry) sharesGrace(q *request) bool {
	if p := e.host; p.isRunning() && p.stop != nil {
		if deadline, ok := p.stop.Deadline(); p.stop.Err() != nil || ok && time.Until(deadline) <= 0 {
			return true
		}
	}
	return e.around.within(q.vm).isDone()
}

// isRejected reports whether the call is of a rejected version, and no part of what that
// does as it is unloaded.
func (e *entry) isRejected(q *request) bool {
	return q.instance != nil && q.instance.isRejected() && (e.around == nil || e.around.instance != q.instance) &&
		e.line.nearest(func(p *parent) bool { return p.instance == q.instance }) == nil
}

func (e *entry) fail(q *request, cause error) error {
	err := Wrap(q.label, cause)
	e.finish(q.runner, err)
	return err
}

// finish ends what surround and bind began.
func (x *exit) finish(r *Runner, err error) {
	if x.borrowed != nil {
		defer x.borrowed.stepBack()
	}
	if err != nil && x.counted {
		r.failures.Add(1)
	}
	if x.observed != nil {
		x.observed(err)
	}
	if x.cancel != nil {
		x.cancel()
	}
}

// errAgain says that things have changed while a call waited.
var errAgain = errors.New("look again")

// take gives the call its VM, or finishes the entry.
func (e *entry) take(q *request) (*Invocation, error) {
	for {
		switch call, err := e.tryTake(q); err {
		case nil:
			return call, nil
		case errAgain:
		default:
			return nil, e.fail(q, err)
		}
	}
}

func (e *entry) tryTake(q *request) (*Invocation, error) {
	r, on, in := q.runner, q.vm, q.instance
	if e.around != nil && e.around.running == nil { // the goroutine has the VM, and nobody else can
		return e.admit(q, e.around.stack, cmp.Or(in, e.around.instance)), nil
	}
	host := e.line.nearest(func(p *parent) bool { return q.suits(p.stack.vm) })
	if host != nil && in == nil {
		on, in = host.stack.vm, host.instance
	}
	// A call that is part of none goes by the current version, and so must heed a change.
	current := r.Current()
	if host == nil && current == nil {
		return nil, ErrClosed
	} else if q.version != nil && q.version.isOver() {
		return nil, ErrReplaced
	}
	if host != nil && host.id>>depthBits == e.id>>depthBits && !host.away { // it has no door to open
		return e.admit(q, host.stack, in), nil
	}
	v, door, err := e.enterAny(q, on, current, host != nil)
	if err != nil {
		return nil, err
	}
	if e.around != nil && door == e.around.running {
		v.use(e.around.stack)
		call := e.admit(q, e.around.stack, in)
		call.door = door
		return call, nil
	}
	if door == nil && v.due.Load() && v.handOver() {
		return nil, errAgain
	}
	switch latest := r.Current(); {
	case host != nil && !host.isRunning(), host == nil && latest != current && (on == nil || latest == nil):
		err = errAgain
	case e.isRejected(q):
		err = errRejected
	case door != nil && door.stack.depth >= maxLine: // their exports may have returned, and yet wait for each other
		err = errTooDeep
	case v.lua == nil && !v.ending:
		err = v.start()
	}
	if err == nil && v.serving == nil {
		if err = errAgain; on != nil && !r.isClosed() {
			err = ErrReplaced
		}
	}
	if err != nil && door != nil {
		door.openDoor()
		return nil, err
	} else if err != nil {
		v.finish()
		return nil, err
	}
	v.use(nil)
	v.stack.cameBy(door)
	call := e.admit(q, v.stack, in)
	if len(e.line) > 0 || current == nil || v.group != current.group {
		call.publish()
	}
	return call, nil
}

// admit puts the call on a stack of a VM that it has.
func (e *entry) admit(q *request, s *stack, in *instance) *Invocation {
	call := s.push()
	call.entry, call.instance = *e, in
	if q.version != nil {
		if call.instance = s.vm.instanceOf(q.version); q.version.isOver() {
			s.vm.due.Store(true)
		}
	} else if in == nil {
		call.instance = s.vm.serving
	}
	if e.due != 0 {
		call.setTimeout(e.due)
	}
	if call.outer != &s.base {
		call.served, call.handling = s.serving, call.outer.handling
		call.publish()
	}
	return call
}

// enterAny takes a VM, or with nil any of a version's. It returns the door, if it came by one.
func (e *entry) enterAny(q *request, on *VM, current *Version, hosted bool) (*VM, *parent, error) {
	var vms []*VM
	if on != nil {
		vms = on.only()
	} else {
		vms = current.group.vms
	}
	for _, v := range vms {
		if door, ok := v.tryEnter(e.id, e.line, nil); ok {
			return v, door, nil
		}
	}
	e.makeTimeout()
	r, stop, claim := q.runner, e.stop, pool.Claim{ID: e.id}
	if e.around != nil || len(e.line) > 0 {
		claim.PartOf = e.line.calls
	}
	if hosted && e.sharesGrace(q) {
		stop = nil // that call waits for the VM anyway
	}
	if !hosted {
		claim.Stale = func() bool { latest := r.Current(); return latest == nil || on == nil && latest.group != current.group }
	}
	switch v, door, err := r.await(stop, vms, e.line, claim); {
	case err == nil:
		return v, door, nil
	case errors.Is(err, pool.ErrStale), hosted && !errors.Is(err, ErrDeadlock) && e.sharesGrace(q):
		return nil, nil, errAgain
	case errors.Is(err, ErrDeadlock):
		return nil, nil, fmt.Errorf("%w; mark the export that makes this call -async, so that its own VM is free meanwhile", err)
	}
	return nil, nil, busy(stop)
}

func busy(ctx context.Context) error { return fmt.Errorf("%w: %w", ErrBusy, interruption(ctx)) }

// only returns a list of just this VM.
func (v *VM) only() []*VM { return v.group.vms[v.index : v.index+1] }

// tryEnter takes the VM if it is free, or a door of the line is. It returns that door. Once an
// export has returned, its door is for its own call, which names it as own.
func (v *VM) tryEnter(id pool.ID, l line, own *parent) (door *parent, ok bool) {
	for _, p := range slices.Backward(l) {
		if p.stack.vm == v && (p == own || p.isRunning()) && p.door.TryTake(id) {
			return p, true
		}
	}
	return nil, v.lock.Holder() == 0 && v.lock.TryTake(id)
}

// await is tryEnter for one who waits, and for any of some VMs that are neighbours in a group.
func (r *Runner) await(ctx context.Context, vms []*VM, l line, claim pool.Claim) (*VM, *parent, error) {
	first := vms[0]
	claim.Locks = slices.Clip(first.group.locks[first.index : first.index+len(vms)])
	for _, p := range l {
		if p.stack.vm == first {
			claim.Locks = append(claim.Locks, &p.door)
		}
	}
	r.waiting.Add(1)
	defer r.waiting.Add(-1)
	got, err := pool.Take(ctx, claim)
	if err != nil {
		return nil, nil, err
	}
	if i := slices.IndexFunc(l, func(p *parent) bool { return got == &p.door }); i >= 0 {
		return first, l[i], nil
	}
	return vms[slices.Index(claim.Locks, got)], nil, nil
}

// vacate gives up the call's VM.
func (call *Invocation) vacate() {
	s, door := call.stack, call.door
	if call.pop(); s.isEmpty() {
		s.letGo()
	} else if door != nil {
		door.openDoor()
	}
}

// leave undoes enter.
func (call *Invocation) leave(err error) {
	r, x := call.stack.vm.runner, call.exit
	x.counted = x.counted || call.quick
	call.vacate()
	x.finish(r, err)
}
