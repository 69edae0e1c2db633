package core

import (
	"context"
	"slices"
	"sync"
	"time"
)

// Owners of a VM that are not goroutines.
const (
	nobody       = 0
	housekeeping = -1
)

// waits knows every goroutine that is waiting for a VM, of any registry, since
// a deadlock can span registries.
var waits = struct {
	sync.Mutex
	of map[int64]*waiter
}{of: map[int64]*waiter{}}

// patience is how long a waiter lets running goroutines go first. To hand over
// every VM would leave it idle while the waiter wakes, which takes longer than
// most calls. sync.Mutex strikes the same balance.
const patience = time.Millisecond

// A waiter is a goroutine in a pool's queue.
type waiter struct {
	goroutine int64
	pool      *pool
	want      *vm // nil for any

	wake      chan struct{}
	offer     *vm  // that it was woken to try for
	impatient bool // it is to be handed a VM
	served    bool
	got       *vm     // nil if the pool was retired
	borrowers []int64 // goroutines that are using VMs that it holds
}

// wait is the slow path of take.
//
// Two goroutines may each hold a VM and need the other's, as when each calls a
// Lua function that the other's VM made. Then the later one borrows the VM that
// it needs. That is safe because the holder is parked here, in the middle of a
// call from Lua to Go, where the VM can be re-entered; and the holder does not
// leave until the VM is back.
func (p *pool) wait(ctx context.Context, me int64, want *vm) (turn, error) {
	w := &waiter{goroutine: me, pool: p, want: want, wake: make(chan struct{}, 1)}
	waits.Lock()
	defer waits.Unlock()
	p.attention.Add(1)
	p.queue = append(p.queue, w)
	waits.of[me] = w
	defer w.leave()

	var done <-chan struct{}
	if ctx != nil {
		done = ctx.Done()
	}
	for expired, began := false, time.Now(); ; {
		if len(w.borrowers) == 0 {
			if w.served {
				return turn{vm: w.got}, nil
			}
			if expired {
				return turn{}, interruption(ctx)
			}
			if v := p.tryTake(me, want); v != nil || want == nil && p.retired.Load() {
				return turn{vm: v}, nil
			}
			if w.deadlocked(map[*waiter]bool{}) {
				v := w.candidates()[0]
				lender := waits.of[v.owner.Swap(me)]
				lender.borrowers = append(lender.borrowers, me)
				return turn{vm: v, lender: lender}, nil
			}
		}
		w.passOn()
		waits.Unlock()
		select {
		case <-w.wake:
		case <-done:
			done, expired = nil, true
		}
		waits.Lock()
		w.impatient = time.Since(began) > patience
		if w.offer != nil {
			w.offer.offered.Store(false) // before it tries, so that it misses no release
		}
	}
}

// passOn follows a waiter's try. If the VM that it was woken for is still free,
// that goes to another.
func (w *waiter) passOn() {
	v := w.offer
	if w.offer = nil; v != nil && v.owner.Load() == nobody {
		w.pool.offer(v)
	}
}

func (w *waiter) leave() {
	p := w.pool
	if i := slices.Index(p.queue, w); i == 0 {
		p.queue[0], p.queue = nil, p.queue[1:]
	} else {
		p.queue = slices.Delete(p.queue, i, i+1)
	}
	p.attention.Add(-1)
	delete(waits.of, w.goroutine)
	w.passOn()
}

func (w *waiter) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *waiter) candidates() []*vm {
	if w.want != nil {
		return []*vm{w.want}
	}
	return w.pool.vms
}

// deadlocked reports whether only goroutines that are themselves waiting could
// end w's wait. Those in path are on the way to w, and so wait for it.
func (w *waiter) deadlocked(path map[*waiter]bool) bool {
	if path[w] {
		return true
	}
	path[w] = true
	defer delete(path, w)
	stuck := func(goroutine int64) bool {
		other := waits.of[goroutine]
		return other != nil && other.deadlocked(path)
	}
	if len(w.borrowers) > 0 {
		return slices.ContainsFunc(w.borrowers, stuck)
	}
	return !w.served && !slices.ContainsFunc(w.candidates(), func(v *vm) bool { return !stuck(v.owner.Load()) })
}

// repay returns a borrowed VM.
func (w *waiter) repay(v *vm) {
	waits.Lock()
	defer waits.Unlock()
	i := slices.Index(w.borrowers, v.owner.Swap(w.goroutine))
	w.borrowers = slices.Delete(w.borrowers, i, i+1)
	w.signal()
}

// offer wakes the first waiter that can use a VM that was let go, and reports
// whether there is one. If another goroutine got in first, it will make the offer
// when it is done.
func (p *pool) offer(v *vm) bool {
	for _, w := range p.queue {
		switch {
		case w.served || len(w.borrowers) > 0 || w.want != nil && w.want != v:
		case w.impatient || p.retired.Load():
			if v.owner.CompareAndSwap(nobody, w.goroutine) {
				w.served, w.got = true, v
				w.signal()
			}
			return true
		case w.offer == nil:
			w.offer = v
			v.offered.Store(true)
			w.signal()
			return true
		}
	}
	return false
}

// dismiss sends away those who would take any VM.
func (p *pool) dismiss() {
	for _, w := range p.queue {
		if w.want == nil && !w.served {
			w.served = true
			w.signal()
		}
	}
}
