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

// isHeldUp reports whether each of the waiter's locks is shut, or has a holder that is
// delayed by one of the waiters that stuck accepts.
func (w *waiter) isHeldUp(stuck func(*waiter) bool) bool {
	return !slices.ContainsFunc(w.Locks, func(l *Lock) bool {
		for other := range l.delayers {
			if stuck(other) {
				return false
			}
		}
		return l.Holder() != Shut
	})
}

// breakDeadlock refuses the waiter if only other waiters could end its wait, and only
// waiters theirs. If it is returning, one of those others is refused instead.
func (w *waiter) breakDeadlock() {
	anyone := func(*waiter) bool { return true }
	if !w.isHeldUp(anyone) {
		return
	}
	// First all that may be stuck, and then less those that depend on one which is not.
	found, stuck := []*waiter{w}, map[*waiter]bool{w: true}
	for i := 0; i < len(found); i++ {
		for _, l := range found[i].Locks {
			for other := range l.delayers {
				if !stuck[other] && other.isHeldUp(anyone) {
					found, stuck[other] = append(found, other), true
				}
			}
		}
	}
	for changed := true; changed && stuck[w]; {
		changed = false
		for _, other := range slices.Backward(found) {
			if stuck[other] && !other.isHeldUp(func(w *waiter) bool { return stuck[w] }) {
				stuck[other], changed = false, true
			}
		}
	}
	if i := slices.IndexFunc(found, func(w *waiter) bool { return stuck[w] && !w.Returning }); stuck[w] && i >= 0 {
		found[i].end(nil, ErrDeadlock)
	}
}
