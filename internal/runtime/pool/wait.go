package pool

import (
	"context"
	"sync"
	"time"
)

// waits knows every goroutine that is waiting, in any pool, since a deadlock can
// span pools.
var waits = struct {
	sync.Mutex
	of       map[int64]*waiter
	searches uint64
}{of: map[int64]*waiter{}}

// fairness is how long a waiter lets running goroutines go first. To hand over
// every slot would leave it idle while the waiter wakes, which takes longer than
// most calls. sync.Mutex strikes the same balance.
const fairness = time.Millisecond

// A waiter is a goroutine in a pool's queue. Its fields are guarded by waits.
type waiter struct {
	Claim
	returning *Absence // that it is ending, if any

	pool           *Pool
	previous, next *waiter
	wake           chan struct{}
	offer          *Slot // that it was woken to try for
	impatient      bool  // it is to be handed a slot
	searched       uint64

	got       *Slot
	displaced Work       // that it found in got, and must set aside
	intruded  bool       // it got the slot only to give its work up
	lent      []*Absence // from slots that it holds, which others have borrowed
}

func (p *Pool) wait(ctx context.Context, w *waiter) (*Slot, error) {
	w.pool, w.wake = p, make(chan struct{}, 1)
	waits.Lock()
	p.enqueue(w)
	err := w.await(ctx)
	if err != nil {
		p.dequeue(w)
	}
	w.passOn()
	waits.Unlock()

	if w.displaced != nil {
		w.displaced.SetAside()
	}
	for _, a := range w.lent {
		a.End()
	}
	return w.got, err
}

// await returns nil once the waiter has a slot. It unlocks waits while it sleeps.
func (w *waiter) await(ctx context.Context) error {
	var done <-chan struct{}
	if ctx != nil && w.returning == nil {
		done = ctx.Done()
	}
	for expired, began := false, time.Now(); ; {
		switch {
		case w.got != nil:
			return nil
		case expired:
			return ctx.Err()
		case w.Slot == nil && w.pool.retired.Load():
			return ErrRetired
		case w.try():
			return nil
		case !w.deadlocked():
		case w.pool.isLock:
			if !w.wakeBorrower() {
				return ErrCircular
			}
		case w.borrow():
			return nil
		}
		w.passOn()
		waits.Unlock()
		if done == nil {
			<-w.wake
		} else {
			select {
			case <-w.wake:
			case <-done:
				expired = true
			}
		}
		waits.Lock()
		w.impatient = time.Since(began) > fairness
		if w.offer != nil {
			w.offer.offered.Store(false) // before it tries, so that it misses no release
		}
	}
}

func (w *waiter) try() bool {
	slots := w.pool.candidates(w.Slot)
	for i := range slots {
		if slots[i].admit(w, false) {
			w.grant(&slots[i])
			return true
		}
	}
	return false
}

func (w *waiter) grant(s *Slot) {
	w.got = s
	w.pool.dequeue(w)
}

// passOn follows a waiter's try. If it did not take the slot that it was woken
// for, that goes to another.
func (w *waiter) passOn() {
	if s := w.offer; s != nil {
		w.offer = nil
		s.offered.Store(false)
		s.dispatch()
	}
}

func (w *waiter) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (s *Slot) announce() {
	waits.Lock()
	defer waits.Unlock()
	s.dispatch()
}

// dispatch finds the first waiter that can use the slot. If a running goroutine
// has it, that one will do so when it is done.
func (s *Slot) dispatch() {
	for w := s.pool.first; w != nil; w = w.next {
		switch owner := s.owner.Load(); {
		case owner > nobody:
			return
		case w.Slot != nil && w.Slot != s:
		case owner == nobody && !w.impatient:
			if w.offer == nil {
				w.offer = s
				s.offered.Store(true)
				w.signal()
				return
			}
		case s.admit(w, false):
			w.grant(s)
			w.signal()
			return
		}
	}
	// Whoever has the say now may be waiting too, in a circle that has just closed.
	if other := waits.of[s.blocker(nil)]; other != nil {
		other.signal()
	}
}

func (w *waiter) isSpecial() bool { return w.Host != nil || w.returning != nil }

func (p *Pool) enqueue(w *waiter) {
	if w.previous = p.last; p.last == nil {
		p.first = w
		p.patrol = time.AfterFunc(Patience/4, p.lookRound)
	} else {
		p.last.next = w
	}
	p.last, waits.of[w.Goroutine] = w, w
	p.waiting.Add(1)
	if w.isSpecial() {
		p.special.Add(1)
	}
}

func (p *Pool) dequeue(w *waiter) {
	if w.previous == nil {
		p.first = w.next
	} else {
		w.previous.next = w.next
	}
	if w.next == nil {
		p.last = w.previous
	} else {
		w.next.previous = w.previous
	}
	if p.first == nil {
		p.patrol.Stop()
		p.patrol = nil
	}
	delete(waits.of, w.Goroutine)
	p.waiting.Add(-1)
	if w.isSpecial() {
		p.special.Add(-1)
	}
}

// lookRound notices contexts that are done. Nothing announces those, so that a
// context costs a holder nothing while nobody waits.
func (p *Pool) lookRound() {
	waits.Lock()
	defer waits.Unlock()
	for i := range p.slots {
		if s := &p.slots[i]; s.owner.Load() < nobody {
			s.dispatch()
		}
	}
	if p.patrol != nil {
		p.patrol.Reset(Patience / 4)
	}
}
