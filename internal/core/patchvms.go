package core

import (
	"context"
	"fmt"
	"sync"

	"github.com/luaweave/luaweave/internal/core/library"
	"github.com/petermattis/goid"
)

const (
	// A recursive function that is patched nests calls deeper than one VM allows,
	// so it moves on to another every nestingPerVM levels.
	nestingPerVM    = 25
	maxPatchNesting = 500 // within a native engine's share of the C stack
	maxIdlePatchVMs = 64
)

// A patch is a module that replaces Go functions. It never waits for a VM: it
// makes one whenever none is idle. Each is the only VM of its own pool.
type patch struct {
	registry *Registry
	module   string
	scripts  *library.Library
	targets  []*Hotfix

	mu      sync.Mutex
	idle    []*vm
	running map[int64][]*vm // for each goroutine, the VM of each of its nested calls
	retired bool
}

func newPatch(r *Registry, module string) *patch {
	return &patch{registry: r, module: module, scripts: r.newLibrary(), running: map[int64][]*vm{}}
}

func (p *patch) take(context.Context) (turn, error) {
	me := goid.Get()
	p.mu.Lock()
	defer p.mu.Unlock()
	t, stack := turn{patch: p}, p.running[me]
	switch {
	case len(stack) == maxPatchNesting:
		return turn{}, fmt.Errorf("patched calls are nested more than %d deep; a patch calls orig to reach the Go body", maxPatchNesting)
	case len(stack)%nestingPerVM != 0:
		t.vm, t.again = stack[len(stack)-1], true
	default:
		t.vm = p.takeIdle(me)
	}
	p.running[me] = append(stack, t.vm)
	return t, nil
}

func (p *patch) takeIdle(me int64) *vm {
	for i := len(p.idle) - 1; i >= 0; i-- {
		// An idle VM is busy while Go calls a function that it made.
		if v := p.idle[i]; v.owner.CompareAndSwap(nobody, me) {
			p.idle = append(p.idle[:i], p.idle[i+1:]...)
			return v
		}
	}
	own := p.registry.newPool(p.scripts, 1)
	own.patching = true
	return own.tryTake(me, nil)
}

// done follows the end of each turn that take gave.
func (p *patch) done(t turn) {
	me := goid.Get()
	p.mu.Lock()
	if stack := p.running[me]; len(stack) > 1 {
		p.running[me] = stack[:len(stack)-1]
	} else {
		delete(p.running, me)
	}
	keep := !p.retired && len(p.idle) < maxIdlePatchVMs
	if keep && !t.again {
		p.idle = append(p.idle, t.vm)
	}
	p.mu.Unlock()
	if !keep && !t.again {
		t.vm.pool.retire()
	}
}

// retire frees the VMs, each once its call is over. p may be nil.
func (p *patch) retire() {
	if p == nil {
		return
	}
	p.mu.Lock()
	idle := p.idle
	p.idle, p.retired = nil, true
	p.mu.Unlock()
	for _, v := range idle {
		v.pool.retire()
	}
}
