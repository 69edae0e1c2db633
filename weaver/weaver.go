// Package weaver turns analysed packages into files: the user's own with bodies
// and prologues woven in, and the generated Go and C beside them.
//
// [Weave] serves one build, through an overlay. [Generate] serves every build,
// with files to commit. Neither writes to disk.
package weaver

import (
	"fmt"
	"go/ast"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/analysis"
	"github.com/luaweave/luaweave/internal/tool/disk"
	"github.com/luaweave/luaweave/internal/tool/load"
	"golang.org/x/sync/errgroup"
)

// A File is one change to the source tree.
type File struct {
	Path    string // absolute
	Package string // the import path
	Source  []byte // nil if the file is to go

	Changes []Change // those that made Source, if the file is the user's
	// Origin is the file on disk that Source should claim to be, if any.
	Origin string
}

// Weave returns the overlay that builds packages as they were loaded. They must
// have no faults. The files that luaweave generate wrote are replaced or removed.
func Weave(packages []*load.Package, base disk.Overlay, native bool) ([]File, error) {
	return overlay(packages, base, native, (*output).weave)
}

// overlay returns the files that fill gives each package, in the packages' order.
func overlay(packages []*load.Package, base disk.Overlay, native bool, fill func(*output, *load.Package) error) ([]File, error) {
	files := make([][]File, len(packages))
	var all errgroup.Group
	all.SetLimit(runtime.GOMAXPROCS(0))
	for i, p := range packages {
		all.Go(func() error {
			f, err := readFolder(p, base)
			if err != nil {
				return err
			}
			o := newOutput(f, native, false)
			if err := fill(o, p); err != nil {
				return fmt.Errorf("%s: %w", p.Path, err)
			}
			files[i] = o.finish()
			return nil
		})
	}
	if err := all.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(files...), nil
}

func (o *output) weave(p *load.Package) error {
	var groups []*group
	for _, unit := range p.Units() {
		g := &group{unit: unit, part: partOf(p, unit)}
		for _, d := range declarations(unit, g.part) {
			g.decls = append(g.decls, d.Decl)
		}
		if len(g.decls) > 0 {
			groups = append(groups, g)
		}
	}
	for _, g := range groups {
		woven, err := o.emit(g)
		if err != nil {
			return err
		}
		changes := changeSet{}
		for site, call := range woven.Sites {
			changes.add(site.File, site.Syntax, Change{Call: call})
		}
		for hotfix, prologue := range woven.Hotfixes {
			changes.add(hotfix.File, hotfix.Syntax, Change{Call: prologue.Call, Guard: prologue.Guard})
		}
		for file, byFunc := range changes {
			if err := o.rewrite(g.unit, file, byFunc); err != nil {
				return err
			}
		}
	}
	return nil
}

// A changeSet holds changes by file and function.
type changeSet map[*ast.File]map[*ast.FuncDecl]Change

func (s changeSet) add(file *ast.File, decl *ast.FuncDecl, change Change) {
	if s[file] == nil {
		s[file] = map[*ast.FuncDecl]Change{}
	}
	s[file][decl] = change
}

func (o *output) rewrite(unit *load.Unit, file *ast.File, byFunc map[*ast.FuncDecl]Change) error {
	var changes []Change
	for i, decl := range functions(file) {
		if change, ok := byFunc[decl]; ok {
			change.Index = i
			changes = append(changes, change)
		}
	}
	path := unit.Path(file.Package)
	src, err := Rewrite(path, unit.Source(file), changes)
	o.files[path] = File{Source: src, Changes: changes, Origin: path}
	return err
}

// Excuse returns an overlay under which packages compile as they are written,
// which is all that go vet needs. The compiler lets a function lack a body if its
// package has cgo or an assembly file, even an empty one.
func Excuse(packages []*load.Package, base disk.Overlay) ([]File, error) {
	return overlay(packages, base, false, func(o *output, p *load.Package) error {
		if !p.Cgo {
			o.add("", "_gen.s", []byte(analysis.Header+"\n"))
		}
		return nil
	})
}

// finish returns the package's files, sorted by path.
func (o *output) finish() []File {
	o.addStubs()
	for _, path := range o.folder.generated {
		if _, replaced := o.files[path]; !replaced {
			o.files[path] = File{}
		}
	}
	var files []File
	for _, path := range slices.SortedFunc(maps.Keys(o.files), strings.Compare) {
		file := o.files[path]
		file.Path, file.Package = path, o.folder.path
		files = append(files, file)
	}
	return files
}
