package core

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/luaweave/luaweave/internal/core/library"
)

// A Package is the static state of one woven Go package. It needs no
// initialisation, since Go cannot order a package's initialisers after it.
type Package struct {
	Path     string
	Scripts  Folder
	Registry Variable

	private atomic.Pointer[Registry]
}

// A Folder is a package's embedded scripts. The zero value has none.
type Folder struct {
	Files *embed.FS
	Root  string
}

// A Variable is the one marked //lua:registry. The zero value is none.
type Variable struct {
	Name string
	Get  func() *Registry
}

// Declarations are what one generated file adds to its package.
type Declarations struct {
	// These are for a file that is not in every build, as a test's is not.
	Scripts  Folder
	Registry Variable

	Sites      []*Site
	Interfaces []Loader
	Hotfixes   []*Hotfix

	// These are called when first needed, so that they cost nothing at start-up.
	Exports    func() []Export
	PatchTypes func() []Binding
}

// A unit is the declarations of one generated file.
type unit struct {
	pkg *Package
	Declarations
}

var program struct {
	sync.Mutex
	units []unit
}

// Declare makes a file's declarations known. It has a result so that it can
// initialise a blank variable, which comes before every init function.
func (p *Package) Declare(d Declarations) struct{} {
	d.Exports, d.PatchTypes = once(d.Exports), once(d.PatchTypes)
	program.Lock()
	defer program.Unlock()
	if d.Registry.Get != nil {
		p.Registry = d.Registry
	}
	program.units = append(program.units, unit{p, d})
	return struct{}{}
}

func once[T any](list func() []T) func() []T {
	if list == nil {
		return func() []T { return nil }
	}
	return sync.OnceValue(list)
}

// allUnits returns the declarations of the whole program.
func allUnits() []unit {
	program.Lock()
	defer program.Unlock()
	return slices.Clone(program.units)
}

// units returns the declarations of the packages that name r at this moment.
func (r *Registry) units() []unit {
	return slices.DeleteFunc(allUnits(), func(u unit) bool {
		if r.owner != nil { // it must not read others' variables, which they may be assigning
			return u.pkg != r.owner
		}
		return u.pkg.Registry.Get == nil || u.pkg.Registry.Get() != r
	})
}

// shelves returns the embedded scripts that r can see.
func (r *Registry) shelves() []library.Shelf {
	var shelves []library.Shelf
	seen := map[Folder]bool{{}: true}
	add := func(p *Package, f Folder) {
		if seen[f] {
			return
		}
		seen[f] = true
		files, err := fs.Sub(f.Files, f.Root)
		if err != nil {
			panic(err) // the folder was checked when it was embedded
		}
		shelves = append(shelves, library.Shelf{Package: strings.TrimSuffix(p.Path, "_test"), Files: files})
	}
	if r.owner != nil { // it may be called before it is declared
		add(r.owner, r.owner.Scripts)
	}
	for _, u := range r.units() {
		add(u.pkg, u.pkg.Scripts)
		add(u.pkg, u.Scripts)
	}
	return shelves
}

// registry returns the package's registry as of now, which is nil if its variable is.
func (p *Package) registry() *Registry {
	if p.Registry.Get != nil {
		return p.Registry.Get()
	}
	if p.private.Load() == nil {
		r := New(Options{})
		r.owner = p
		p.private.CompareAndSwap(nil, r)
	}
	return p.private.Load()
}

func (p *Package) errNilRegistry() error {
	return fmt.Errorf("the //lua:registry variable %s.%s is nil; assign it siteregistry.New(…) before the first call", p.Path, p.Registry.Name)
}
