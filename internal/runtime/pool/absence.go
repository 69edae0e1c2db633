package pool

import (
	"context"
	"slices"
	"time"
)

// Patience is how long after its context is done an absent holder still keeps
// others out. A Go function that heeds its context is back well within that.
const Patience = 100 * time.Millisecond

// unbounded is the nil context of what has no bound.
var unbounded context.Context

// An Absence is a time in which the holder of a slot does not use it. It may be
// used again and again, by the goroutine that made it.
type Absence struct {
	slot      *Slot
	goroutine int64
	work      Work
	host      *Absence
	ctx       context.Context // nil if nothing bounds it

	// Written by whoever holds the slot:
	aside   bool // its work is set aside
	evicted bool // it was overdue, and has lost the slot

	done time.Time // since when ctx is known to be done; guarded by waits
}

// NewAbsence returns an absence for the slot's holder, whose own host and context
// may be nil.
func (s *Slot) NewAbsence(ctx context.Context, host *Absence) *Absence {
	return &Absence{slot: s, goroutine: s.owner.Load(), work: s.Work, host: host, ctx: ctx}
}

// Begin starts the absence, and keeps the slot reserved.
func (a *Absence) Begin() {
	s := a.slot
	if s.absence.Load() != a {
		s.absence.Store(a)
	}
	s.owner.Store(-a.goroutine)
	if s.pool.special.Load() != 0 {
		s.announce()
	}
}

// Park starts the absence, sets the work aside, and releases the slot.
func (a *Absence) Park() {
	a.aside = true
	a.work.SetAside()
	a.slot.Release()
}

// End waits until the goroutine holds the slot again, with its work resumed. It
// reports false if the work must be given up, because its context is done and the
// slot has been, or is being, used by work that it should not overlap with.
func (a *Absence) End() bool {
	s := a.slot
	if s.owner.CompareAndSwap(-a.goroutine, a.goroutine) {
		return true
	}
	w := waiter{Claim: Claim{a.goroutine, s, a.host}, returning: a}
	if !s.TryTake(a.goroutine) {
		_, _ = s.pool.wait(a.ctx, &w) // one who returns is never turned away
	}
	if a.aside {
		a.work.Resume()
	}
	intact := !a.evicted && !w.intruded
	a.aside, a.evicted = false, false
	return intact
}

// Forget lets go of the slot's last absence, and so of its context. It is for the
// holder to call.
func (s *Slot) Forget() { s.absence.Store(nil) }

// overdue reports whether the context has been done for Patience.
func (a *Absence) overdue() bool {
	if a.ctx == nil || a.ctx.Err() == nil {
		return false
	}
	if a.done.IsZero() {
		a.done = time.Now()
		if deadline, ok := a.ctx.Deadline(); ok && deadline.Before(a.done) {
			a.done = deadline
		}
	}
	return time.Since(a.done) >= Patience
}

// absentees returns those who have a claim on the slot while it has that owner,
// the latest last. The caller holds waits.
func (s *Slot) absentees(owner int64) []*Absence {
	if owner < 0 && owner != vacant {
		if a := s.absence.Load(); a != nil {
			return append(slices.Clip(s.reserved), a)
		}
	}
	return s.reserved
}

// passes reports whether the waiter is let in past the absentees, and how many of
// them then keep their claim. Each of them was let in by the one before, so only
// the last has a say, unless it is overdue.
func (w *waiter) passes(absentees []*Absence) (kept int, ok bool) {
	for i, a := range slices.Backward(absentees) {
		if a == w.returning {
			return i + 1, true
		}
		for host := w.Host; host != nil; host = host.host {
			if host == a {
				return i + 1, true
			}
		}
		if !a.overdue() {
			return i + 1, false
		}
	}
	return 0, true
}

// admit gives the slot to a waiter, if nobody is using it and the absentees allow.
// With force they have no say. The caller holds waits.
func (s *Slot) admit(w *waiter, force bool) bool {
	owner := s.owner.Load()
	if owner >= nobody {
		return s.TryTake(w.Goroutine)
	}
	absentees := s.absentees(owner)
	if len(absentees) == 0 { // the holder came back meanwhile
		return false
	}
	kept, ok := w.passes(absentees)
	// One who is back too late only has to give its work up, which disturbs nobody.
	intrudes := !ok && !force && w.returning != nil && w.returning.overdue()
	if !ok && !force && !intrudes {
		return false
	}

	s.contested.Store(true)
	defer func() { s.contested.Store(len(s.reserved) > 0) }()
	if !s.owner.CompareAndSwap(owner, w.Goroutine) {
		return false
	}
	if last := absentees[len(absentees)-1]; owner != vacant {
		if s.absence.Load() != last { // the holder came back and left again
			s.owner.Store(owner)
			return false
		}
		if last != w.returning {
			last.aside, w.displaced = true, last.work
		}
	}
	for _, a := range absentees[kept:] {
		a.evicted = true
	}
	s.reserved = slices.DeleteFunc(absentees[:kept], func(a *Absence) bool { return a == w.returning })
	w.intruded = intrudes
	return true
}
