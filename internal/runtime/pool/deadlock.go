package pool

// blocker returns the goroutine that keeps a waiter from the slot, or nobody. For
// a nil waiter it is the one that keeps strangers out. The caller holds waits.
func (s *Slot) blocker(w *waiter) int64 {
	owner := s.owner.Load()
	if owner >= nobody {
		return owner
	}
	if w == nil {
		w = &waiter{}
	}
	absentees := s.absentees(owner)
	if kept, ok := w.passes(absentees); !ok {
		return absentees[kept-1].goroutine
	}
	return nobody
}

// deadlocked reports whether only goroutines that are themselves waiting could end
// w's wait, and one of them waits for w. It visits each waiter, and each pool in
// which strangers wait for any slot, once.
func (w *waiter) deadlocked() bool {
	waits.searches++
	search, circular := waits.searches, false
	w.searched = search
	var room [8]*waiter
	for pending := append(room[:0], w); len(pending) > 0; {
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if next.Slot == nil && !next.isSpecial() {
			if next.pool.searched == search {
				continue
			}
			next.pool.searched = search
		}
		slots := next.pool.candidates(next.Slot)
		for i := range slots {
			switch other := waits.of[slots[i].blocker(next)]; {
			case other == nil:
				return false
			case other == w:
				circular = true
			case other.searched != search:
				other.searched = search
				pending = append(pending, other)
			}
		}
	}
	return circular
}

// borrow ends a deadlock by taking a slot from a goroutine that is waiting. That
// one takes it back before its own wait ends.
func (w *waiter) borrow() bool {
	s := &w.pool.candidates(w.Slot)[0]
	if lender := waits.of[s.owner.Load()]; lender != nil {
		a := s.NewAbsence(unbounded, nil)
		lender.lent = append(lender.lent, a)
		s.absence.Store(a)
		s.owner.Store(-a.goroutine)
	}
	if !s.admit(w, true) {
		return false
	}
	w.grant(s)
	return true
}
