package call

import (
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/luaweave/luaweave/internal/runtime/program"
	"github.com/luaweave/luaweave/internal/runtime/scripts"
	"github.com/luaweave/luaweave/internal/runtime/weakmap"
)

// An Owner is a registry as the program holds it. Calls under way, and what Go holds of
// Lua, keep it alive. A fork's Runner does not, so that it can be told when the owner is dropped.
type Owner = program.Registry

// A Home is the registry of a Runner.
type Home interface {
	program.Registry
	Owner() Owner
	// ExpectUnload says that a script has work to do when the registry is closed.
	ExpectUnload()
}

// A Runner runs the calls of one registry.
type Runner struct {
	current atomic.Pointer[Version] // nil once it is closed
	shared  atomic.Int32            // counts its parents that are running, and that other goroutines may know of
	tallies []tally                 // by the index of a VM

	config  Config
	refusal error // why config cannot be honoured
	stdout  *serialWriter
	home    Home
	parent  *Runner // of a fork
	root    Owner   // of any other runner
	family  *family

	calls, failures atomic.Uint64
	waiting         atomic.Int32

	mu    sync.Mutex                // guards these, and the change from one version to the next
	vms   weakmap.Map[uint64, VM]   // that have a Lua state, of any version or patch
	files map[string]scripts.Origin // that RunFile has run, by name
}

// A family is what a registry shares with its forks.
type family struct {
	spread  atomic.Bool   // it has had more than one VM
	dropped atomic.Uint64 // counts its Scripts that Go has collected
}

// Init gives a zero Runner its first version. Without a library it is closed.
func (r *Runner) Init(config Config, home Home, parent *Runner, library *scripts.Library) {
	r.config, r.refusal, r.home, r.parent = config, config.refusal(), home, parent
	r.family, r.stdout = new(family), &serialWriter{to: config.Stdout}
	if parent == nil {
		r.root = home.Owner()
	} else {
		if r.family = parent.family; same(config.Stdout, parent.config.Stdout) {
			r.stdout = parent.stdout
		}
	}
	if parent != nil || config.VMs > 1 {
		r.family.spread.Store(true)
	}
	if library != nil {
		r.tallies = make([]tally, max(config.VMs, 1))
		first := r.newVersion(library, nil, config.VMs)
		first.stage.Store(serving)
		r.current.Store(first)
	}
}

// Config returns what the runner was made with.
func (r *Runner) Config() *Config { return &r.config }

// Current returns the version that new calls get, or nil if the runner is closed.
func (r *Runner) Current() *Version { return r.current.Load() }

func (r *Runner) isClosed() bool { return r.current.Load() == nil }

// Usable reports why the runner cannot be used at all.
func (r *Runner) Usable() error {
	if r.isClosed() {
		return ErrClosed
	}
	return r.refusal
}

// DescendsFrom reports whether r is the other runner or that of a fork of it, at any remove.
func (r *Runner) DescendsFrom(other *Runner) bool {
	for r != nil && r != other {
		r = r.parent
	}
	return r != nil
}

// Report hands on a failure that has no caller.
func (r *Runner) Report(err error) {
	if r.config.OnError != nil {
		r.config.OnError(err)
	} else {
		slog.Error("luaweave", "error", err)
	}
}

// Close refuses all calls from now on, but those that are part of one under way. It returns
// the VMs that are left, each of which needs [VM.Attend].
func (r *Runner) Close() []*VM {
	r.mu.Lock()
	r.current.Store(nil)
	r.mu.Unlock()
	vms := r.liveVMs()
	for _, v := range vms {
		v.alert()
	}
	return vms
}

// liveVMs returns those that have a Lua state, oldest first.
func (r *Runner) liveVMs() []*VM {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.SortedFunc(r.vms.Values(), func(a, b *VM) int { return int(int64(a.number - b.number)) })
}
