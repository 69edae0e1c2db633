package registry

import (
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/pool"
	"github.com/luaweave/luaweave/internal/runtime/scripts"
	"github.com/luaweave/luaweave/internal/runtime/weakmap"
)

// A Registry is documented in siteregistry.
type Registry struct {
	version atomic.Pointer[version]
	// unusual counts strays, parked, delegates and any debugger. While it is 0, a goroutine that
	// holds none of the current VMs is not inside a call.
	unusual    atomic.Int32
	quickCalls uintptr // see countQuickCall

	options Options
	stdout  *serialWriter
	refusal error     // why the options cannot be honoured
	parent  *Registry // of a fork
	root    *Registry // the one that packages name
	owner   *Package  // of a private registry
	patch   *PatchScope

	reloading pool.Lock
	calls     atomic.Uint64
	failures  atomic.Uint64
	spread    atomic.Bool    // it, or a fork, has had more than one VM
	dropped   *atomic.Uint64 // counts the family's Scripts that Go has collected; only a root's is used

	mu        sync.Mutex
	serial    uint64 // numbers its forks and retired VMs
	number    uint64 // among its parent's forks
	forks     weakmap.Map[uint64, Registry]
	retired   weakmap.Map[uint64, vm]
	strays    []*vm                 // VMs outside the current fleet that a call may be running on
	parked    map[int64]*stack      // by goroutine
	delegates map[int64]*invitation // by goroutine
	exports   sharedExports         // only a root's is used
	attached  interface{ Close() }
	files     map[string]scripts.Origin // that RunFile has run, by name
}

var errZeroRegistry = errors.New("the registry was not made by siteregistry.New")

// New returns a registry. Options that cannot be honoured fail every use of it.
func New(o Options) *Registry {
	r := newRegistry(o.clone(), nil)
	r.begin(r.NewLibrary())
	return r
}

func newRegistry(o Options, parent *Registry) *Registry {
	r := &Registry{options: o, refusal: o.refusal(), parent: parent, reloading: pool.NewLock()}
	if r.root = r; parent == nil {
		r.dropped = new(atomic.Uint64)
	} else {
		r.root = parent.root
	}
	if parent != nil && same(o.Stdout, parent.options.Stdout) {
		r.stdout = parent.stdout
	} else {
		r.stdout = &serialWriter{to: o.Stdout}
	}
	return r
}

// begin gives a new registry its first version.
func (r *Registry) begin(library *scripts.Library) { r.version.Store(r.newVersion(1, library, nil)) }

// NewLibrary returns a library that has yet to read any of the registry's scripts.
func (r *Registry) NewLibrary() *scripts.Library {
	return scripts.NewLibrary(r.options.Scripts, r.embedded)
}

// Usable reports why the registry cannot be used at all.
func (r *Registry) Usable() error {
	switch {
	case r == nil || r.version.Load() == nil:
		return errZeroRegistry
	case r.isClosed():
		return ErrClosed
	}
	return r.refusal
}

// closed is the version of every registry that is closed.
var closed = &version{number: math.MaxUint64}

func (r *Registry) isClosed() bool { return r.public().version.Load() == closed }

// Fork returns a registry that shares r's exports and compiled scripts. If r
// cannot be used, neither can the fork.
func (r *Registry) Fork(change func(*Options)) *Registry {
	if err := r.Usable(); errors.Is(err, errZeroRegistry) {
		return new(Registry)
	}
	o := r.options.clone()
	if change != nil {
		if o.Globals == nil {
			o.Globals = map[string]any{} // so that change can add to it
		}
		change(&o)
		o = o.clone()
	}
	fork := newRegistry(o, r)
	r.root.spread.Store(true)

	r.mu.Lock()
	defer r.mu.Unlock()
	switch current := r.version.Load(); {
	case current == closed:
		fork.version.Store(closed)
		return fork
	case fork.sharesScripts():
		fork.begin(current.library)
	default:
		fork.begin(fork.NewLibrary())
	}
	r.serial++
	fork.number = r.serial
	r.forks.Put(fork.number, fork)
	return fork
}

func (r *Registry) sharesScripts() bool { return same(r.options.Scripts, r.parent.options.Scripts) }

// IsFork reports whether the registry has a parent.
func (r *Registry) IsFork() bool { return r.parent != nil }

// descendsFrom reports whether r is the other registry or a fork of it, at any remove.
func (r *Registry) descendsFrom(other *Registry) bool {
	for ; r != nil; r = r.parent {
		if r == other {
			return true
		}
	}
	return false
}

// liveForks returns the forks that are neither closed nor collected, oldest first.
func (r *Registry) liveForks() []*Registry {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.SortedFunc(r.forks.Values(), func(a, b *Registry) int { return int(int64(a.number - b.number)) })
}

// Attached returns what is closed along with the registry, having made it if there
// is none yet. It returns nil for a registry that is closed.
func (r *Registry) Attached(create func() interface{ Close() }) interface{ Close() } {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.attached == nil && !r.isClosed() {
		r.attached = create()
	}
	return r.attached
}

// Close closes the forks, and frees each VM as soon as no call is using it.
func (r *Registry) Close() error {
	if err := r.Usable(); errors.Is(err, errZeroRegistry) {
		return err
	}
	r.mu.Lock()
	last, attached := r.version.Load(), r.attached
	if last == closed {
		r.mu.Unlock()
		return nil
	}
	r.addStrays(last.fleet.vms...)
	r.version.Store(closed)
	r.attached = nil
	retired := slices.Collect(r.retired.Values())
	r.mu.Unlock()

	if r.number != 0 {
		r.parent.mu.Lock()
		r.parent.forks.Delete(r.number)
		r.parent.mu.Unlock()
	}
	for _, fork := range r.liveForks() {
		_ = fork.Close() // it fails only for a zero registry
	}
	if attached != nil {
		attached.Close()
	}
	last.fleet.retire()
	for _, v := range retired {
		v.demandAttention()
	}
	return nil
}

// addStrays puts VMs among those in which a goroutine's call is looked for. The
// caller holds r.mu.
func (r *Registry) addStrays(vms ...*vm) {
	for _, v := range vms {
		if !v.stray {
			v.stray, r.strays = true, append(r.strays, v)
			r.unusual.Add(1)
		}
	}
}

// dropStrays undoes addStrays.
func (r *Registry) dropStrays(vms ...*vm) {
	for _, v := range vms {
		if v.stray {
			v.stray, r.strays = false, slices.DeleteFunc(r.strays, func(other *vm) bool { return other == v })
			r.unusual.Add(-1)
		}
	}
}

// A PatchScope is what the VMs of one patch see that other scripts do not.
type PatchScope struct {
	Library *scripts.Library
	Types   *convert.Types
	Exports []Export
}

// ForPatch returns a registry of one VM that runs a patch for r. Nothing that
// happens to r reaches it.
func (r *Registry) ForPatch(scope *PatchScope) *Registry {
	o := r.options
	o.VMs = 1
	own := newRegistry(o, r)
	own.patch = scope
	own.begin(scope.Library)
	return own
}

// Retire frees the VM of a patch's registry, as a reload would. The functions that
// Go holds of it stay usable for as long as the parent is open.
func (r *Registry) Retire() {
	r.mu.Lock()
	last := r.version.Load()
	r.addStrays(last.fleet.vms...)
	r.version.Store(r.newVersion(last.number+1, last.library, nil))
	r.mu.Unlock()
	last.fleet.retire()
}

// Idle reports whether no call is using the first VM.
func (r *Registry) Idle() bool {
	current := r.version.Load()
	return current != closed && !current.fleet.vms[0].slot.Busy()
}

// public returns the registry as the program knows it.
func (r *Registry) public() *Registry {
	if r.patch != nil {
		return r.parent
	}
	return r
}
