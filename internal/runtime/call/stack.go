package call

import (
	"context"
	"time"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
)

// A stack is calls that one goroutine has under way on one VM, each directly inside the one
// before. Only that goroutine touches it, except while it is away from the VM.
type stack struct {
	vm      *VM
	number  uint64
	top     *Invocation // the innermost, or base
	serving *GoCall     // the innermost, or served
	base    Invocation
	served  GoCall

	door      *parent // that it has the VM by; nil for the VM's own lock
	depth     int     // counts the doors that it came in by
	suspended *engine.Suspended

	used       bool          // something below is to be cleared when its outermost call ends
	stopped    error         // why no more of its Lua may run
	late       time.Time     // since when its outermost call's context is known to be done
	resumed    time.Duration // when it last came back from a wait, as now gives it
	pinned     bool          // it keeps the VM to its end
	describing bool          // an error that is a table
	loads      []*load
	loops      convert.Loops
}

func (v *VM) newStack() *stack {
	v.stacks++
	s := &stack{vm: v, number: v.stacks}
	s.top, s.serving = &s.base, &s.served
	return s
}

// use gives the engine a stack that was away, or with nil an empty one. The one that it has is
// suspended only now, since most get the VM back before anybody else has wanted it.
func (v *VM) use(s *stack) {
	switch old := v.stack; {
	case old == s, s == nil && old.isEmpty():
		return
	case old.isEmpty():
		v.spare = old
	default:
		old.suspended = v.lua.Suspend()
		v.aside++
	}
	if s != nil {
		v.aside--
		v.lua.Resume(s.suspended)
		s.suspended = nil
	} else if s, v.spare = v.spare, nil; s == nil {
		s = v.newStack()
	}
	v.stack = s
}

// isIdle reports whether the VM has no call under way, parked or not.
func (v *VM) isIdle() bool { return v.aside == 0 && v.stack.isEmpty() }

func (s *stack) isEmpty() bool { return s.top == &s.base }

func (s *stack) outermost() *Invocation { return s.base.inner }

// cameBy notes the door that the stack has the VM by, or with nil that it has the VM's own lock.
func (s *stack) cameBy(door *parent) {
	if s.door, s.depth = door, 0; door != nil {
		s.depth, s.used = door.stack.depth+1, true
	}
}

// letGo gives up the lock or the door that the stack has the VM by.
func (s *stack) letGo() {
	if door := s.door; door != nil {
		s.door = nil
		door.openDoor()
	} else {
		s.vm.finish()
	}
}

// isOverdue reports whether the stack has used up the patience of others. It is for one of
// those to ask, and so it makes no context.
func (s *stack) isOverdue() bool {
	call := s.outermost()
	var done bool
	var deadline time.Time
	if call.timeout.due != 0 {
		done, deadline = call.timeout.isDone(), time.Now().Add(call.timeout.due-now())
	} else if call.stop != nil {
		done = call.stop.Err() != nil
		deadline, _ = call.stop.Deadline()
	}
	if done && s.late.IsZero() {
		if s.late = time.Now(); !deadline.IsZero() && deadline.Before(s.late) {
			s.late = deadline
		}
	}
	return done && !s.pinned && time.Since(s.late) >= patience && (s.resumed == 0 || now()-s.resumed >= patience)
}

// callID is the same for the stacks of one call on a VM.
func (s *stack) callID() uint64 {
	for _, p := range s.outermost().line {
		if p.stack.vm == s.vm && p.isRunning() {
			return p.stack.number
		}
	}
	return s.number
}

func (s *stack) push() *Invocation {
	call := s.top.inner
	if call == nil {
		call = s.grow()
	}
	s.top = call
	return call
}

func (s *stack) grow() *Invocation {
	call := &Invocation{stack: s, outer: s.top}
	call.Init(s.vm.values, call)
	s.top.inner = call
	return call
}

// pushAs begins a call of the run time's own, which has the VM in the place of an entry.
func (s *stack) pushAs(ctx context.Context, place *entry, in *instance) *Invocation {
	call := s.push()
	call.entry = entry{id: place.id, around: place.around, line: place.line, fork: s.vm.runner.home.Owner(), ctx: ctx, stop: ctx}
	call.instance, call.served = in, s.serving
	call.publish()
	return call
}

// pop leaves the call ready for the next push.
func (call *Invocation) pop() {
	s := call.stack
	if s.used {
		call.tidy()
	}
	if call.published {
		call.withdraw()
	}
	if call.timeout.due != 0 {
		call.timeout.end()
	}
	if call.Reset(); call.quick {
		call.fork, call.ctx, call.stop = nil, nil, nil
	} else {
		call.entry = entry{}
	}
	call.instance, call.raised, call.state, s.top = nil, nil, state{}, call.outer
}

func (call *Invocation) tidy() {
	s := call.stack
	if call.running != nil { // a marshaler's call panicked
		call.stepBack()
	}
	for l := s.loading(); l != nil && l.call == call; l = s.loading() {
		s.endLoad(false)
	}
	if call.outer != &s.base {
		return
	}
	if s.loops.Any() && s.stopped == nil {
		call.stop, s.pinned = nil, true
		if err := call.Try(func() { call.EndLoops(&s.loops) }); err != nil {
			s.vm.report(err)
		}
	}
	if s.vm.values.Watches(s.number) { // it failed before they were checked
		_ = call.Try(func() { _ = call.CheckStored(s.number) })
	}
	s.loops.Forget()
	s.stopped, s.late, s.resumed, s.depth, s.pinned, s.used = nil, time.Time{}, 0, 0, false, false
}
