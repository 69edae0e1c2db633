// Package load finds the packages that have directives, type-checks them and
// runs the analyzer on them.
//
// The go command cannot compile such a package before it is woven, so neither it
// nor its importers have export data. Those are checked from source, and all the
// rest, which is most of any program, come from the build cache.
package load

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/luaweave/luaweave/analysis"
	"github.com/luaweave/luaweave/internal/tool/disk"
)

// A Config says what to load, and for which build.
type Config struct {
	Patterns []string
	Flags    []string     // for go list
	Arch     string       // the GOARCH that results
	Overlay  disk.Overlay // the one named in Flags, if any
	Tests    bool

	// Vet asks for all that is suspect. It also shows the analyzer the generated
	// files on disk, so that it can say whether they are stale. They are never
	// type-checked.
	Vet bool

	// foreign says that the build is not one that the user asked for. Checking
	// its dependencies from source is then far quicker than compiling them.
	foreign bool
	env     []string // added to the environment
}

// A Program holds the packages that have directives or generated files, among
// those that the patterns match and all that they import. Dependencies in the
// module cache or a vendor folder cannot be changed, and are left out.
type Program struct {
	Packages []*Package // sorted by path
	// Unmatched holds go list's complaints about patterns that led to no package.
	Unmatched []Problem
	// Unwoven holds a problem for each dependency that lacks its generated files.
	Unwoven []Problem
}

// Roots returns the packages that the patterns match.
func (p *Program) Roots() []*Package {
	return slices.DeleteFunc(slices.Clone(p.Packages), func(p *Package) bool { return !p.Root })
}

// FileList is the path of a package that is given as a list of files.
const FileList = "command-line-arguments"

// A Package is one folder's worth of Go, or the files on a command line.
type Package struct {
	Path, Dir string
	Name      string // without "_test"
	Root      bool   // a pattern matches it
	Cgo       bool   // it has cgo files in this build
	IllTyped  bool   // which, with cgo, may be no fault of its own

	// Plain is the package as others import it, Test adds its own _test files,
	// and External is its external test package. Each is nil if there is no such
	// thing or it has no directives.
	Plain, Test, External *Unit

	Problems []Problem // sorted
}

// Units returns those of Plain, Test and External that exist.
func (p *Package) Units() []*Unit {
	return slices.DeleteFunc([]*Unit{p.Plain, p.Test, p.External}, func(u *Unit) bool { return u == nil })
}

// A Unit is the analysis of files that are compiled together.
type Unit struct {
	*analysis.Package
	sources map[*ast.File][]byte
	listing map[string]*listed // all the build's packages, by import path
}

// Source returns the text from which one of the unit's files was parsed.
func (u *Unit) Source(file *ast.File) []byte { return u.sources[file] }

// Folder returns the folder of the unit's package, or of one that it depends on,
// and whether that is in the standard library. For any other package it returns "".
func (u *Unit) Folder(p *types.Package) (dir string, standard bool) {
	if l := u.listing[p.Path()]; l != nil {
		return l.Dir, l.Standard
	}
	return "", false
}

// InModule reports whether p is in the module of the unit's package.
func (u *Unit) InModule(p *types.Package) bool {
	if p == nil {
		return false
	}
	own, other := u.listing[u.Types.Path()].Module, u.listing[p.Path()].Module
	return p == u.Types || own != nil && other != nil && own.Path == other.Path
}

// Path returns the name of the file that holds pos, whatever its //line comments say.
func (u *Unit) Path(pos token.Pos) string { return u.Fset.File(pos).Name() }

// Load loads a program. Faults in its source are Problems, not errors.
func Load(config Config) (*Program, error) {
	g, err := list(config)
	if err != nil {
		return nil, err
	}
	g.scan()
	if err := g.checkGopherLua(); err != nil {
		return nil, err
	}
	if err := g.check(); err != nil {
		return nil, err
	}
	if err := g.analyze(); err != nil {
		return nil, err
	}
	return g.program(), nil
}

func (g *graph) program() *Program {
	program := new(Program)
	byPath := map[string]*Package{}
	listing := map[string]*listed{}
	for _, n := range g.nodes {
		listing[n.path()] = &n.listed
		if n.Error != nil && !n.DepOnly && len(n.files)+len(n.generated)+len(n.IgnoredGoFiles)+len(n.TestGoFiles)+len(n.XTestGoFiles) == 0 {
			program.Unmatched = append(program.Unmatched, Problem{Message: n.Error.Err, Category: CategoryGo})
		}
		switch {
		case !n.marked:
		case !n.editable():
			program.Unwoven = append(program.Unwoven, n.unwoven()...)
		default:
			path := n.path()
			if n.isExternalTest() {
				path = n.ForTest
			}
			if byPath[path] == nil {
				byPath[path] = &Package{Path: path, Dir: n.Dir}
				program.Packages = append(program.Packages, byPath[path])
			}
			byPath[path].add(n, listing)
		}
	}
	for _, p := range program.Packages {
		p.Problems = Sorted(p.Problems)
	}
	slices.SortFunc(program.Packages, func(a, b *Package) int { return cmp.Compare(a.Path, b.Path) })
	return program
}

func (p *Package) add(n *node, listing map[string]*listed) {
	p.Root = p.Root || !n.DepOnly
	p.Cgo = p.Cgo || len(n.CgoFiles) > 0
	p.IllTyped = p.IllTyped || len(n.errors) > 0
	p.Name = cmp.Or(p.Name, n.baseName())
	p.Problems = append(p.Problems, n.problems()...)
	if n.model == nil || n.model.Empty() {
		return
	}
	unit := &Unit{n.model, n.sources, listing}
	switch {
	case n.isTest():
		p.Test = unit
	case n.isExternalTest():
		p.External = unit
	case p.Plain == nil: // it may be compiled again for another package's test, or only for that
		p.Plain = unit
	}
}
