package pool

import "slices"

// delayed yields the calls that cannot end while the waiter waits.
func (w *waiter) delayed(yield func(ID) bool) {
	if yield(w.ID) && w.PartOf != nil {
		w.PartOf(yield)
	}
}

// delayers yields the waiters that the lock's holder cannot end without.
func (l *Lock) delayers(yield func(*waiter) bool) {
	holder := l.Holder()
	for w := range waitersIn(waits.delaying[holder]) {
		for call := range w.delayed {
			if call == holder && !yield(w) {
				return
			}
		}
	}
}

// breakDeadlock refuses waiters for as long as only other waiters could end w's wait, and only
// waiters theirs. Of those it refuses the one with the least standing, which in a tie is w.
func (w *waiter) breakDeadlock() {
	for w.places != nil {
		stuck := w.stuckWith()
		if stuck == nil {
			return
		}
		least := slices.MinFunc(stuck, func(a, b *waiter) int { return int(a.Standing - b.Standing) })
		if least.Standing == Returning {
			return
		}
		least.end(nil, ErrDeadlock)
	}
}

// A search takes a waiter that it meets again for stuck. So what it finds free is so, and
// what it finds stuck is so only if it has found nothing more to be free.
type search struct {
	free  map[*Lock]bool
	seen  map[*waiter]bool // and whether it is stuck
	stuck []*waiter
}

// stuckWith returns w and the waiters that keep it waiting for ever, or nil.
func (w *waiter) stuckWith() []*waiter {
	s := search{free: map[*Lock]bool{}}
	for {
		known := len(s.free)
		if s.seen, s.stuck = map[*waiter]bool{}, nil; !s.isStuck(w) {
			return nil
		} else if len(s.free) == known {
			return slices.DeleteFunc(s.stuck, func(w *waiter) bool { return !s.seen[w] })
		}
	}
}

func (s *search) isStuck(w *waiter) bool {
	if stuck, seen := s.seen[w]; seen {
		return stuck
	}
	s.seen[w], s.stuck = true, append(s.stuck, w)
	for _, l := range slices.Backward(w.Locks) {
		if !s.isHeldUp(l) {
			s.seen[w] = false
			return false
		}
	}
	return true
}

// isHeldUp reports whether a lock is shut, or its holder cannot end without a waiter that is stuck.
func (s *search) isHeldUp(l *Lock) bool {
	if s.free[l] {
		return false
	}
	for w := range l.delayers {
		if s.isStuck(w) {
			return true
		}
	}
	if l.Holder() != Shut {
		s.free[l] = true
	}
	return !s.free[l]
}
