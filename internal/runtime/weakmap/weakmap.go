// Package weakmap has a map that does not keep its values alive.
package weakmap

import (
	"iter"
	"weak"
)

// A Map forgets an entry once nothing else points to its value. The zero value is
// empty. It is not safe for concurrent use.
type Map[K comparable, V any] struct {
	entries map[K]weak.Pointer[V]
	sweepAt int
}

// Get returns the value of a key, or nil.
func (m *Map[K, V]) Get(key K) *V { return m.entries[key].Value() }

// Put sets the value of a key. It clears out dead entries each time that their
// number may have doubled.
func (m *Map[K, V]) Put(key K, value *V) {
	if m.entries == nil {
		m.entries = map[K]weak.Pointer[V]{}
	}
	if len(m.entries) >= m.sweepAt {
		live := map[K]weak.Pointer[V]{} // a map never shrinks
		for key, p := range m.entries {
			if p.Value() != nil {
				live[key] = p
			}
		}
		m.entries, m.sweepAt = live, 2*len(live)+64
	}
	m.entries[key] = weak.Make(value)
}

// Delete removes a key.
func (m *Map[K, V]) Delete(key K) { delete(m.entries, key) }

// Values yields the values that are alive, in no fixed order.
func (m *Map[K, V]) Values() iter.Seq[*V] {
	return func(yield func(*V) bool) {
		for _, p := range m.entries {
			if value := p.Value(); value != nil && !yield(value) {
				return
			}
		}
	}
}
