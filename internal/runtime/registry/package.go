package registry

import (
	"embed"
	"fmt"
	"io/fs"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/scripts"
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
	Exports    func() []Export // called when first needed, so that it costs nothing at start-up
}

// A unit is the declarations of one generated file.
type unit struct {
	pkg *Package
	Declarations
	caller [1]uintptr // in that file
}

var program struct {
	sync.Mutex
	units []*unit
}

// Declare makes a file's declarations known. It has a result so that it can
// initialise a blank variable, which comes before every init function.
func (p *Package) Declare(d Declarations) struct{} {
	d.Exports = Once(d.Exports)
	program.Lock()
	defer program.Unlock()
	if d.Registry.Get != nil {
		p.Registry = d.Registry
	}
	u := &unit{pkg: p, Declarations: d}
	runtime.Callers(2, u.caller[:])
	program.units = append(program.units, u)
	scriptTypes.Refresh()
	return struct{}{}
}

// Once returns a function that calls list, which may be nil, at most once.
func Once[T any](list func() []T) func() []T {
	if list == nil {
		return func() []T { return nil }
	}
	return sync.OnceValue(list)
}

// allUnits returns the declarations of the whole program.
func allUnits() []*unit {
	program.Lock()
	defer program.Unlock()
	return slices.Clip(program.units)
}

// units returns the declarations of the packages that name r, or the registry
// that it is a fork of, at this moment.
func (r *Registry) units() []*unit {
	return slices.DeleteFunc(slices.Clone(allUnits()), func(u *unit) bool { return !r.Serves(u.pkg) })
}

// Serves reports whether a package names r, or the registry that it is a fork of.
func (r *Registry) Serves(p *Package) bool {
	if owner := r.root.owner; owner != nil { // it must not read others' variables, which they may be assigning
		return p == owner
	}
	return p.Registry.Get != nil && r.descendsFrom(p.Registry.Get())
}

// scriptTypes describes Go's types to all scripts but patches.
var scriptTypes convert.Types

func init() { scriptTypes.Class, scriptTypes.Special = ExportedClass, SpecialCodec }

// ExportedClass returns the binding of a type that any package exports, or a zero one.
func ExportedClass(goType reflect.Type) (found convert.Binding) {
	for _, u := range allUnits() {
		for _, e := range u.Exports() {
			if e.Type.Go == goType && e.Variable == nil && (found.Go == nil || u.pkg.Path == goType.PkgPath()) {
				found = e.Type
			}
		}
	}
	return found
}

// embedded returns the embedded scripts that r can see.
func (r *Registry) embedded() []scripts.Embedded {
	var folders []scripts.Embedded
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
		folders = append(folders, scripts.Embedded{Package: strings.TrimSuffix(p.Path, "_test"), Files: files, Dir: p.dirOf(f)})
	}
	if owner := r.root.owner; owner != nil { // it may be called before it is declared
		add(owner, owner.Scripts)
	}
	for _, u := range r.units() {
		add(u.pkg, u.pkg.Scripts)
		add(u.pkg, u.Scripts)
	}
	return folders
}

// Current returns the package's registry as of now, which is nil if its variable is.
func (p *Package) Current() *Registry {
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
