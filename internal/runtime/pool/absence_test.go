package pool

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func guestOf(a *Absence) Claim {
	claim := newClaim()
	claim.Slot, claim.Host = a.slot, a
	return claim
}

func TestAnAbsentHolderAdmitsOnlyItsGuests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(1)
		h := mustTake(t, p, newClaim())
		a := h.slot.NewAbsence(unbounded, nil)
		a.Begin()
		stranger := startVisit(unbounded, p, newClaim())
		startVisit(unbounded, p, guestOf(a)).endedWith(t, nil)
		time.Sleep(time.Hour)
		stranger.isWaiting(t)
		if !h.aside || h.slot.WorkOf(h.Goroutine) != h {
			t.Error("the holder's work is not set aside, or not known as its own")
		}
		if !a.End() || h.aside {
			t.Error("the holder did not get its work back")
		}
		stranger.isWaiting(t)
		h.slot.Release()
		stranger.endedWith(t, nil)
	})
}

func TestAHostWaitsForItsGuest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, began := New(1), time.Now()
		h := mustTake(t, p, newClaim())
		a := h.slot.NewAbsence(unbounded, nil)
		a.Begin()
		guest := mustTake(t, p, guestOf(a))
		time.AfterFunc(time.Minute, guest.slot.Release)
		if intact := a.End(); !intact || time.Since(began) != time.Minute {
			t.Errorf("End gave %v after %v; want true after a minute", intact, time.Since(began))
		}
	})
}

func TestAnOverdueHolderLosesItsSlot(t *testing.T) {
	eachSize(t, func(t *testing.T, size int) {
		p, began := New(size), time.Now()
		h := fill(t, p)[size-1]
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		a := h.slot.NewAbsence(ctx, nil)
		a.Begin()
		v := startVisit(unbounded, p, newClaim())
		time.Sleep(time.Hour)
		v.endedWith(t, nil)
		if waited := v.at.Sub(began) - time.Second; waited < Patience || waited > 2*Patience {
			t.Errorf("the waiter got in %v after the deadline; want about %v", waited, Patience)
		}
		if a.End() {
			t.Error("the holder may go on, though another has had its slot")
		}
	})
}

func TestAnOverdueHolderKeepsASlotThatNobodyWanted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := mustTake(t, New(1), newClaim())
		ctx, cancel := context.WithCancel(t.Context())
		a := h.slot.NewAbsence(ctx, nil)
		a.Begin()
		cancel()
		time.Sleep(time.Hour)
		if !a.End() {
			t.Error("the holder must give its work up")
		}
	})
}

func TestParkedHoldersWaitSideBySide(t *testing.T) {
	eachSize(t, func(t *testing.T, size int) {
		p, began := New(size), time.Now()
		var all sync.WaitGroup
		for range 200 {
			all.Go(func() {
				h := mustTake(t, p, newClaim())
				a := h.slot.NewAbsence(unbounded, nil)
				a.Park()
				time.Sleep(time.Second)
				if !a.End() || h.aside || h.slot.WorkOf(h.Goroutine) != h {
					t.Error("a parked holder did not get its own slot and work back")
				}
				h.slot.Release()
			})
		}
		if all.Wait(); time.Since(began) != time.Second {
			t.Errorf("took %v; want the second of one", time.Since(began))
		}
	})
}

// A model lets goroutines do anything in any order. It checks that a slot has one
// user at a time, and that an absent holder who is told that it may go on has had
// no stranger in its slot. The bubble fails the test if anyone is left waiting.
type model struct {
	*testing.T
	pools []*Pool
	slots map[*Slot]*slotModel
}

type slotModel struct {
	users atomic.Int32
	last  int64 // the call that used it last; only a holder touches it
}

func (m *model) work(s *Slot, call int64, random *rand.Rand) {
	state := m.slots[s]
	if state.users.Add(1) != 1 {
		m.Error("a slot has two users")
	}
	state.last = call
	time.Sleep(time.Duration(random.IntN(3)) * fairness)
	state.users.Add(-1)
}

// call takes a slot, and does a few things while it has it. A guest is part of its
// host's call. With nesting, holders wait for other pools, and so may lend their slots.
func (m *model) call(random *rand.Rand, pool int, claim Claim, call int64, depth int, nesting bool) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Duration(random.IntN(100))*Patience/10)
	defer cancel()
	h, err := take(ctx, m.pools[pool], claim)
	if err != nil {
		return
	}
	defer h.slot.Release()
	for range random.IntN(4) {
		m.work(h.slot, call, random)
		a, pause := h.slot.NewAbsence(ctx, claim.Host), time.Duration(random.IntN(30))*Patience/10
		switch random.IntN(4) {
		case 0:
			if depth == 0 {
				a.Park()
				time.Sleep(pause)
				if !a.End() {
					return
				}
			}
		case 1:
			a.Begin()
			time.Sleep(pause)
			if !a.End() {
				return
			}
			if last := m.slots[h.slot].last; last != call && depth == 0 && !nesting {
				m.Errorf("call %d went on after call %d had used its slot", call, last)
			}
		case 2:
			var guests sync.WaitGroup
			a.Begin()
			for range random.IntN(3 - min(depth, 2)) {
				own := rand.New(rand.NewPCG(random.Uint64(), 0))
				guests.Go(func() { m.call(own, pool, guestOf(a), call, depth+1, nesting) })
			}
			if guests.Wait(); !a.End() {
				return
			}
		case 3:
			if nesting && depth == 0 {
				m.call(random, (pool+1)%len(m.pools), Claim{Goroutine: claim.Goroutine}, call, 2, nesting)
			}
		}
		if h.aside {
			m.Error("a holder runs with its work set aside")
		}
	}
}

func TestAnyMixKeepsOneUserInASlot(t *testing.T) {
	eachSize(t, func(t *testing.T, size int) {
		for seed := range uint64(max(80/size, 2)) {
			m := &model{T: t, pools: []*Pool{New(size), New(size)}, slots: map[*Slot]*slotModel{}}
			for _, p := range m.pools {
				for i := range size {
					m.slots[p.Slot(i)] = new(slotModel)
				}
			}
			var all sync.WaitGroup
			for i := range 6 * size {
				all.Go(func() {
					random := rand.New(rand.NewPCG(seed, uint64(i)))
					for range 5 {
						claim := newClaim()
						m.call(random, i%2, claim, claim.Goroutine, 0, seed%2 == 1)
					}
				})
			}
			all.Wait()
			for s := range m.slots {
				if s.Busy() || s.pool.Waiting() != 0 {
					t.Fatalf("seed %d: a slot is still busy, or someone still waits", seed)
				}
			}
		}
	})
}
