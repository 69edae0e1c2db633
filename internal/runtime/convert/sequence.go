package convert

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/luaweave/luaweave/internal/runtime/goroutine"
)

// A sequence is a Go iterator as Lua holds it; sequences.lua makes a for loop of it.
type sequence struct {
	origin any
	flags  Flags
	run    func(yield func(Element) bool)
	byHand *pull // for calls that are not a for loop's
}

func (*sequence) TypeName() string { return "iterator" }

// An Element is what an iterator yielded: a function that pushes it, or an error.
type Element struct {
	Push func(*Cursor)
	Err  error
}

// Sequence makes the value of an iter.Seq or an iter.Seq2, which run ranges over.
// One that an export returns waits as that does.
func (c *Cursor) Sequence(origin any, run func(yield func(Element) bool)) Value {
	s := &sequence{origin: origin, run: run}
	if call, ok := c.call.(GoCall); ok {
		s.flags = call.Flags() & Async
	}
	return c.Opaque(s)
}

func isSequence(c *Cursor) {
	_, ok := c.nextObject().(*sequence)
	c.Push(c.Bool(ok))
}

// A pull is one loop over a sequence. If Lua drops it, its iterator is stopped.
type pull struct {
	*puller
	id    uint32 // 0 if it is no for loop's
	ended bool
}

func (*pull) TypeName() string { return "loop" }

// A puller runs an iterator on a goroutine of its own. iter.Pull would tie that
// to the OS thread of a caller that has locked one, and end the process if the
// next caller or a cleanup had another.
type puller struct {
	flags     Flags
	goroutine int64
	more      chan bool
	elements  chan Element // closed at the end
	turn      sync.Mutex   // two calls may step one loop while it waits
	over      bool
}

func (p *puller) run(iterate func(func(Element) bool), started chan<- int64) {
	defer close(p.elements)
	defer func() {
		if value := recover(); value != nil {
			p.elements <- Element{Err: fmt.Errorf("panic: %v\n\n%s", value, debug.Stack())}
		}
	}()
	started <- goroutine.ID()
	if <-p.more {
		iterate(func(e Element) bool {
			p.elements <- e
			return <-p.more
		})
	}
}

// next returns the next element, or a zero one at the end.
func (p *puller) next(call GoCall) Element {
	p.turn.Lock()
	defer p.turn.Unlock()
	call.Delegate(p.goroutine, true)
	defer call.Delegate(p.goroutine, false)
	if p.over {
		return Element{}
	}
	p.more <- true
	e := <-p.elements
	if e.Push == nil {
		p.finish()
	}
	return e
}

// stop returns once the iterator has, with the error of its panic if any. The call may be nil.
func (p *puller) stop(call GoCall) error {
	p.turn.Lock()
	defer p.turn.Unlock()
	if call != nil {
		call.Delegate(p.goroutine, true)
		defer call.Delegate(p.goroutine, false)
	}
	return p.finish()
}

func (p *puller) finish() (err error) {
	if !p.over {
		p.over = true
		close(p.more)
		for e := range p.elements {
			err = e.Err
		}
	}
	return err
}

// startPull takes a sequence, and returns a new pull and its number. Given true
// too, it returns the one that the sequence itself goes through.
func startPull(c *Cursor) {
	s := c.nextObject().(*sequence)
	byHand, _ := c.ReadBool(c.Next())
	p := s.byHand
	if !byHand || p == nil || p.ended {
		p = c.newPull(s)
	}
	if byHand {
		s.byHand, p.id = p, 0
	}
	c.Push(c.Opaque(p))
	c.Push(c.Int(int64(p.id)))
}

func (c *Cursor) newPull(s *sequence) *pull {
	c.state.pulls++
	p := &pull{puller: &puller{flags: s.flags, more: make(chan bool), elements: make(chan Element)}, id: c.state.pulls}
	started := make(chan int64)
	go p.run(s.run, started)
	p.goroutine = <-started
	runtime.AddCleanup(p, func(p *puller) { go p.stop(nil) }, p.puller)
	return p
}

// stepPull returns a pull's next element, or nothing at its end.
func stepPull(c *Cursor) {
	p, call := c.nextObject().(*pull), c.goCall()
	loops := call.Loops()
	if p.id != 0 && !slices.Contains(loops.pulls, p) {
		loops.pulls = append(loops.pulls, p)
	}
	call.BeginStep(p.flags)
	e := p.next(call)
	if call.End(nil); e.Push == nil {
		p.ended = true
		loops.drop(p)
		call.End(e.Err)
		return
	}
	c.descend() // as in a list, a nil is luaweave.null, which does not end the loop
	e.Push(c)
}

func stopPull(c *Cursor) {
	p, call := c.nextObject().(*pull), c.goCall()
	call.Loops().drop(p)
	call.BeginStep(0)
	call.End(p.stop(call))
}

// Loops are the loops over Go's iterators that a call has stepped.
type Loops struct{ pulls []*pull }

func (l *Loops) drop(p *pull) {
	l.pulls = slices.DeleteFunc(l.pulls, func(other *pull) bool { return other == p })
}

// Any reports whether there is one.
func (l *Loops) Any() bool { return len(l.pulls) > 0 }

// Forget is for the end of the call.
func (l *Loops) Forget() { l.pulls = nil }

// EndLoops stops the iterators of the loops that the script has left. Lua does
// not tell of a break, so this comes before any Go code could notice.
func (c *Cursor) EndLoops(l *Loops) {
	pulls := slices.Clone(l.pulls)
	c.Consult(c.Prelude("sequences.sweep"), &Shallow, func() {
		for _, p := range pulls {
			c.Push(c.Int(int64(p.id)))
		}
	}, nil)
}
