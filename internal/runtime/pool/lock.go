// Package pool decides who has a VM, and who waits. It knows nothing of Lua: a VM is
// only a [Lock] here.
//
// A caller waits for any one of several locks, and is in the queue of each. So taking
// a lock and handing it on cost the same however many wait. A wait that could never
// end is refused.
package pool

import (
	"sync/atomic"
	"time"
)

// An ID names a call. It is positive, and no two calls under way have the same.
type ID int64

// What a lock has in place of a call's ID.
const (
	free ID = 0
	// Anonymous holds a lock briefly, or on the way to another goroutine.
	Anonymous ID = -1
	// Shut holds a lock that will not be released.
	Shut ID = -2
)

// A Lock is a mutex that knows its holder. The zero value is free. Any goroutine may
// release it.
type Lock struct {
	holder  atomic.Int64
	waiting atomic.Int32
	woken   atomic.Bool // a waiter is on its way to try for the lock
	queue   *queue      // guarded by waits; nil while nobody waits

	// Watcher may be set before the lock is used.
	Watcher Watcher
}

// A Watcher looks after a lock while anybody waits for it.
type Watcher interface {
	// Watch is called every few hundredths of a second.
	Watch()
	// Stalled is called likewise once a waiter has seen nobody get the lock for
	// [StallTime], until it returns true.
	Stalled() bool
}

// StallTime is how long a queue stands still before its [Watcher] is told.
const StallTime = 10 * time.Second

// TryTake takes the lock if it is free.
func (l *Lock) TryTake(id ID) bool { return l.holder.CompareAndSwap(int64(free), int64(id)) }

// Holder returns the ID of the holder, or 0.
func (l *Lock) Holder() ID { return ID(l.holder.Load()) }

// Pass is for the holder to give the lock to another.
func (l *Lock) Pass(to ID) { l.holder.Store(int64(to)) }

// Release lets go of the lock.
func (l *Lock) Release() {
	l.holder.Store(int64(free))
	if l.waiting.Load() != 0 {
		l.announce()
	}
}

// Waiting counts the claims in the lock's queue.
func (l *Lock) Waiting() int { return int(l.waiting.Load()) }
