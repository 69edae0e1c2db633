package scripts

import (
	"container/list"
	"iter"
)

// A Cache keeps the entries that were used last, up to a total weight. The zero
// value keeps only the very last. It is not safe for concurrent use.
type Cache[K comparable, V any] struct {
	Limit   int
	Dropped func(V) // if set, it gets each value that leaves

	entries map[K]*list.Element
	order   list.List // of *cached, the latest first
	weight  int
}

type cached[K comparable, V any] struct {
	key    K
	value  V
	weight int
}

// Get returns the value of a key, which counts as a use.
func (c *Cache[K, V]) Get(key K) (value V, ok bool) {
	e := c.entries[key]
	if e == nil {
		return value, false
	}
	c.order.MoveToFront(e)
	return e.Value.(*cached[K, V]).value, true
}

// Put sets the value of a key, and drops others until the weight is within the limit.
func (c *Cache[K, V]) Put(key K, value V, weight int) {
	if c.Delete(key); c.entries == nil {
		c.entries = map[K]*list.Element{}
	}
	c.entries[key] = c.order.PushFront(&cached[K, V]{key, value, weight})
	for c.weight += weight; c.weight > c.Limit && len(c.entries) > 1; {
		c.Delete(c.order.Back().Value.(*cached[K, V]).key)
	}
}

// Delete drops the value of a key, if there is one.
func (c *Cache[K, V]) Delete(key K) {
	e := c.entries[key]
	if e == nil {
		return
	}
	entry := c.order.Remove(e).(*cached[K, V])
	delete(c.entries, key)
	if c.weight -= entry.weight; c.Dropped != nil {
		c.Dropped(entry.value)
	}
}

// All yields the entries, in no fixed order. The loop may delete them.
func (c *Cache[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for key, e := range c.entries {
			if !yield(key, e.Value.(*cached[K, V]).value) {
				return
			}
		}
	}
}
