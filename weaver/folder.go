package weaver

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/analysis"
	"github.com/luaweave/luaweave/internal/tool/buildtag"
	"github.com/luaweave/luaweave/internal/tool/disk"
	"github.com/luaweave/luaweave/internal/tool/load"
	"github.com/luaweave/luaweave/weaver/emit"
)

// A folder is all that a package's folder holds, whichever build would take it.
type folder struct {
	dir, path, name string // the last two are the package's

	fset      *token.FileSet
	sources   []*source       // sorted by path
	generated []string        // the paths of luaweave's files
	occupied  map[string]bool // the names of all others, in lower case for the file systems that ignore it
}

// A source is a Go file of the user's.
type source struct {
	path       string
	syntax     *ast.File
	constraint buildtag.Expr
	marked     bool // it has directives
}

func (s *source) isTest() bool { return strings.HasSuffix(s.path, "_test.go") }

func readFolder(p *load.Package, base disk.Overlay) (*folder, error) {
	f := &folder{
		dir: p.Dir, path: p.Path, name: p.Name,
		fset: token.NewFileSet(), occupied: map[string]bool{},
	}
	entries, err := base.ReadDir(f.dir)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		path, ext := filepath.Join(f.dir, name), filepath.Ext(name)
		var src []byte
		if !entries[name].IsDir() && (ext == ".go" || ext == ".c") && name[0] != '_' && name[0] != '.' {
			src, _ = base.ReadFile(path) // a build that needs the file will say what is wrong
		}
		if load.IsGenerated(name, src) {
			f.generated = append(f.generated, path)
			continue
		}
		f.occupied[strings.ToLower(name)] = true
		if src != nil && ext == ".go" {
			syntax, _ := parser.ParseFile(f.fset, path, src, parser.ParseComments|parser.SkipObjectResolution)
			f.sources = append(f.sources, &source{path, syntax, buildtag.Of(name, syntax), analysis.HasDirectives(src)})
		}
	}
	return f, nil
}

// scope returns the names in the files of the package with the given name.
func (f *folder) scope(pkg string) emit.Scope {
	scope := emit.Scope{Mentioned: map[string]bool{}, Declared: map[string]bool{}}
	inPackage := func(s *source) bool { return s.syntax.Name.Name == pkg }
	for _, s := range f.sources {
		if inPackage(s) {
			maps.Copy(scope.Mentioned, identifiers(s.syntax))
		}
	}
	for name, definitions := range newIndex(f) {
		scope.Declared[name] = slices.ContainsFunc(definitions, func(d definition) bool { return inPackage(d.source) })
	}
	return scope
}

// source returns the file with the path, or nil.
func (f *folder) source(path string) *source {
	if i := slices.IndexFunc(f.sources, func(s *source) bool { return s.path == path }); i >= 0 {
		return f.sources[i]
	}
	return nil
}

// enclosing returns the range of offsets of the top-level declaration, with its
// comment, that holds p. Outside any, the range is p alone.
func (f *folder) enclosing(p token.Position) (from, to int) {
	if s := f.source(p.Filename); s != nil {
		offset := f.fset.File(s.syntax.FileStart).Offset
		for _, decl := range s.syntax.Decls {
			if to = offset(decl.End()); to > p.Offset {
				return from, to
			}
			from = to
		}
	}
	return p.Offset, p.Offset
}

func functions(file *ast.File) []*ast.FuncDecl {
	var funcs []*ast.FuncDecl
	for _, decl := range file.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok {
			funcs = append(funcs, f)
		}
	}
	return funcs
}

// identifiers returns every name that appears in node.
func identifiers(node ast.Node) map[string]bool {
	names := map[string]bool{}
	for n := range ast.Preorder(node) {
		if id, ok := n.(*ast.Ident); ok {
			names[id.Name] = true
		}
	}
	return names
}
