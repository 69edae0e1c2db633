package call

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/luaweave/luaweave/internal/runtime/goroutine"
	"github.com/luaweave/luaweave/internal/runtime/pool"
)

// This file says which calls a new one is part of, and lets it in by their doors.

// A parent is Go code that is running for a call: an export, or else a marshaler or the like
// that has made a call. It is also the context that an export gets.
type parent struct {
	stack *stack
	// door is free while the call is in this code and none of its parts has the VM. It is
	// shut before and after, and when the call has given up the VM altogether.
	door  pool.Lock
	ended atomic.Bool

	// For the call's own goroutine:
	away   bool // it must take the VM back
	parked bool // it gave that up of its own accord

	// Once a call may be part of it:
	line     line       // ends with this one
	own      [1]*parent // the line, if the call is part of no other
	id       pool.ID
	instance *instance
	handling bool // the call is a handler's

	// Once other goroutines may know of it, it is not used again:
	shared bool
	context.Context
	stop   context.Context
	values context.Context      // see entry
	outer  atomic.Pointer[line] // its line until it ends, unless that is own
	given  []*held
}

// A line is the parents that a call is part of, directly or not, the nearest last.
type line []*parent

// maxLine bounds calls that nest by way of other VMs or goroutines, which no engine counts.
const maxLine = 1000

func newParent(s *stack) *parent {
	p := &parent{stack: s}
	p.own[0] = p
	p.door.Pass(pool.Shut)
	return p
}

func (p *parent) isRunning() bool { return p != nil && !p.ended.Load() }

type parentKey struct{}

func (p *parent) Value(key any) any {
	if key == (parentKey{}) && p.isRunning() {
		return p
	}
	return p.Context.Value(key)
}

func parentIn(ctx context.Context) (p *parent) {
	if ctx != nil {
		p, _ = ctx.Value(parentKey{}).(*parent)
	}
	return p
}

func (p *parent) openDoor() {
	if v := p.stack.vm; v.open.Load() != p {
		v.open.Store(p)
	}
	p.door.Release()
}

// calls is a [pool.Claim.PartOf].
func (l line) calls(yield func(pool.ID) bool) {
	for _, p := range l {
		if p.isRunning() && !(yield(p.id) && yield(p.stack.vm.lifeID())) {
			return
		}
	}
}

// nearest returns the nearest that is running and is wanted, or nil.
func (l line) nearest(wanted func(*parent) bool) *parent {
	for _, p := range slices.Backward(l) {
		if p.isRunning() && wanted(p) {
			return p
		}
	}
	return nil
}

// with returns the line with p's before it.
func (l line) with(p *parent) line {
	other := line(p.own[:])
	if outer := p.outer.Load(); outer != nil {
		other = *outer
	}
	if len(l) == 0 {
		return other
	}
	if slices.Contains(l, p) {
		return l
	}
	return append(slices.DeleteFunc(slices.Clone(other), func(p *parent) bool { return slices.Contains(l, p) }), l...)
}

// A place is where a goroutine is.
type place struct {
	call *Invocation // its innermost, once that has been published
	host *parent     // for which it is stepping an iterator
}

var places goroutine.Local[place]

// A call's ID is its goroutine's, and then how many calls that goroutine is inside.
const depthBits = 12

func outermostID() pool.ID { return pool.ID(goroutine.ID() << depthBits) }

// innermost returns the goroutine's innermost call that is published, or nil.
func innermost() *Invocation { return places.Get(goroutine.ID()).call }

// publish lets the goroutine's further calls find this one. For most calls that is left until
// the first export or marshaler, since until then they can be found as the holders of their VMs.
func (call *Invocation) publish() {
	call.earlier, call.published = places.Swap(int64(call.id>>depthBits), place{call: call}), true
}

// Expose implements [convert.Invocation].
func (call *Invocation) Expose() {
	if !call.published {
		call.publish()
	}
}

func (call *Invocation) withdraw() {
	places.Swap(int64(call.id>>depthBits), call.earlier)
	call.earlier = place{}
}

// surround finds what a call is part of: its goroutine's innermost call, the parent in its
// context, and the giver. The entry must then be finished.
func (e *entry) surround(ctx context.Context, q *request) {
	e.id = outermostID()
	at := places.Get(int64(e.id >> depthBits))
	if at.call == nil && q.vm != nil {
		at.call = q.vm.callOf(e.id)
	}
	if current := q.runner.Current(); current != nil {
		for i := 0; at.call == nil && i < len(current.group.vms); i++ {
			at.call = current.group.vms[i].callOf(e.id)
		}
	}
	switch e.around = at.call; {
	case at.call == nil:
	case at.call.running == nil && q.suits(at.call.stack.vm): // to others the two are one call
		e.id, e.line = at.call.id, at.call.fullLine()
	default:
		if at.call.running == nil {
			e.borrowed = at.call
			at.call.stepOut(at.call.ownParent(), false)
		}
		e.id, e.line = at.call.id+1, at.call.fill(at.call.running)
	}
	for _, p := range [...]*parent{at.host, q.giver, parentIn(ctx)} {
		if p.isRunning() {
			e.host, e.line = p, e.line.with(p)
		}
	}
}

// fullLine returns the call's line. One that entered quickly is part of no call on its own
// runner, and looks for any other only now.
func (call *Invocation) fullLine() line {
	if call.quick {
		if p := parentIn(call.ctx); p != nil {
			return line(nil).with(p)
		}
	}
	return call.line
}

// callOf returns the innermost call of the VM's holder, if that has the ID.
func (v *VM) callOf(id pool.ID) *Invocation {
	if v.lock.Holder() != id || v.stack.isEmpty() {
		return nil
	}
	return v.stack.top
}

// ownParent returns one that only the call's goroutine knows of.
func (call *Invocation) ownParent() *parent {
	if call.spare == nil {
		call.spare = newParent(call.stack)
	}
	return call.spare
}

// fill makes p ready for calls to be part of it, and returns its line.
func (call *Invocation) fill(p *parent) line {
	if p.line == nil {
		p.line, p.id, p.instance, p.handling = p.own[:], call.id, call.instance, call.handling
		if outer := call.fullLine(); len(outer) > 0 {
			p.line = slices.DeleteFunc(slices.Concat(outer, p.line), func(other *parent) bool { return other != p && !other.isRunning() })
		}
	}
	return p.line
}

// share makes p ready for other goroutines.
func (call *Invocation) share(p *parent) {
	p.Context, p.stop, p.values = OrBackground(call.context()), call.bound(), call.values()
	if call.fill(p).share(); len(p.line) > 1 {
		p.outer.Store(new(p.line))
	}
}

func (l line) share() {
	for _, p := range l {
		if !p.shared {
			p.shared = true
			p.stack.vm.runner.shared.Add(1)
		}
	}
}

// isServed reports whether the call, which is its stack's innermost, is in a Go function that its
// Lua called.
func (call *Invocation) isServed() bool {
	return call.stack.serving != cmp.Or(call.served, &call.stack.served)
}

// stepOut comes before the Go code of p. It opens p's door, or parks.
func (call *Invocation) stepOut(p *parent, async bool) {
	s := call.stack
	call.running, s.used = p, true
	p.away = call.isServed() && s.vm.lua.CanSuspend()
	if p.parked = p.away && async && !s.pinned && len(s.loads) == 0; p.parked {
		if s.vm.values.Unsettled() {
			_ = s.serving.Settle() // its lists have been checked
		}
		s.letGo()
	} else if p.away {
		p.openDoor()
	}
}

// stepBack follows that code. It waits until the call has the VM again.
func (call *Invocation) stepBack() {
	p, s, v := call.running, call.stack, call.stack.vm
	if p.shared {
		p.ended.Store(true) // first, or its parts would take their wait for a deadlock
	}
	if p.away && (p.parked || !p.door.TryTake(pool.Shut)) {
		call.awaitReturn(p)
	}
	if call.running = nil; v.stack != s {
		v.use(s)
	}
	for _, outer := range call.line { // a table has one giver, and others may have been given it since
		if outer.stack.vm == v && outer.isRunning() {
			outer.give()
		}
	}
	// It lets go of its line, or callbacks that each start the next would keep all those before.
	if p.line = nil; !p.shared {
		p.instance = nil
		return
	}
	v.runner.shared.Add(-1)
	if p.outer.Load() != nil {
		p.outer.Store(nil)
	}
	for _, h := range p.given {
		h.giver.CompareAndSwap(p, nil)
	}
	if v.open.CompareAndSwap(p, nil); p == call.spare {
		call.spare = nil
	}
}

// give makes p the giver of what its export was given.
func (p *parent) give() {
	for _, h := range p.given {
		h.giver.Store(p)
	}
}

func (call *Invocation) awaitReturn(p *parent) {
	s, v := call.stack, call.stack.vm
	id, line := s.outermost().id, call.fill(p)
	door, ok := v.tryEnter(id, line, p)
	if !ok {
		began, inner, outer := time.Now(), call.id, line[:len(line)-1]
		claim := pool.Claim{ID: id, Standing: pool.Returning}
		if inner != id || len(outer) > 0 || !p.parked {
			claim.PartOf = func(yield func(pool.ID) bool) {
				if yield(inner) {
					outer.calls(yield)
				}
			}
		}
		_, door, _ = v.runner.await(context.Background(), v.only(), line, claim)
		for waited, call := time.Since(began), call; call != nil; call = call.around {
			call.excused += waited
		}
	}
	if door == p {
		p.door.Pass(pool.Shut)
		return
	}
	if s.cameBy(door); !p.parked && s.stopped == nil {
		s.stopped = interruption(s.outermost().stop)
	}
	if v.wake(); s.outermost().stop != nil {
		s.resumed = now()
	}
}

// elsewhere is surround, for what is no call of its own.
func (e *entry) elsewhere(ctx context.Context, r *Runner) {
	e.surround(ctx, &request{runner: r, vm: nowhere})
}

// nowhere is a VM that no call is on.
var nowhere = new(VM)

// Inside reports whether the caller is part of a call on the runner or on one of its forks,
// and whether that is part of a reload.
func (r *Runner) Inside(ctx context.Context) (inside, reloading bool) {
	var e entry
	e.elsewhere(ctx, r)
	defer e.finish(nil, nil)
	for _, p := range e.line {
		if p.isRunning() && p.stack.vm.runner.DescendsFrom(r) {
			inside, reloading = true, reloading || p.handling && !p.stack.vm.runner.isClosed() || p.instance.version.stage.Load() == pending
		}
	}
	return inside, reloading
}

// Spread runs f with a context by which other goroutines are part of the same calls as this one.
func (r *Runner) Spread(ctx context.Context, f func(context.Context)) {
	var e entry
	e.elsewhere(ctx, r)
	defer e.finish(nil, nil)
	if e.around != nil {
		e.line.share()
		stands := &parent{stack: e.around.stack, Context: ctx} // for the line, which it is not in
		stands.outer.Store(new(e.line))
		defer stands.ended.Store(true)
		ctx = stands
	}
	f(ctx)
}
