package pool

import (
	"context"
	"errors"
)

// ErrCircular ends a wait for a lock that only the waiter's own progress would free.
var ErrCircular = errors.New("the lock's holder is waiting for this goroutine")

// A Lock is a mutex for goroutines that may hold slots, or go on to wait for them.
// It is never borrowed: in a deadlock its holder borrows the slot instead.
type Lock struct{ pool *Pool }

// NewLock returns a free lock.
func NewLock() Lock {
	p := New(1)
	p.isLock = true
	return Lock{p}
}

// Take waits until the goroutine holds the lock. It fails with the error of ctx, or
// with [ErrCircular].
func (l Lock) Take(ctx context.Context, goroutine int64) error {
	_, err := l.pool.Take(ctx, Claim{Goroutine: goroutine})
	return err
}

// Release lets go of the lock.
func (l Lock) Release() { l.pool.slots[0].Release() }

// wakeBorrower wakes the next waiter in a deadlock that can end it by borrowing. It
// reports false if all of them wait for locks.
func (w *waiter) wakeBorrower() bool {
	next := w
	for next.pool.isLock {
		if next = waits.of[next.pool.slots[0].owner.Load()]; next == w {
			return false
		}
	}
	next.signal()
	return true
}
