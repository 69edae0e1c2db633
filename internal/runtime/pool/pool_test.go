package pool

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func alone(func(ID) bool) {}

func TestWaitersGoInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l Lock
		var order []ID
		var all sync.WaitGroup
		l.TryTake(Anonymous)
		for id := range ID(5) {
			all.Go(func() {
				if _, err := Take(t.Context(), Claim{ID: id + 1, Locks: []*Lock{&l}}); err == nil {
					order = append(order, l.Holder())
					l.Release()
				}
			})
			time.Sleep(2 * fairness)
		}
		if l.Release(); l.TryTake(6) {
			order = append(order, 6)
			l.Release()
		}
		if all.Wait(); !slices.Equal(order[:5], []ID{1, 2, 3, 4, 5}) {
			t.Errorf("got %v", order)
		}
	})
}

func TestWaitEndsWithItsContextOrItsClaim(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l Lock
		l.TryTake(1)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, late := Take(ctx, Claim{ID: 2, Locks: []*Lock{&l}})
		until := time.Now().Add(time.Second)
		time.AfterFunc(time.Second, l.Recheck)
		_, stale := Take(t.Context(), Claim{ID: 2, Locks: []*Lock{&l}, Stale: func() bool { return !time.Now().Before(until) }})
		if late != context.DeadlineExceeded || stale != ErrStale || l.Waiting() != 0 {
			t.Errorf("got %v and %v, with %d waiting", late, stale, l.Waiting())
		}
	})
}

// Each call holds a lock, and then waits for any of some others. The model takes them in
// the same order, and refuses one if it could never go on.
func TestOnlyAWaitThatCannotEndIsRefused(t *testing.T) {
	const calls = 6
	refusals := 0
	for seed := range uint64(300) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			var locks [calls]Lock
			for i := range locks {
				locks[i].TryTake(ID(i + 1))
			}
			wanted, end := map[int][]int{}, make(chan struct{})
			var canEnd func(i int, seen map[int]bool) bool
			canEnd = func(i int, seen map[int]bool) bool {
				if seen[i] {
					return false
				}
				seen[i] = true
				return wanted[i] == nil || slices.ContainsFunc(wanted[i], func(j int) bool { return canEnd(j, seen) })
			}
			var all sync.WaitGroup
			for i := range calls {
				wanted[i] = random.Perm(calls)[:1+random.IntN(2)]
				claim, refused := Claim{ID: ID(i + 1), PartOf: alone}, make(chan bool, 1)
				for _, j := range wanted[i] {
					claim.Locks = append(claim.Locks, &locks[j])
				}
				all.Go(func() {
					got, err := Take(t.Context(), claim)
					refused <- errors.Is(err, ErrDeadlock)
					if <-end; got != nil {
						got.Release()
					}
					locks[i].Release()
				})
				synctest.Wait()
				if got, want := len(refused) == 1 && <-refused, !canEnd(i, map[int]bool{}); got != want {
					t.Errorf("seed %d: call %d of %v was refused: %v", seed, i, wanted, got)
				} else if got {
					refusals++
					delete(wanted, i)
				}
			}
			close(end)
			all.Wait()
		})
	}
	if refusals == 0 {
		t.Error("no wait was refused")
	}
}

func TestReturningCallIsNotTheOneRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var a, b Lock
		a.TryTake(1)
		b.TryTake(2)
		var refused error
		go func() {
			_, refused = Take(t.Context(), Claim{ID: 3, Locks: []*Lock{&b}, PartOf: slices.Values([]ID{1})})
			a.Release()
		}()
		synctest.Wait()
		if got, err := Take(t.Context(), Claim{ID: 2, Locks: []*Lock{&a}, Standing: Returning, PartOf: alone}); got != &a || refused != ErrDeadlock {
			t.Errorf("got %v and %v", err, refused)
		}
	})
}
