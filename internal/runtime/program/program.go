// Package program holds what generated code declares: packages, and their sites, exports
// and interfaces. It runs nothing.
package program

import (
	"embed"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/luaweave/luaweave/internal/runtime/scripts"
)

// A Registry is what a package's calls run on.
type Registry interface {
	// Serves reports whether the package names this registry, or one that this is a fork of.
	Serves(*Package) bool
}

// A Package is the static state of one woven Go package. It needs no
// initialisation, since Go cannot order a package's initialisers after it.
type Package struct {
	Path     string
	Scripts  Folder
	Registry Variable
	// Private is the registry of a package that has no variable, once that is made.
	Private atomic.Value
}

// A Folder is a package's embedded scripts. The zero value has none.
type Folder struct {
	Files *embed.FS
	Root  string
}

// A Variable is the one marked //lua:registry. The zero value is none.
type Variable struct {
	Name string
	Get  func() Registry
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

// A file is one that was generated.
type file struct {
	pkg *Package
	Declarations
	caller [1]uintptr // in that file
}

var declared struct {
	sync.Mutex
	files []*file
	hooks bool
}

// HasHooks reports whether any site takes its function's name.
func HasHooks() bool {
	declared.Lock()
	defer declared.Unlock()
	return declared.hooks
}

// Declare makes a file's declarations known. It has a result so that it can
// initialise a blank variable, which comes before every init function.
func (p *Package) Declare(d Declarations) struct{} {
	d.Exports = Once(d.Exports)
	declared.Lock()
	defer declared.Unlock()
	if d.Registry.Get != nil {
		p.Registry = d.Registry
	}
	f := &file{pkg: p, Declarations: d}
	runtime.Callers(2, f.caller[:])
	declared.files = append(declared.files, f)
	declared.hooks = declared.hooks || slices.ContainsFunc(d.Sites, func(s *Site) bool { return s.TakesFunction })
	Types.Refresh()
	return struct{}{}
}

// Once returns a function that calls list, which may be nil, at most once.
func Once[T any](list func() []T) func() []T {
	if list == nil {
		return func() []T { return nil }
	}
	return sync.OnceValue(list)
}

func allFiles() []*file {
	declared.Lock()
	defer declared.Unlock()
	return slices.Clip(declared.files)
}

// filesOf returns those of the packages that r serves at this moment.
func filesOf(r Registry) []*file {
	return slices.DeleteFunc(slices.Clone(allFiles()), func(f *file) bool { return !r.Serves(f.pkg) })
}

// Embedded returns the embedded scripts that r can see. A private registry names its
// owner, whose sites may be called before it is declared.
func Embedded(r Registry, owner *Package) []scripts.Embedded {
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
		folders = append(folders, scripts.Embedded{Package: strings.TrimSuffix(p.Path, "_test"), Files: files, Dir: func() string { return p.dirOf(f) }})
	}
	if owner != nil {
		add(owner, owner.Scripts)
	}
	for _, f := range filesOf(r) {
		add(f.pkg, f.pkg.Scripts)
		add(f.pkg, f.Scripts)
	}
	return folders
}

// dirOf returns the folder that a package's scripts were embedded from, or "".
func (p *Package) dirOf(folder Folder) string {
	for _, f := range allFiles() {
		if f.pkg == p {
			return filepath.Join(f.dir(), filepath.FromSlash(folder.Root))
		}
	}
	return ""
}

func (f *file) dir() string {
	generated, _ := runtime.CallersFrames(f.caller[:]).Next()
	return filepath.Dir(generated.File)
}

// InFolder returns the package whose source is in dir, as Go's stack traces name that, or nil.
func InFolder(dir string) *Package {
	for _, f := range allFiles() {
		if f.dir() == dir {
			return f.pkg
		}
	}
	return nil
}
