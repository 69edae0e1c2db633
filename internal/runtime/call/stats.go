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
	s := Stats{Waiting: int(r.waiting.Load()), Calls: r.calls.Load() + r.quickCalls(), Failures: r.failures.Load()}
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

// A tally counts the calls that entered a VM quickly, and outlasts it. An atomic addition
// would be a twentieth of such a call. Only the VM's holder writes, and a word is read whole.
type tally struct {
	calls uintptr
	_     [56]byte // keeps neighbours off its cache line
}

//go:norace
func (v *VM) countQuickCall() { v.tally.calls++ }

//go:norace
func (r *Runner) quickCalls() (n uint64) {
	for i := range r.tallies {
		n += uint64(r.tallies[i].calls)
	}
	return n
}
