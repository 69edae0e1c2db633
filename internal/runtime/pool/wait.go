package pool

import (
	"container/list"
	"context"
	"errors"
	"iter"
	"sync"
	"time"
)

// The ways in which a wait fails, beside its context's error.
var (
	ErrDeadlock = errors.New("calls are waiting for each other in a circle")
	ErrStale    = errors.New("the locks are no longer the ones to wait for")
)

// A Claim asks for any one of some locks.
type Claim struct {
	ID    ID
	Locks []*Lock // the best first, and last those whose holders wait for the fewest others
	// PartOf, if it is set, yields the calls that cannot end before this one does. It may
	// yield fewer as time passes, and is called from any goroutine. It must be set if the
	// call itself holds a lock.
	PartOf iter.Seq[ID]
	// Stale, if it is set, ends the wait by returning true. See [Lock.Recheck].
	Stale    func() bool
	Standing Standing
}

// A Standing says which of the waiters in a deadlock is refused: the one with the least.
type Standing int

const (
	Onlooker  Standing = iota - 1 // it has no work to lose
	Entering                      // it has done nothing yet
	Returning                     // it is half done, and is never refused
)

// waits guards every queue, since a deadlock can span any of them.
var waits = struct {
	sync.Mutex
	delaying map[ID]*list.List // by call, the waiters that it cannot end without
}{delaying: map[ID]*list.List{}}

const (
	// fairness is how long a waiter lets running goroutines go first. To hand over
	// every lock would leave it idle while the waiter wakes, which takes longer than
	// most calls. sync.Mutex strikes the same balance.
	fairness = time.Millisecond
	// watchEvery is how often a Watcher is called. Nothing else tells it of a context
	// that is done, so that a context costs the holder nothing while nobody waits.
	watchEvery = 25 * time.Millisecond
)

type queue struct {
	waiters list.List
	timer   *time.Timer
	moved   time.Time // when a waiter last got the lock
	told    bool      // the Watcher knows that none has since
}

// A waiter is a claim in the queues. Its fields are guarded by waits.
type waiter struct {
	Claim
	since  time.Time
	wake   chan struct{}
	places []*list.Element // in the queue of each lock; nil once the wait is over
	delays []delay

	got *Lock
	err error
}

// A delay is a waiter's place in waits.delaying.
type delay struct {
	call  ID
	place *list.Element
}

// Take waits until the claim holds one of its locks, and returns that one. It fails with
// the error of ctx, which may be nil, or with [ErrDeadlock] or [ErrStale].
func Take(ctx context.Context, claim Claim) (*Lock, error) {
	var done <-chan struct{}
	if ctx != nil {
		done = ctx.Done()
	}
	w := &waiter{Claim: claim, since: time.Now(), wake: make(chan struct{}, 1)}
	waits.Lock()
	defer waits.Unlock()
	w.enqueue()
	if w.try(); w.PartOf != nil {
		w.breakDeadlock()
	}
	for w.places != nil {
		waits.Unlock()
		var err error
		select {
		case <-w.wake:
		case <-done:
			err = ctx.Err()
		}
		waits.Lock()
		if w.try(); w.places != nil && err != nil {
			w.end(nil, err)
		}
	}
	return w.got, w.err
}

// try ends the wait if it can.
func (w *waiter) try() {
	if w.places != nil && w.Stale != nil && w.Stale() {
		w.end(nil, ErrStale)
	}
	for i := 0; i < len(w.places); i++ {
		l := w.Locks[i]
		l.woken.Store(false) // first, so that no release is missed
		if l.TryTake(w.ID) {
			w.end(l, nil)
		}
	}
}

func (w *waiter) enqueue() {
	w.places = make([]*list.Element, len(w.Locks))
	for i, l := range w.Locks {
		if l.queue == nil {
			q := new(queue)
			if l.queue = q; l.Watcher != nil {
				q.timer = time.AfterFunc(watchEvery, func() { l.watch(q) })
			}
		}
		w.places[i] = l.queue.waiters.PushBack(w)
		l.waiting.Add(1)
	}
	for call := range w.delayed {
		if waits.delaying[call] == nil {
			waits.delaying[call] = list.New()
		}
		w.delays = append(w.delays, delay{call, waits.delaying[call].PushBack(w)})
	}
}

// end takes the waiter out of the queues, with a lock or an error.
func (w *waiter) end(got *Lock, err error) {
	for _, d := range w.delays {
		others := waits.delaying[d.call]
		if others.Remove(d.place); others.Len() == 0 {
			delete(waits.delaying, d.call)
		}
	}
	for i, l := range w.Locks {
		q := l.queue
		q.waiters.Remove(w.places[i])
		if l.waiting.Add(-1) == 0 {
			if l.queue = nil; q.timer != nil {
				q.timer.Stop()
			}
		} else if l == got {
			q.moved, q.told = time.Now(), false
		}
	}
	w.places, w.got, w.err = nil, got, err
	w.signal()
	for _, l := range w.Locks { // it may have been woken for any of them
		l.woken.Store(false)
		l.offer()
	}
}

func (w *waiter) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (l *Lock) announce() {
	if !l.woken.Load() {
		waits.Lock()
		defer waits.Unlock()
		l.offer()
	}
}

// offer gives a free lock to its first waiter, or wakes that one to try for it.
func (l *Lock) offer() {
	if l.queue == nil || l.Holder() != free {
		return
	}
	switch w := l.queue.first(); {
	case time.Since(w.since) <= fairness:
		l.woken.Store(true)
		w.signal()
	case l.TryTake(w.ID):
		w.end(l, nil)
	}
}

func (q *queue) first() *waiter { return q.waiters.Front().Value.(*waiter) }

// Recheck has each waiter ask again whether its claim is stale.
func (l *Lock) Recheck() {
	if l.Waiting() == 0 {
		return
	}
	waits.Lock()
	defer waits.Unlock()
	if l.queue != nil {
		for w := range waitersIn(&l.queue.waiters) {
			w.signal()
		}
	}
}

// waitersIn yields those of a list, which may be nil.
func waitersIn(waiters *list.List) iter.Seq[*waiter] {
	return func(yield func(*waiter) bool) {
		if waiters != nil {
			for e := waiters.Front(); e != nil && yield(e.Value.(*waiter)); e = e.Next() {
			}
		}
	}
}

func (l *Lock) watch(q *queue) {
	l.Watcher.Watch()
	waits.Lock()
	defer waits.Unlock()
	if l.queue != q {
		return
	}
	q.timer.Reset(watchEvery)
	if !q.told && min(time.Since(q.first().since), time.Since(q.moved)) >= StallTime {
		q.told = l.Watcher.Stalled()
	}
	// A circle may also close with no new wait: a call takes its lock back while a part of it waits.
	for w := range l.delayers {
		w.breakDeadlock()
		break
	}
}
