package registry

import (
	"time"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/pool"
)

// A stack is the calls that one goroutine has under way on one VM, each inside the
// one before. Only that goroutine touches it, except to set it aside.
type stack struct {
	vm      *vm
	number  uint64
	top     *Invocation // the innermost, or base
	serving *GoCall     // the innermost, or served
	base    Invocation
	served  GoCall

	host  *invitation // that it runs under, if it is part of another goroutine's call
	depth int         // counts the stacks that it is nested in
	next  *stack      // where the goroutine has gone on to from top, if anywhere

	absence    *pool.Absence // while the goroutine is in Go code and has left the VM
	usual      *pool.Absence // the one for Go functions that invite nobody
	suspended  *engine.Suspended
	stopped    error // why no more of its Lua may run
	loading    bool  // it may be loading a module
	switching  bool  // it is taking the VM from one version to the next
	describing bool  // an error that is a table
	loops      convert.Loops
	used       bool // something above is to be cleared when its outermost call ends
}

func (v *vm) newStack() *stack {
	v.stacks++
	s := &stack{vm: v, number: v.stacks}
	s.top, s.serving = &s.base, &s.served
	return s
}

func (v *vm) use(s *stack) { v.stack, v.slot.Work = s, s }

// SetAside implements [pool.Work].
func (s *stack) SetAside() {
	v := s.vm
	if s.hasFrames() {
		s.suspended = v.lua.Suspend()
	}
	if v.aside++; v.spare == nil {
		v.spare = v.newStack()
	}
	v.use(v.spare)
	v.spare = nil
}

// Resume implements [pool.Work].
func (s *stack) Resume() {
	v := s.vm
	v.wake()
	v.aside--
	v.spare = v.stack
	if v.use(s); s.suspended != nil {
		v.lua.Resume(s.suspended)
		s.suspended = nil
	}
	if v.retired {
		v.rejoin()
	}
}

func (s *stack) hasFrames() bool {
	for call := s.top; call != &s.base; call = call.outer {
		if call.open || call.InFrame() {
			return true
		}
	}
	return false
}

func (s *stack) isEmpty() bool { return s.top == &s.base }

// outermost returns the call that the others are part of.
func (s *stack) outermost() *Invocation { return s.base.inner }

// callID is the same for the stacks of one call.
func (s *stack) callID() uint64 {
	if s.host != nil && s.host.vm == s.vm {
		return s.host.callID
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

// pop leaves the call ready for the next push.
func (call *Invocation) pop() {
	s := call.stack
	if s.used && call.outer == &s.base {
		call.clearStack()
	}
	call.Reset()
	call.ctx, call.stop, call.instance, call.raised = nil, nil, nil, nil
	call.scope, call.mayRefuse, call.failedLate, call.overdue = 0, false, false, time.Time{}
	s.top = call.outer
}

func (call *Invocation) clearStack() {
	s := call.stack
	if call.stop = nil; s.loops.Any() && s.stopped == nil {
		if err := call.Try(func() { call.EndLoops(&s.loops) }); err != nil {
			s.vm.reports = append(s.vm.reports, err)
			s.vm.due.Store(true)
		}
	}
	if s.vm.values.Watches(s.number) { // it failed before they were checked
		_ = call.Try(func() { _ = call.CheckStored(s.number) })
	}
	s.loops.Forget()
	s.vm.slot.Forget()
	s.host, s.depth, s.usual, s.stopped, s.loading, s.switching, s.used = nil, 0, nil, nil, false, false, false
}

// comeBack ends the stack's absence.
func (s *stack) comeBack() {
	if !s.absence.End() && s.stopped == nil {
		s.stopped = interruption(s.outermost().stop)
	}
	s.absence = nil
}
