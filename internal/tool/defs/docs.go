package defs

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"

	"github.com/luaweave/luaweave/analysis"
)

// docs holds doc comments by file. They are read from disk, since a type that
// crosses may come from a package of which only export data was loaded.
type docs map[string]map[declaration]string

// A declaration is known by what export data keeps of it.
type declaration struct {
	name string
	line int
}

// of returns the doc comment of obj, or "" if its source is not at hand.
func (d docs) of(pkg *analysis.Package, obj types.Object) string {
	at := pkg.Fset.Position(obj.Pos())
	if d[at.Filename] == nil {
		d[at.Filename] = readDocs(at.Filename)
	}
	return d[at.Filename][declaration{obj.Name(), at.Line}]
}

func readDocs(filename string) map[declaration]string {
	found, fset := map[declaration]string{}, token.NewFileSet()
	file, err := parser.ParseFile(fset, filename, nil, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return found
	}
	note := func(doc *ast.CommentGroup, names ...*ast.Ident) {
		for _, name := range names {
			if doc != nil {
				found[declaration{name.Name, fset.Position(name.Pos()).Line}] = doc.Text()
			}
		}
	}
	var group *ast.CommentGroup // of the declaration that the next spec is alone in
	for n := range ast.Preorder(file) {
		switch n := n.(type) {
		case *ast.FuncDecl:
			note(n.Doc, n.Name)
		case *ast.GenDecl:
			if group = nil; len(n.Specs) == 1 {
				group = n.Doc
			}
		case *ast.TypeSpec:
			note(cmp.Or(n.Doc, group, n.Comment), n.Name)
		case *ast.ValueSpec:
			note(cmp.Or(n.Doc, group, n.Comment), n.Names...)
		case *ast.Field:
			note(cmp.Or(n.Doc, n.Comment), n.Names...)
		}
	}
	return found
}
