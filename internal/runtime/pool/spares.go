package pool

import (
	"slices"
	"sync"
)

// maxSpares bounds what a burst leaves behind.
const maxSpares = 64

// Spares are the idle VMs of a pool that grows, so that nobody waits: a caller that finds
// none makes one. The zero value has none. It is safe for concurrent use.
type Spares[VM interface{ Busy() bool }] struct {
	mu     sync.Mutex
	idle   []VM
	closed bool
}

// Take removes a VM that is not busy, if there is one.
func (s *Spares[VM]) Take() (vm VM, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, vm := range slices.Backward(s.idle) {
		if !vm.Busy() {
			s.idle = slices.Delete(s.idle, i, i+1)
			return vm, true
		}
	}
	return vm, false
}

// Put adds a VM, or reports that it is not wanted.
func (s *Spares[VM]) Put(vm VM) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	wanted := !s.closed && len(s.idle) < maxSpares
	if wanted {
		s.idle = append(s.idle, vm)
	}
	return wanted
}

// Close removes all the VMs, and wants no more.
func (s *Spares[VM]) Close() (idle []VM) {
	s.mu.Lock()
	defer s.mu.Unlock()
	idle, s.idle, s.closed = s.idle, nil, true
	return idle
}
