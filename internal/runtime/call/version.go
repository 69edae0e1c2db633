package call

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/luaweave/luaweave/internal/runtime/pool"
	"github.com/luaweave/luaweave/internal/runtime/scripts"
)

// A Version is one reading of a registry's scripts, and the VMs that it runs on.
type Version struct {
	Library *scripts.Library

	id    uint64
	group *group
	only  *VM          // of the group, if it has no other
	stage atomic.Int32 // changes under the runner's lock

	mu sync.Mutex
	// The bindings that have resolved, which the next version must resolve too:
	bound map[binding]bool
	runs  scripts.Cache[binding, struct{}]
	// While Reload waits for the upgrades:
	handover *handover
}

// The stages of a version.
const (
	pending = iota // a reload is checking it
	serving
	replaced
	rejected
)

type handover struct {
	deadline time.Time // zero if there is none
	failures []error
}

// A group is the VMs of a registry. A reload makes a new group, so that it waits for no
// call, unless the scripts keep tables, which cannot leave their VM.
type group struct {
	vms     []*VM
	locks   []*pool.Lock // theirs
	patch   *Patch       // nil unless it runs one
	version *Version     // the last that was accepted, or else the first; guarded by the runner's lock
	keeping bool         // a script has called luaweave.keep; guarded likewise
}

var versionIDs atomic.Uint64

// newVersion returns a pending one on a group, or with nil on a new group of that size.
func (r *Runner) newVersion(library *scripts.Library, g *group, size int) *Version {
	v := &Version{Library: library, id: versionIDs.Add(1), group: g}
	v.runs.Limit = scripts.MaxCached
	if g == nil {
		v.group = &group{version: v}
		for range max(size, 1) {
			on := newVM(r, v.group)
			v.group.vms, v.group.locks = append(v.group.vms, on), append(v.group.locks, &on.lock)
		}
	}
	if len(v.group.vms) == 1 {
		v.only = v.group.vms[0]
	}
	return v
}

func (v *Version) runner() *Runner { return v.group.vms[0].runner }
func (v *Version) isOver() bool    { return v.stage.Load() >= replaced }

func (v *Version) wasAccepted() bool {
	stage := v.stage.Load()
	return stage == serving || stage == replaced
}

// Busy reports whether a call has any of the version's VMs.
func (v *Version) Busy() bool { return slices.ContainsFunc(v.group.vms, (*VM).Busy) }

// Propose returns a version to check, and then to accept or reject. It returns nil if the
// runner is closed.
func (r *Runner) Propose(library *scripts.Library) *Version {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch current := r.current.Load(); {
	case current == nil:
		return nil
	case current.group.keeping:
		return r.newVersion(library, current.group, 0)
	}
	r.family.spread.Store(true)
	return r.newVersion(library, nil, r.config.VMs)
}

// The reasons for which a version is not accepted, beside [ErrClosed].
var (
	// ErrKeeping says that the current version began to keep tables meanwhile. One that is
	// proposed now will share its VMs.
	ErrKeeping = errors.New("the scripts keep tables")
	// ErrOutdated says that the current version has the same text, or one that was read later.
	ErrOutdated = errors.New("a later reload has come first")
)

// Accept makes the version the current one. It returns the one before, for [Version.TakeOver].
// The deadline of ctx bounds the upgrades.
func (v *Version) Accept(ctx context.Context) (old *Version, err error) {
	deadline, _ := ctx.Deadline()
	r := v.runner()
	r.mu.Lock()
	defer r.mu.Unlock()
	switch old = r.current.Load(); {
	case old == nil:
		return nil, ErrClosed
	case old.Library.Number >= v.Library.Number:
		return nil, ErrOutdated
	case old.group.keeping && old.group != v.group:
		return nil, ErrKeeping
	}
	v.handover, v.group.version = &handover{deadline: deadline}, v
	old.stage.Store(replaced)
	v.stage.Store(serving)
	for _, on := range slices.Concat(old.group.vms, v.group.vms) {
		on.due.Store(true)
	}
	r.current.Store(v)
	return old, nil
}

// TakeOver unloads the old version from its idle VMs. Where the two share VMs, it takes its
// turn at each to upgrade the kept tables, and returns the failures of that.
func (v *Version) TakeOver(ctx context.Context, old *Version) error {
	if old.group != v.group {
		for _, on := range old.group.vms {
			on.lock.Recheck()
		}
	}
	for _, on := range old.group.vms {
		on.attend(ctx, old.group == v.group)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	failures := v.handover.failures
	v.handover = nil
	return errors.Join(failures...)
}

// Reject ends a version that was not accepted, and takes its turn at each VM to unload it.
func (v *Version) Reject(ctx context.Context) {
	r := v.runner()
	r.mu.Lock()
	v.stage.Store(rejected)
	r.mu.Unlock()
	for _, on := range v.group.vms {
		on.due.Store(true)
		on.attend(ctx, true)
	}
}

// note records that a binding has resolved. A weight says that it may be forgotten.
func (v *Version) note(b binding, weight int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch {
	case weight > 0:
		v.runs.Put(b, struct{}{}, weight)
	case v.bound == nil:
		v.bound = map[binding]bool{b: true}
	default:
		v.bound[b] = true
	}
}

// inUse returns the bindings that have resolved.
func (v *Version) inUse() []binding {
	v.mu.Lock()
	defer v.mu.Unlock()
	list := slices.Collect(maps.Keys(v.bound))
	for b := range v.runs.All() {
		list = append(list, b)
	}
	slices.SortFunc(list, compareBindings)
	return list
}
