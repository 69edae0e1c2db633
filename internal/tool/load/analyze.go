package load

import (
	"fmt"
	"go/parser"
	"go/types"
	"maps"
	"slices"

	"github.com/aymanbagabas/go-udiff"
	"github.com/luaweave/luaweave/analysis"
	framework "golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"
)

// analyze runs the analyzer on the marked packages that have types. The driver
// would run it on all that they import as well, so it is shown a graph in which
// each imports only the nearest marked ones.
func (g *graph) analyze() error {
	var nodes []*node
	var roots []*packages.Package
	nearest := map[*node]map[string]*packages.Package{}
	for _, n := range g.nodes {
		imports := map[string]*packages.Package{}
		for _, dep := range n.imports {
			maps.Copy(imports, nearest[dep])
		}
		nearest[n] = imports
		if n.info != nil && n.parsed && !n.endless && len(n.syntax) > 0 {
			root := g.forDriver(n, imports)
			nodes, roots = append(nodes, n), append(roots, root)
			nearest[n] = map[string]*packages.Package{root.ID: root}
		}
	}

	analyzer := analysis.With(analysis.Options{Overlay: g.Overlay, FaultsOnly: !g.Vet})
	result, err := checker.Analyze([]*framework.Analyzer{analyzer}, roots, nil)
	if err != nil {
		return err
	}
	for _, action := range result.Roots {
		n := nodes[slices.Index(roots, action.Package)]
		if action.Err != nil {
			return fmt.Errorf("%s: %w", n.ImportPath, action.Err)
		}
		n.model = action.Result.(*analysis.Package)
		for _, d := range action.Diagnostics {
			n.diagnostics = append(n.diagnostics, Problem{g.fset.Position(d.Pos), d.Message, d.Category, g.fixOf(d)})
		}
	}
	return nil
}

// fixOf returns a diagnostic's first fix, if vet asked for it. Without one, equal
// problems of two builds compare equal.
func (g *graph) fixOf(d framework.Diagnostic) *Fix {
	if !g.Vet || len(d.SuggestedFixes) == 0 {
		return nil
	}
	file := g.fset.File(d.Pos)
	fix := &Fix{Path: file.Name()}
	for _, e := range d.SuggestedFixes[0].TextEdits {
		fix.Edits = append(fix.Edits, udiff.Edit{Start: file.Offset(e.Pos), End: file.Offset(e.End), New: string(e.NewText)})
	}
	return fix
}

func (g *graph) forDriver(n *node, imports map[string]*packages.Package) *packages.Package {
	p := &packages.Package{
		ID: n.ImportPath, PkgPath: n.path(), Name: n.name(), Imports: imports,
		Fset: g.fset, Syntax: slices.Clone(n.syntax),
		Types: n.types, TypesInfo: n.info, TypesSizes: types.SizesFor("gc", g.Arch),
	}
	if g.Vet {
		for _, path := range n.generated {
			// A file that is damaged lacks stamps, which makes it stale.
			src, _ := g.Overlay.ReadFile(path)
			file, _ := parser.ParseFile(g.fset, path, src, parser.ParseComments|parser.SkipObjectResolution)
			p.Syntax = append(p.Syntax, file)
		}
	}
	return p
}
