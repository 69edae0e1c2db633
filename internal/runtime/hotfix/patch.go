package hotfix

import (
	"context"
	"fmt"
	"reflect"
	"sync"

	"github.com/luaweave/luaweave/internal/runtime/call"
	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/pool"
	"github.com/luaweave/luaweave/internal/runtime/program"
)

const (
	// A recursive function that is patched nests calls deeper than one VM allows,
	// so it moves on to another every nestingPerVM levels.
	nestingPerVM = 25
	maxNesting   = 500
)

// A patch is a module that replaces Go functions. It never waits for a VM: it
// makes one whenever none is idle.
type patch struct {
	set     *set
	module  string
	scope   call.Patch
	targets []*Target
	layouts sync.Map // of *Target to *layout
	spares  pool.Spares[*call.VM]
}

func newPatch(s *set, module string) *patch {
	units := unitsOf(s.registry)
	p := &patch{set: s, module: module}
	p.scope.Library = s.registry.NewLibrary()
	p.scope.Types = &convert.Types{Special: call.SpecialCodec, Class: func(t reflect.Type) convert.Binding { return classIn(units, t) }}
	var functions []program.Export
	for _, u := range units {
		functions = append(functions, u.Functions()...)
	}
	p.scope.Exports = program.ExportsOf(s.registry, functions...)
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
		return program.ExportedClass(goType)
	}
	return found
}

// take returns the VM for a call. Unless the goroutine has that already, put must follow.
func (p *patch) take() (on *call.VM, taken bool, err error) {
	switch depth, last := p.scope.Nesting(); {
	case depth >= maxNesting:
		return nil, false, fmt.Errorf("patched calls are nested more than %d deep; a patch calls orig to reach the Go body", maxNesting)
	case depth%nestingPerVM != 0:
		return last, false, nil
	}
	on, ok := p.spares.Take()
	if !ok {
		on = p.set.runner.NewVM(&p.scope)
	}
	return on, true, nil
}

func (p *patch) put(on *call.VM) {
	if !p.spares.Put(on) {
		go on.Retire() // the caller may hold locks that its on_unload needs
	}
}

// retire frees the VMs, each once its call is over.
func (p *patch) retire() {
	for _, on := range p.spares.Close() {
		on.Retire()
	}
}

func (p *patch) targetNames(ctx context.Context) (names []string, err error) {
	on := p.set.runner.NewVM(&p.scope)
	defer p.put(on)
	c, err := on.Open(ctx, p.set.registry, call.Label{Module: p.module}, func(c *call.Invocation) *engine.Ref {
		return c.Prelude("patches.targets")
	})
	if err != nil {
		return nil, err
	}
	defer c.End(&err)
	c.PushVersion()
	c.Push(c.String(p.module))
	asLoader(func() { c.Invoke(&convert.Signature{}) })
	return c.ReadStrings(c.Next()), nil
}

// function returns the function that stands for a target; see patches.lua.
func (p *patch) function(c *call.Invocation, t *Target) (f *engine.Ref) {
	asLoader(func() {
		c.Ask(c.Prelude("patches.bind"), &convert.Shallow, func() {
			c.PushVersion()
			c.Push(c.String(p.module))
			c.Push(c.String(t.Name))
			c.Push(c.Function(t.orig))
		}, func() { f = c.Keep(c.Next()) })
	})
	return f
}
