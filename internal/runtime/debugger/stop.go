package debugger

import (
	"fmt"
	"sync"
	"time"

	"github.com/google/go-dap"

	"github.com/luaweave/luaweave/internal/outline"
	"github.com/luaweave/luaweave/internal/runtime/goroutine"
	"github.com/luaweave/luaweave/internal/runtime/inspect"
)

// This file has what runs on the goroutines of the program's calls.

const (
	maxFrames   = 1000
	maxRequests = 1000
)

// A stop is a call that waits for the client.
type stop struct {
	*session
	vm       *inspect.VM
	frames   []inspect.Frame
	requests chan dap.RequestMessage
}

// A step says where the goroutine that was stopped is to stop next.
type step struct {
	goroutine int64
	// Unless vm is nil, that is only in a caller of this depth, or again in this function.
	vm       *inspect.VM
	depth    int
	function *outline.Function
}

func (s *step) endsAt(vm *inspect.VM, at inspect.Frame) bool {
	switch {
	case s == nil || s.goroutine != goroutine.ID():
		return false
	case s.vm == nil:
		return true
	case s.vm != vm:
		return !s.vm.IsMine() // or an export has called another registry
	}
	depth := vm.Engine().Depth()
	return depth < s.depth || depth == s.depth && at.Function == s.function // a tail call leaves the depth as it is
}

// began lets a step that has run off the end of one call end in the goroutine's next.
func (s *session) began(vm *inspect.VM) {
	if pending := s.step.Load(); pending != nil && pending.vm == vm && pending.goroutine == goroutine.ID() {
		s.step.CompareAndSwap(pending, &step{goroutine: pending.goroutine})
	}
}

func (s *session) reached(vm *inspect.VM, at inspect.Frame) {
	if s.evaluating.Load() {
		return
	}
	hit := s.breakpoints.Load().at(at)
	if hit != nil && !s.holds(vm, at, hit) {
		hit = nil
	}
	stepping := s.step.Load()
	if !stepping.endsAt(vm, at) {
		stepping = nil
	}
	if hit == nil && stepping == nil && !s.pausing.Load() {
		return
	}
	s.stop(vm, func() (why dap.StoppedEventBody) {
		if still := s.breakpoints.Load().at(at); hit != nil && still != nil {
			why.Reason, why.HitBreakpointIds = "breakpoint", []int{still.id}
		} else if stepping != nil && stepping == s.step.Load() {
			why.Reason = "step"
		} else if s.pausing.Load() {
			why.Reason = "pause"
		}
		return why
	})
}

// holds reports whether a breakpoint's condition does. One that fails stops the call, to be seen.
func (s *session) holds(vm *inspect.VM, at inspect.Frame, b *breakpoint) (holds bool) {
	if b.condition == nil {
		return true
	}
	err := s.ask(vm, "holds", &holds, 0, b.condition.Chunk, b.condition.Words)
	var released bool
	_ = s.ask(vm, "release", &released) // at worst the values are kept until the next stop
	if err != nil && s.ctx.Err() == nil {
		s.notify("output", dap.OutputEventBody{
			Category: "console", Output: fmt.Sprintf("%s:%d: the breakpoint's condition failed: %v\n", at.Script.Path, at.Line, err),
		})
	}
	return holds || err != nil
}

func (s *session) failed(vm *inspect.VM) {
	if !s.onErrors.Load() || s.evaluating.Load() || len(scriptFrames(vm)) == 0 {
		return
	}
	s.stop(vm, func() (why dap.StoppedEventBody) {
		if s.onErrors.Load() {
			why.Reason = "exception"
			if err := s.ask(vm, "raised", &why.Text); err != nil {
				why.Text = err.Error()
			}
		}
		return why
	})
}

// scriptFrames returns the stack from its innermost Lua on.
func scriptFrames(vm *inspect.VM) []inspect.Frame {
	frames := vm.Stack(maxFrames)
	for len(frames) > 0 && frames[0].Go != "" {
		frames = frames[1:]
	}
	return frames
}

// stop waits until no other call is stopped, and then serves the client if there is
// still a reason.
func (s *session) stop(vm *inspect.VM, reason func() dap.StoppedEventBody) {
	s.clock.stop()
	defer s.clock.start()
	if !s.turn.take(s.ctx.Done()) {
		return
	}
	why := reason()
	if why.Reason == "" || s.ctx.Err() != nil {
		s.turn.give()
		return
	}
	here := &stop{s, vm, scriptFrames(vm), make(chan dap.RequestMessage, maxRequests)}
	s.mu.Lock()
	s.stopped = here
	s.step.Store(nil)
	s.pausing.Store(false)
	s.mu.Unlock()
	if why.Text != "" {
		s.notify("output", dap.OutputEventBody{Category: "console", Output: why.Text + "\n"})
	}
	why.ThreadId, why.AllThreadsStopped = threadID, true
	s.notify("stopped", why)

	next := here.serve()
	var released bool
	_ = vm.Ask(s.ctx, "release", &released)
	if s.step.Store(next); next != nil {
		s.turn.keep()
	} else {
		s.turn.give()
	}
}

// serve answers requests until the call is to go on, and returns its step, if any.
func (s *stop) serve() *step {
	for {
		var request dap.RequestMessage
		select {
		case request = <-s.requests:
		case <-s.ctx.Done():
			return nil
		}
		next := &step{goroutine: goroutine.ID()}
		switch request.(type) {
		case *dap.ContinueRequest:
			s.answer(request, dap.ContinueResponseBody{AllThreadsContinued: true})
			return nil
		case *dap.NextRequest:
			next.vm, next.depth, next.function = s.vm, s.vm.Engine().Depth(), s.frames[0].Function
		case *dap.StepOutRequest:
			next.vm, next.depth = s.vm, s.vm.Engine().Depth()
		case *dap.StepInRequest:
		default:
			if body, err := s.examine(request); err != nil {
				s.refuse(request, err)
			} else {
				s.answer(request, body)
			}
			continue
		}
		s.answer(request, nil)
		return next
	}
}

// stepLead is how long a step may take before the calls that wait to stop come first.
const stepLead = time.Second

// A turn is the right to stop.
type turn struct {
	token chan struct{}

	mu     sync.Mutex
	keeper int64 // a goroutine that is stepping
	lapse  *time.Timer
}

func (t *turn) take(cancel <-chan struct{}) bool {
	t.mu.Lock()
	kept := t.keeper == goroutine.ID() && t.lapse.Stop()
	t.mu.Unlock()
	if kept {
		return true
	}
	select {
	case t.token <- struct{}{}:
		return true
	case <-cancel:
		return false
	}
}

func (t *turn) give() { <-t.token }

// keep is give, unless the goroutine takes the turn again soon.
func (t *turn) keep() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.keeper, t.lapse = goroutine.ID(), time.AfterFunc(stepLead, t.give)
}
