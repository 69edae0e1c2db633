// Package pool decides which goroutine may use which of a fixed set of VMs, and
// who waits. It knows nothing of Lua: a VM is only a [Slot] here.
//
// One goroutine at a time holds a slot. While it is busy with something else it
// may declare an [Absence], which lets certain others in:
//
//   - the guests that it has invited, one at a time
//   - anyone, once its context has been done for [Patience]
//   - anyone at once, if it has parked
//
// Goroutines that wait only for each other's slots are never stuck: one borrows
// the slot that it needs.
package pool

import (
	"context"
	"errors"
	"math"
	"sync/atomic"
	"time"
)

// ErrRetired ends a wait for any slot of a pool that has been replaced.
var ErrRetired = errors.New("the pool is retired")

// A Pool is a set of slots, and the queue for them. It is safe for concurrent use.
type Pool struct {
	slots   []Slot
	waiting atomic.Int32
	special atomic.Int32 // waiters that an absence may let in
	retired atomic.Bool
	isLock  bool

	// Guarded by waits:
	first, last *waiter
	patrol      *time.Timer // looks for holders that are overdue, while anyone waits
	searched    uint64      // the last search for a deadlock that came here
}

// New returns a pool of n free slots.
func New(n int) *Pool {
	p := &Pool{slots: make([]Slot, n)}
	for i := range p.slots {
		p.slots[i].pool, p.slots[i].Index = p, i
	}
	return p
}

// Slot returns the slot with an index.
func (p *Pool) Slot(i int) *Slot { return &p.slots[i] }

// Waiting counts the goroutines in the queue.
func (p *Pool) Waiting() int { return int(p.waiting.Load()) }

// A Claim asks for a slot.
type Claim struct {
	Goroutine int64
	Slot      *Slot    // nil for any
	Host      *Absence // that invited the goroutine, if one did
}

// Take waits until the goroutine holds a slot. It fails with the error of ctx,
// which may be nil, or with [ErrRetired].
func (p *Pool) Take(ctx context.Context, claim Claim) (*Slot, error) {
	slots := p.candidates(claim.Slot)
	for i := range slots {
		if slots[i].TryTake(claim.Goroutine) {
			return &slots[i], nil
		}
	}
	return p.wait(ctx, &waiter{Claim: claim})
}

func (p *Pool) candidates(wanted *Slot) []Slot {
	if wanted != nil {
		return p.slots[wanted.Index : wanted.Index+1]
	}
	return p.slots
}

// Retire sends away those who wait for any slot, now and from now on. Those who
// ask for a certain one are still served.
func (p *Pool) Retire() {
	waits.Lock()
	defer waits.Unlock()
	p.retired.Store(true)
	for w := p.first; w != nil; w = w.next {
		if w.Slot == nil {
			w.signal()
		}
	}
}

// Work is what the holder of a slot has under way there.
type Work interface {
	// SetAside leaves the slot ready for other work. The goroutine that calls it
	// holds the slot, and need not be the one whose work it is.
	SetAside()
	// Resume undoes SetAside, once the goroutine whose work it is has the slot back.
	Resume()
}

// A Slot is the right to use one VM.
type Slot struct {
	// owner is a goroutine's ID while that holds the slot, the negative of the ID
	// while it is absent, or one of the constants below.
	owner atomic.Int64
	pool  *Pool

	Index int
	// Work is for the holder to read and set.
	Work Work

	absence atomic.Pointer[Absence] // the owner's, while that is negative
	offered atomic.Bool             // a waiter has been woken to try for the slot, and has yet to

	// reserved has the absent holders that others were let in past, the latest last.
	// Only a goroutine that becomes the holder changes it, and under waits.
	reserved  []*Absence
	contested atomic.Bool // true whenever reserved has any
}

const (
	nobody = 0
	vacant = math.MinInt64 // nobody holds it, but it is reserved
)

// TryTake takes the slot if it is free.
func (s *Slot) TryTake(goroutine int64) bool { return s.owner.CompareAndSwap(nobody, goroutine) }

// Busy reports whether the slot is held or reserved.
func (s *Slot) Busy() bool { return s.owner.Load() != nobody }

// Release lets go of the slot.
func (s *Slot) Release() {
	if len(s.reserved) == 0 {
		s.owner.Store(nobody)
		if s.pool.waiting.Load() == 0 || s.offered.Load() {
			return
		}
	} else {
		s.owner.Store(vacant)
	}
	s.announce()
}

// WorkOf returns what a goroutine has under way in the slot, which it holds or
// has reserved, or else nil. Only that goroutine may ask.
func (s *Slot) WorkOf(goroutine int64) Work {
	if s.owner.Load() == goroutine {
		return s.Work
	}
	if a := s.absence.Load(); a != nil && a.goroutine == goroutine && s.owner.Load() == -goroutine {
		return a.work
	}
	if !s.contested.Load() && s.owner.Load() != -goroutine {
		return nil
	}
	waits.Lock()
	defer waits.Unlock()
	for _, a := range s.absentees(s.owner.Load()) {
		if a.goroutine == goroutine {
			return a.work
		}
	}
	return nil
}
