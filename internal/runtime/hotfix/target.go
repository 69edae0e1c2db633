// Package hotfix lets Lua patches replace the bodies of Go functions.
package hotfix

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/goroutine"
	"github.com/luaweave/luaweave/internal/runtime/program"
	"github.com/luaweave/luaweave/internal/runtime/registry"
)

// A Target is the static state of a function that a patch can replace.
type Target struct {
	Package *program.Package
	Name    string // such as "shop.Cart.Total"

	holders  atomic.Int32          // registries in which a patch has it
	last     atomic.Pointer[patch] // the latest of those patches
	body     *Body                 // nil if the function has no prologue
	orig     *convert.Function
	bypasses sync.Map // the set of goroutines that are about to run the Go body
}

// A Body describes a function that has its prologue.
type Body struct {
	Func any // with any receiver as its first parameter
	// Types returns the type of each parameter, and of each result but an error. A
	// context or a registry has a zero one, and a variadic parameter that of its items.
	Types func() (params, results []convert.Binding)
}

// Woven says that the function has its prologue.
func (t *Target) Woven(body Body) *Target {
	t.body, t.orig = &body, convert.NewFunction(t.Name, nil, serveOrig)
	return t
}

// Patched reports whether this call should go to a patch. It is inlined into the
// prologue, where it is one load and a branch while there is none.
func (t *Target) Patched() bool { return t.holders.Load() != 0 && t.diverts() }

func (t *Target) diverts() bool {
	me := goroutine.ID()
	_, bypassed := t.bypasses.LoadAndDelete(me)
	_, loading := loaders.Load(me)
	return !bypassed && !loading && t.current() != nil
}

// callBody runs the Go body, whatever patch is in force.
func (t *Target) callBody(args []reflect.Value) []reflect.Value {
	me, f := goroutine.ID(), reflect.ValueOf(t.body.Func)
	t.bypasses.Store(me, struct{}{})
	defer t.bypasses.Delete(me) // in case the patch was lifted, and the prologue did not look
	if f.Type().IsVariadic() {
		return f.CallSlice(args)
	}
	return f.Call(args)
}

// loaders is the set of goroutines that are running a patch's top level. They get
// the Go bodies, so that it does the same on each VM: the first runs it before the
// patch is in force, and the others after.
var loaders sync.Map

// asLoader runs something that may load a patch.
func asLoader(load func()) {
	me := goroutine.ID()
	if _, nested := loaders.LoadOrStore(me, struct{}{}); !nested {
		defer loaders.Delete(me)
	}
	load()
}

func (t *Target) current() *patch {
	if set := t.last.Load().set; set.registry == registry.Of(t.Package) {
		return set.inForce.Load().byTarget[t]
	}
	if set, _ := setOf(registry.Of(t.Package)); set != nil {
		return set.inForce.Load().byTarget[t]
	}
	return nil
}

// Declarations are what one generated file adds for patches.
type Declarations struct {
	Package *program.Package
	Targets []*Target
	// These are called when first needed, so that they cost nothing at start-up.
	Classes   func() []convert.Binding
	Functions func() []program.Export // those of the package that only patches may call
}

var declared struct {
	sync.Mutex
	units []Declarations
}

// Declare makes a file's targets known. It has a result so that it can initialise
// a blank variable, which comes before every init function.
func Declare(d Declarations) struct{} {
	d.Classes, d.Functions = program.Once(d.Classes), program.Once(d.Functions)
	declared.Lock()
	defer declared.Unlock()
	declared.units = append(declared.units, d)
	return struct{}{}
}

// unitsOf returns the declarations of the packages that name r at this moment.
func unitsOf(r *registry.Registry) []Declarations {
	declared.Lock()
	units := slices.Clone(declared.units)
	declared.Unlock()
	return slices.DeleteFunc(units, func(d Declarations) bool { return !r.Serves(d.Package) })
}
