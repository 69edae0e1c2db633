package registry

import "slices"

// Stats is documented in siteregistry.
type Stats struct {
	VMs         int
	Busy        int
	Waiting     int
	OldVersions int
	Memory      int64
	Calls       uint64
	Failures    uint64
}

// Stats returns the registry's figures, less those of its forks.
func (r *Registry) Stats() Stats {
	if r == nil || r.version.Load() == nil {
		return Stats{}
	}
	s := Stats{Calls: r.calls.Load() + uint64(r.quickCallCount()), Failures: r.failures.Load()}
	if current := r.version.Load(); current != closed {
		s.VMs, s.Waiting = len(current.fleet.vms), current.fleet.pool.Waiting()
		for _, v := range current.fleet.vms {
			if s.Memory += v.memory(); v.slot.Busy() {
				s.Busy++
			}
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	old := map[*fleet]bool{}
	for _, v := range slices.Concat(r.strays, slices.Collect(r.retired.Values())) {
		if v.gauge.Load() != nil && v.fleet.isRetired(r.version.Load()) {
			old[v.fleet] = true
		}
	}
	for f := range old {
		for _, v := range f.vms {
			s.Memory += v.memory()
		}
	}
	s.OldVersions = len(old)
	return s
}

// countQuickCall counts a call that holds the registry's only VM. An atomic
// addition would be a twentieth of such a call, and a word is read whole.
//
//go:norace
func (r *Registry) countQuickCall() { r.quickCalls++ }

//go:norace
func (r *Registry) quickCallCount() uintptr { return r.quickCalls }
