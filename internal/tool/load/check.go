package load

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/types"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/tools/go/gcexportdata"
)

// check gives types to the marked packages, and to all that they need.
func (g *graph) check() error {
	var marked []*node
	for _, n := range g.nodes {
		// A dependency that ships its generated files matters only for its facts.
		if n.marked && (n.editable() || len(n.generated) == 0) {
			marked = append(marked, n)
		}
	}
	rest := g.parseFrom(marked, func(n *node) bool { return n.tainted || n.ForTest != "" || g.foreign })
	if err := g.readExportData(rest); err != nil {
		return err
	}
	// What does not compile has no export data, but its types may be sound.
	g.parseFrom(rest, func(n *node) bool { return n.types == nil })
	g.checkAll(marked)
	return nil
}

// parseFrom parses the packages that can be reached from start while fromSource
// holds, and returns those at which it stopped.
func (g *graph) parseFrom(start []*node, fromSource func(*node) bool) (rest []*node) {
	seen := map[*node]bool{}
	for len(start) > 0 {
		var batch []*node
		for _, n := range start {
			switch {
			case seen[n]:
			case fromSource(n):
				batch = append(batch, n)
			default:
				rest = append(rest, n)
			}
			seen[n] = true
		}
		inParallel(batch, g.parse)
		start = nil
		for _, n := range batch {
			start = append(start, n.imports...)
		}
	}
	return rest
}

func (g *graph) parse(n *node) {
	mode := parser.SkipObjectResolution
	if n.marked {
		mode |= parser.ParseComments
		n.sources = map[*ast.File][]byte{}
	}
	for _, path := range n.files {
		src, err := g.Overlay.ReadFile(path)
		if err != nil {
			n.errors = append(n.errors, Problem{Message: err.Error(), Category: CategoryGo})
			continue
		}
		file, err := parser.ParseFile(g.fset, path, src, mode)
		if list, ok := errors.AsType[scanner.ErrorList](err); ok {
			for _, e := range list {
				n.errors = append(n.errors, Problem{Position: e.Pos, Message: "syntax error: " + e.Msg, Category: CategoryGo})
			}
		}
		if n.marked {
			n.sources[file] = src
		} else {
			dropBodies(file)
		}
		n.syntax = append(n.syntax, file)
		for _, spec := range file.Imports {
			path, _ := strconv.Unquote(spec.Path.Value)
			if dep := g.resolve(n, path); dep != nil && path != "unsafe" && dep.order < n.order && !slices.Contains(n.imports, dep) {
				n.imports = append(n.imports, dep)
			}
		}
	}
	n.parsed = len(n.errors) == 0
}

// dropBodies frees most of the memory of a file whose declarations are all that count.
func dropBodies(file *ast.File) {
	for _, decl := range file.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Body != nil {
			f.Body.List = nil
		}
	}
}

// readExportData has the go command compile the packages, as the build would
// anyway, and reads their types. It finishes before any checking starts, because
// reading one package adds to the scopes of others.
func (g *graph) readExportData(nodes []*node) error {
	var paths []string
	for _, n := range nodes {
		if len(n.files) > 0 {
			paths = append(paths, n.ImportPath)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	records, err := g.goList([]string{"-export", "-json=ImportPath,Export"}, paths)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(records, func(r *listed) bool { return r.Export == "" && r.ImportPath != "unsafe" }) {
		// What failed will be checked from source, and may import any of these.
		paths = nil
	}
	known := map[string]*types.Package{}
	for _, record := range records {
		n := g.byID[record.ImportPath]
		if n == nil || record.Export == "" || paths != nil && !slices.Contains(paths, n.ImportPath) {
			continue
		}
		if n.types, err = g.readArchive(record, known); err != nil {
			return fmt.Errorf("reading the types of %s: %w; if Go was upgraded, rebuild luaweave with it", n.ImportPath, err)
		}
	}
	return nil
}

func (g *graph) readArchive(record *listed, known map[string]*types.Package) (*types.Package, error) {
	archive, err := os.Open(record.Export)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	//lint:ignore SA1019 Before Go 1.28, go list -export names an archive, which only this can open.
	data, err := gcexportdata.NewReader(archive)
	if err != nil {
		return nil, err
	}
	return gcexportdata.Read(data, g.fset, known, record.ImportPath)
}

// checkAll type-checks the packages that were parsed, each after its imports.
func (g *graph) checkAll(nodes []*node) {
	var group sync.WaitGroup
	for _, n := range nodes {
		group.Go(func() {
			n.checkOnce.Do(func() {
				g.checkAll(n.imports)
				if n.types == nil {
					g.checkSource(n)
				}
			})
		})
	}
	group.Wait()
}

func (g *graph) checkSource(n *node) {
	config := types.Config{
		Importer:         importer{g, n},
		Sizes:            types.SizesFor("gc", g.Arch),
		IgnoreFuncBodies: !n.marked,
		FakeImportC:      true,
		Error: func(err error) {
			if e, ok := errors.AsType[types.Error](err); ok && n.parsed {
				n.errors = append(n.errors, Problem{Position: g.fset.Position(e.Pos), Message: e.Msg, Category: CategoryGo})
				n.endless = n.endless || strings.HasPrefix(e.Msg, "instantiation cycle")
			}
		},
	}
	n.endless = slices.ContainsFunc(n.imports, func(dep *node) bool { return dep.endless })
	if n.Module != nil {
		config.GoVersion = "go" + cmp.Or(n.Module.GoVersion, "1.16") // as the go command assumes
	}
	if n.marked {
		n.info = &types.Info{
			Types:        map[ast.Expr]types.TypeAndValue{},
			Defs:         map[*ast.Ident]types.Object{},
			Uses:         map[*ast.Ident]types.Object{},
			Implicits:    map[ast.Node]types.Object{},
			Instances:    map[*ast.Ident]types.Instance{},
			Selections:   map[*ast.SelectorExpr]*types.Selection{},
			Scopes:       map[ast.Node]*types.Scope{},
			FileVersions: map[*ast.File]string{},
		}
	}
	n.types = types.NewPackage(n.path(), n.name())
	_ = types.NewChecker(&config, g.fset, n.types, n.info).Files(n.syntax) // config.Error has seen it
}

// An importer resolves the imports of one package.
type importer struct {
	graph *graph
	from  *node
}

func (i importer) Import(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	switch n := i.graph.resolve(i.from, path); {
	case n == nil:
		return nil, errors.New("the go command did not find it")
	case !slices.Contains(i.from.imports, n):
		return nil, errors.New("import cycle not allowed")
	case len(n.files) == 0 && n.Error != nil:
		return nil, errors.New(n.Error.Err)
	default:
		return n.types, nil
	}
}
