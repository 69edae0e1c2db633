package goroutine

import (
	"sync"
	"sync/atomic"
)

// A Local holds a value for each goroutine. The zero value holds none. An entry is
// for one goroutine at a time to use: its own, or one that it is waiting for.
type Local[T comparable] struct{ buckets [512]bucket[T] }

// A bucket has the entries whose IDs fall together. The first needs no lock.
type bucket[T comparable] struct {
	id      atomic.Int64
	crowded atomic.Bool // others has entries
	value   T

	mu     sync.Mutex
	others map[int64]T
	_      [16]byte // keeps neighbours off its cache line
}

func (l *Local[T]) bucket(id int64) *bucket[T] { return &l.buckets[uint64(id)%uint64(len(l.buckets))] }

// MayHave reports whether the goroutine could have a value. It costs less than Get.
func (l *Local[T]) MayHave(id int64) bool {
	b := l.bucket(id)
	return b.id.Load() == id || b.crowded.Load()
}

// Get returns the goroutine's value, or the zero one.
func (l *Local[T]) Get(id int64) (value T) {
	switch b := l.bucket(id); {
	case b.id.Load() == id:
		return b.value
	case b.crowded.Load():
		b.mu.Lock()
		defer b.mu.Unlock()
		return b.others[id]
	}
	return value
}

// Swap sets the goroutine's value, and returns what it was. The zero value removes the entry.
func (l *Local[T]) Swap(id int64, value T) (old T) {
	var none T
	b := l.bucket(id)
	if b.id.Load() == id || !b.crowded.Load() && b.id.CompareAndSwap(0, id) {
		if old, b.value = b.value, value; value == none {
			b.id.Store(0)
		}
		return old
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.others == nil {
		b.others = map[int64]T{}
	}
	if old, b.others[id] = b.others[id], value; value == none {
		delete(b.others, id)
	}
	if b.crowded.Store(len(b.others) > 0); len(b.others) == 0 {
		b.others = nil // a map never shrinks
	}
	return old
}
