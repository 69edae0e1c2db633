package call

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

// Stats returns the runner's figures, less those of its patches.
func (r *Runner) Stats() Stats {
	s := Stats{Waiting: int(r.waiting.Load()), Calls: r.calls.Load() + uint64(r.quickCallCount()), Failures: r.failures.Load()}
	current := r.Current()
	if current != nil {
		s.VMs = len(current.group.vms)
		for _, v := range current.group.vms {
			if v.Busy() {
				s.Busy++
			}
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	old := map[*group]bool{}
	for v := range r.vms.Values() {
		if lua := v.gauge.Load(); lua != nil && v.group.patch == nil {
			if s.Memory += lua.Memory(); current == nil || v.group.version.isOver() {
				old[v.group] = true
			}
		}
	}
	s.OldVersions = len(old)
	return s
}

// countQuickCall counts a call that holds the registry's only VM. An atomic
// addition would be a twentieth of such a call, and a word is read whole.
//
//go:norace
func (r *Runner) countQuickCall() { r.quickCalls++ }

//go:norace
func (r *Runner) quickCallCount() uintptr { return r.quickCalls }
