package load

import (
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/luaweave/luaweave/analysis"
	"github.com/luaweave/luaweave/internal/tool/gocmd"
	"golang.org/x/sync/errgroup"
)

// A graph is the import graph of one build.
type graph struct {
	Config
	fset  *token.FileSet
	nodes []*node // each after those that it imports
	byID  map[string]*node
}

// listed is a package as go list describes it. ImportPath is its ID: that of a
// package compiled for a test is "path [tested.test]".
type listed struct {
	ImportPath, Name, Dir, ForTest, Export    string
	Standard, DepOnly                         bool
	Module                                    *gocmd.Module
	GoFiles, CgoFiles, Imports                []string
	IgnoredGoFiles, TestGoFiles, XTestGoFiles []string
	ImportMap                                 map[string]string
	Error                                     *struct{ Err string }
}

const listedFields = "ImportPath,Name,Dir,ForTest,Standard,DepOnly,Module,GoFiles,CgoFiles,Imports," +
	"IgnoredGoFiles,TestGoFiles,XTestGoFiles,ImportMap,Error"

// A node is a package of a graph, and what has been learnt about it.
type node struct {
	listed
	order int // in graph.nodes; an import of a later package closes a cycle

	files     []string // the Go files that luaweave did not generate
	generated []string
	marked    bool // it may have directives, or has generated files that may need replacing
	tainted   bool // it is marked, or imports a package that is tainted

	syntax    []*ast.File
	sources   map[*ast.File][]byte
	imports   []*node // those of syntax
	checkOnce sync.Once
	types     *types.Package
	info      *types.Info
	parsed    bool      // without error
	errors    []Problem // of the parser or the type checker
	endless   bool      // it, or an import, has a generic type that expands for ever

	model       *analysis.Package
	diagnostics []Problem
}

func list(config Config) (*graph, error) {
	g := &graph{Config: config, fset: token.NewFileSet(), byID: map[string]*node{}}
	flags := []string{"-json=" + listedFields}
	if config.Tests {
		flags = append(flags, "-test")
	}
	records, err := g.goList(flags, config.Patterns)
	for _, record := range records {
		if record.Name == "main" && strings.HasSuffix(record.ImportPath, ".test") && slices.Contains(record.Imports, "testing/internal/testdeps") {
			continue // the go command's own test driver
		}
		n := &node{listed: *record, order: len(g.nodes)}
		g.nodes, g.byID[n.ImportPath] = append(g.nodes, n), n
	}
	return g, err
}

// goList lists packages and their dependencies. A profile would add a variant of
// each, and neither that nor version control has any bearing on types.
func (g *graph) goList(flags, patterns []string) ([]*listed, error) {
	fixed := []string{"list", "-e", "-deps", "-pgo=off", "-buildvcs=false"}
	return gocmd.Records[listed](g.env, slices.Concat(fixed, flags, g.Flags, []string{"--"}, patterns)...)
}

// scan reads the source of all but the standard library, to see what is marked.
func (g *graph) scan() {
	inParallel(g.nodes, func(n *node) {
		for _, name := range slices.Concat(n.GoFiles, n.CgoFiles) {
			path := filepath.Join(n.Dir, name)
			var src []byte
			if !n.Standard {
				src, _ = g.Overlay.ReadFile(path) // the go command reports a file that cannot be read
			}
			if IsGenerated(name, src) {
				n.generated = append(n.generated, path)
				// Stubs alone serve the package's tests, which an importer does not build.
				n.marked = n.marked || !n.DepOnly || !slices.Contains(n.CgoFiles, name)
				continue
			}
			n.files = append(n.files, path)
			n.marked = n.marked || analysis.HasDirectives(src)
		}
		slices.Sort(n.files)
	})
	for _, n := range g.nodes {
		n.tainted = n.marked || slices.ContainsFunc(n.Imports, func(id string) bool {
			return g.byID[id] != nil && g.byID[id].tainted
		})
	}
}

// editable reports whether the package is in a folder of the user's: in a main
// module, or in one that a replace directive puts in a folder.
func (l *listed) editable() bool {
	m := l.Module
	return m == nil || m.Main || m.Replace != nil && m.Replace.Version == "" && m.Dir != ""
}

// path returns the package's import path.
func (n *node) path() string {
	path, _, _ := strings.Cut(n.ImportPath, " [")
	return path
}

func (n *node) isTest() bool         { return n.path() == n.ForTest }
func (n *node) isExternalTest() bool { return n.ForTest != "" && n.path() == n.ForTest+"_test" }

// name returns the package's name. go list may have read it in a stale generated file.
func (n *node) name() string {
	if len(n.syntax) > 0 {
		return n.syntax[0].Name.Name
	}
	return n.Name
}

func (n *node) baseName() string {
	if n.isExternalTest() {
		return strings.TrimSuffix(n.name(), "_test")
	}
	return n.name()
}

// resolve returns the package that n means by an import path, or nil.
func (g *graph) resolve(n *node, path string) *node {
	if id, ok := n.ImportMap[path]; ok {
		path = id
	}
	return g.byID[path]
}

func inParallel(nodes []*node, f func(*node)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, n := range nodes {
		group.Go(func() error { f(n); return nil })
	}
	group.Wait()
}
