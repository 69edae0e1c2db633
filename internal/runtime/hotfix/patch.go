package hotfix

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/goroutine"
	"github.com/luaweave/luaweave/internal/runtime/registry"
)

const (
	// A recursive function that is patched nests calls deeper than one VM allows,
	// so it moves on to another every nestingPerVM levels.
	nestingPerVM = 25
	maxNesting   = 500
	maxIdleVMs   = 64
)

// A patch is a module that replaces Go functions. It never waits for a VM: it
// makes one whenever none is idle.
type patch struct {
	set     *set
	module  string
	scope   registry.PatchScope
	targets []*Target
	layouts sync.Map // of *Target to *layout

	mu      sync.Mutex
	idle    []*patchVM
	running map[int64][]*patchVM // for each goroutine, the VM of each of its nested calls
	retired bool
}

// A patchVM is a registry of one VM, and the patch's functions there.
type patchVM struct {
	*registry.Registry
	bound map[*Target]*engine.Ref
}

func newPatch(s *set, module string) *patch {
	units := unitsOf(s.registry)
	p := &patch{set: s, module: module, running: map[int64][]*patchVM{}}
	p.scope.Library = s.registry.NewLibrary()
	p.scope.Types = &convert.Types{Special: registry.SpecialCodec, Class: func(t reflect.Type) convert.Binding { return classIn(units, t) }}
	for _, u := range units {
		p.scope.Exports = append(p.scope.Exports, u.Functions()...)
	}
	return p
}

// classIn returns a type as patches see it. Its own package sees the most of it.
func classIn(units []Declarations, goType reflect.Type) (found convert.Binding) {
	for _, u := range units {
		for _, b := range u.Classes() {
			if b.Go == goType && (found.Go == nil || u.Package.Path == goType.PkgPath()) {
				found = b
			}
		}
	}
	if found.Go == nil {
		return registry.ExportedClass(goType)
	}
	return found
}

// take returns the VM for a call, which done must follow.
func (p *patch) take() (*patchVM, error) {
	me := goroutine.ID()
	p.mu.Lock()
	defer p.mu.Unlock()
	var on *patchVM
	switch nested := p.running[me]; {
	case len(nested) == maxNesting:
		return nil, fmt.Errorf("patched calls are nested more than %d deep; a patch calls orig to reach the Go body", maxNesting)
	case len(nested)%nestingPerVM != 0:
		on = nested[len(nested)-1]
	default:
		on = p.takeIdle()
	}
	p.running[me] = append(p.running[me], on)
	return on, nil
}

func (p *patch) takeIdle() *patchVM {
	for i, on := range slices.Backward(p.idle) {
		if on.Idle() { // it is not while Go calls a function that it made
			p.idle = slices.Delete(p.idle, i, i+1)
			return on
		}
	}
	return &patchVM{p.set.registry.ForPatch(&p.scope), map[*Target]*engine.Ref{}}
}

func (p *patch) done() {
	me := goroutine.ID()
	p.mu.Lock()
	nested := p.running[me]
	last := len(nested) - 1
	on, freed := nested[last], last%nestingPerVM == 0
	if p.running[me] = nested[:last]; last == 0 {
		delete(p.running, me)
	}
	if freed && !p.retired && len(p.idle) < maxIdleVMs {
		p.idle, freed = append(p.idle, on), false
	}
	p.mu.Unlock()
	if freed {
		on.Retire()
	}
}

// retire frees the VMs, each once its call is over.
func (p *patch) retire() {
	p.mu.Lock()
	idle := p.idle
	p.idle, p.retired = nil, true
	p.mu.Unlock()
	for _, on := range idle {
		on.Retire()
	}
}

func (p *patch) targetNames(ctx context.Context) (names []string, err error) {
	label := registry.Call{Module: p.module}
	on, err := p.take()
	if err != nil {
		return nil, registry.Wrap(label, err)
	}
	defer p.done()
	call, err := on.Open(ctx, label, func(call *registry.Invocation) *engine.Ref { return call.Prelude("patches.targets") })
	if err != nil {
		return nil, err
	}
	defer call.End(&err)
	call.PushVersion()
	call.Push(call.String(p.module))
	asLoader(func() { call.Invoke(&convert.Signature{}) })
	return call.ReadStrings(call.Next()), nil
}

// function returns the function that stands for a target; see patches.lua.
func (p *patch) function(on *patchVM, call *registry.Invocation, t *Target) *engine.Ref {
	if on.bound[t] == nil {
		asLoader(func() {
			call.Ask(call.Prelude("patches.bind"), &convert.Shallow, func() {
				call.PushVersion()
				call.Push(call.String(p.module))
				call.Push(call.String(t.Name))
				call.Push(call.Function(t.orig))
			}, func() { on.bound[t] = call.Keep(call.Next()) })
		})
	}
	return on.bound[t]
}
