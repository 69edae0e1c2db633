package pool

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

var goroutines atomic.Int64

// A holder is one goroutine's use of a slot. As its Work, it knows whether it is set aside.
type holder struct {
	Claim
	slot  *Slot
	aside bool
}

func (h *holder) SetAside() { h.aside = true }
func (h *holder) Resume()   { h.aside, h.slot.Work = false, h }

func newClaim() Claim { return Claim{Goroutine: goroutines.Add(1)} }

func take(ctx context.Context, p *Pool, claim Claim) (*holder, error) {
	slot, err := p.Take(ctx, claim)
	if err != nil {
		return nil, err
	}
	h := &holder{Claim: claim, slot: slot}
	slot.Work = h
	return h, nil
}

func mustTake(t *testing.T, p *Pool, claim Claim) *holder {
	h, err := take(unbounded, p, claim)
	if err != nil {
		t.Error(err)
	}
	return h
}

// A visit is a goroutine that takes a slot and lets it go.
type visit struct {
	done atomic.Bool
	at   time.Time
	err  error
}

// startVisit returns once the visitor is done, or is waiting.
func startVisit(ctx context.Context, p *Pool, claim Claim) *visit {
	v := new(visit)
	go func() {
		h, err := take(ctx, p, claim)
		if v.at, v.err = time.Now(), err; err == nil {
			h.slot.Release()
		}
		v.done.Store(true)
	}()
	synctest.Wait()
	return v
}

func (v *visit) isWaiting(t *testing.T) {
	t.Helper()
	if synctest.Wait(); v.done.Load() {
		t.Errorf("the visit ended with %v; want it to wait", v.err)
	}
}

func (v *visit) endedWith(t *testing.T, want error) {
	t.Helper()
	if synctest.Wait(); !v.done.Load() {
		t.Fatal("the visit is still waiting")
	} else if !errors.Is(v.err, want) {
		t.Errorf("the visit ended with %v; want %v", v.err, want)
	}
}

// eachSize runs a test in a bubble, for pools of several sizes.
func eachSize(t *testing.T, test func(t *testing.T, size int)) {
	for _, size := range []int{1, 2, 8, 64} {
		t.Run(fmt.Sprint(size), func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, size) }) })
	}
}

func fill(t *testing.T, p *Pool) (holders []*holder) {
	for range p.slots {
		holders = append(holders, mustTake(t, p, newClaim()))
	}
	return holders
}

func TestEverySlotIsUsedAndNoneTwice(t *testing.T) {
	eachSize(t, func(t *testing.T, size int) {
		const rounds = 5
		p, users, began := New(size), make([]atomic.Int32, size), time.Now()
		var all sync.WaitGroup
		for range rounds * size {
			all.Go(func() {
				h := mustTake(t, p, newClaim())
				if users[h.slot.Index].Add(1) != 1 {
					t.Errorf("slot %d has two holders", h.slot.Index)
				}
				time.Sleep(time.Second)
				users[h.slot.Index].Add(-1)
				h.slot.Release()
			})
		}
		if all.Wait(); time.Since(began) != rounds*time.Second || p.Waiting() != 0 {
			t.Errorf("took %v and left %d waiting; want %d rounds of a second, and none", time.Since(began), p.Waiting(), rounds)
		}
	})
}

func TestAWaitEndsWithItsContext(t *testing.T) {
	eachSize(t, func(t *testing.T, size int) {
		p := New(size)
		holders := fill(t, p)
		ctx, cancel := context.WithCancel(t.Context())
		first, second := startVisit(ctx, p, newClaim()), startVisit(unbounded, p, newClaim())
		cancel()
		first.endedWith(t, context.Canceled)
		second.isWaiting(t)
		holders[size-1].slot.Release()
		second.endedWith(t, nil)
	})
}

func TestAClaimOnOneSlotWaitsForThatOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(2)
		holders, claim := fill(t, p), newClaim()
		claim.Slot = holders[1].slot
		particular, behind := startVisit(unbounded, p, claim), startVisit(unbounded, p, newClaim())
		holders[0].slot.Release()
		behind.endedWith(t, nil)
		particular.isWaiting(t)
		holders[1].slot.Release()
		particular.endedWith(t, nil)
	})
}

func TestAHolderThatKeepsComingBackStarvesNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, greedy := New(1), newClaim()
		h := mustTake(t, p, greedy)
		v := startVisit(unbounded, p, newClaim())
		for turns := 0; !v.done.Load(); turns++ {
			if turns == 3 {
				t.Error("the waiter has had no turn")
				break
			}
			time.Sleep(2 * fairness)
			h.slot.Release()
			h = mustTake(t, p, greedy)
			synctest.Wait()
		}
		h.slot.Release()
	})
}

func TestRetireSendsAwayThoseWhoWouldTakeAnySlot(t *testing.T) {
	eachSize(t, func(t *testing.T, size int) {
		p := New(size)
		holders, claim := fill(t, p), newClaim()
		claim.Slot = holders[0].slot
		early, particular := startVisit(unbounded, p, newClaim()), startVisit(unbounded, p, claim)
		p.Retire()
		early.endedWith(t, ErrRetired)
		startVisit(unbounded, p, newClaim()).endedWith(t, ErrRetired)
		holders[0].slot.Release()
		particular.endedWith(t, nil)
	})
}

// Each goroutine holds a slot of one pool, and then wants one of the next.
func TestGoroutinesThatWaitForEachOtherAllFinish(t *testing.T) {
	for _, count := range []int{2, 5} {
		eachSize(t, func(t *testing.T, size int) {
			pools := make([]*Pool, count)
			for i := range pools {
				pools[i] = New(size)
			}
			var all sync.WaitGroup
			var borrowed atomic.Int32
			for i, p := range pools {
				for _, h := range fill(t, p) {
					all.Go(func() {
						time.Sleep(time.Second) // until every pool is full
						inner := mustTake(t, pools[(i+1)%count], h.Claim)
						time.Sleep(time.Second)
						inner.slot.Release()
						if h.aside || h.slot.WorkOf(h.Goroutine) != h {
							t.Error("a lender ran on without its slot")
						}
						borrowed.Add(1)
						h.slot.Release()
					})
				}
			}
			if all.Wait(); int(borrowed.Load()) != count*size {
				t.Errorf("%d of %d finished", borrowed.Load(), count*size)
			}
		})
	}
}

func TestNothingIsBorrowedWhileAHolderCanStillFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := New(2), New(1)
		holders, other := fill(t, a), mustTake(t, b, newClaim())
		there, back := startVisit(unbounded, b, holders[0].Claim), startVisit(unbounded, a, other.Claim)
		time.Sleep(time.Hour)
		there.isWaiting(t)
		back.isWaiting(t)
		holders[1].slot.Release()
		back.endedWith(t, nil)
		other.slot.Release()
		there.endedWith(t, nil)
	})
}

func TestLockRefusesOnlyACircleOfLocks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := NewLock(), NewLock()
		if err := errors.Join(a.Take(t.Context(), 1), b.Take(t.Context(), 2)); err != nil {
			t.Fatal(err)
		}
		if err := a.Take(t.Context(), 1); !errors.Is(err, ErrCircular) {
			t.Errorf("its holder got %v, want ErrCircular", err)
		}
		waited := make(chan error)
		go func() { waited <- b.Take(t.Context(), 1) }()
		synctest.Wait()
		if err := a.Take(t.Context(), 2); !errors.Is(err, ErrCircular) {
			t.Errorf("the last of a circle got %v, want ErrCircular", err)
		}
		b.Release()
		if err := <-waited; err != nil {
			t.Errorf("the first of the circle got %v, want the lock", err)
		}
	})
}
