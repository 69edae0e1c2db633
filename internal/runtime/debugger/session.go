package debugger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/google/go-dap"

	"github.com/luaweave/luaweave/internal/runtime/inspect"
)

const (
	threadID    = 1
	errorFilter = "uncaught"
)

// A session is the time for which one client is attached.
type session struct {
	*client
	ready      func()
	lineBase   int // what the client adds to a line that counts from 1
	firstCol   int
	ctx        context.Context // done once the client has left
	leave      func()
	unwatch    func()
	clock      clock
	turn       turn
	references references

	// What makes a call stop:
	breakpoints atomic.Pointer[breakpoints]
	step        atomic.Pointer[step]
	pausing     atomic.Bool
	onErrors    atomic.Bool
	evaluating  atomic.Bool // nothing does, since an evaluation may be waiting for it

	mu      sync.Mutex
	stopped *stop
}

func newSession(c *client, request *dap.InitializeRequest, ready func()) *session {
	s := &session{client: c, ready: ready, turn: turn{token: make(chan struct{}, 1)}}
	if !request.Arguments.LinesStartAt1 {
		s.lineBase = -1
	}
	if request.Arguments.ColumnsStartAt1 {
		s.firstCol = 1
	}
	s.ctx, s.leave = context.WithCancel(context.Background())
	s.breakpoints.Store(new(breakpoints))
	s.unwatch = inspect.Watch(&inspect.Watcher{Began: s.began, Reached: s.reached, Failed: s.failed, Hold: s.clock.hold})
	c.answer(request, dap.Capabilities{
		SupportsConfigurationDoneRequest: true,
		SupportsConditionalBreakpoints:   true,
		SupportsEvaluateForHovers:        true,
		ExceptionBreakpointFilters: []dap.ExceptionBreakpointsFilter{{
			Filter: errorFilter, Label: "Uncaught Lua errors", Default: true,
			Description: "An error that ends a call from Go, a coroutine or the loading of a module",
		}},
	})
	c.notify("initialized", nil)
	return s
}

// end lets the program go on as if no client had come.
func (s *session) end() {
	s.leave()
	s.unwatch()
}

// handle answers a request, or has the stopped call do so. It reports whether the
// client is leaving.
func (s *session) handle(request dap.RequestMessage) (leaving bool) {
	switch r := request.(type) {
	case *dap.DisconnectRequest:
		return true
	case *dap.AttachRequest, *dap.LaunchRequest:
		s.answer(r, nil)
	case *dap.ConfigurationDoneRequest:
		s.answer(r, nil)
		s.ready()
	case *dap.SetBreakpointsRequest:
		s.answer(r, s.setBreakpoints(&r.Arguments))
	case *dap.SetExceptionBreakpointsRequest:
		s.onErrors.Store(slices.Contains(r.Arguments.Filters, errorFilter))
		s.answer(r, nil)
	case *dap.ThreadsRequest:
		s.answer(r, dap.ThreadsResponseBody{Threads: []dap.Thread{{Id: threadID, Name: "Lua"}}})
	case *dap.PauseRequest:
		s.answer(r, nil) // which must come before the event
		s.mu.Lock()
		s.pausing.Store(s.stopped == nil)
		s.mu.Unlock()
	case *dap.SourceRequest:
		if script := s.references.script(r.Arguments.SourceReference); script != nil {
			s.answer(r, dap.SourceResponseBody{Content: string(script.Source), MimeType: "text/x-lua"})
		} else {
			s.refuse(r, errors.New("the program does not have that text"))
		}
	case *dap.StackTraceRequest, *dap.ScopesRequest, *dap.VariablesRequest, *dap.EvaluateRequest:
		s.forward(r, false)
	case *dap.ContinueRequest, *dap.NextRequest, *dap.StepInRequest, *dap.StepOutRequest:
		s.forward(r, true)
	default:
		s.refuse(r, fmt.Errorf("the request %s is not supported", r.GetRequest().Command))
	}
	return false
}

// forward gives a request to the stopped call. After its last one, none is stopped.
func (s *session) forward(request dap.RequestMessage, last bool) {
	if err := s.enqueue(request, last); err != nil {
		s.refuse(request, err)
	}
}

func (s *session) enqueue(request dap.RequestMessage, last bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped == nil {
		return errors.New("no Lua is stopped")
	}
	select {
	case s.stopped.requests <- request:
	default:
		return errors.New("the stopped call has too many requests to answer")
	}
	if last {
		s.stopped = nil
	}
	return nil
}
