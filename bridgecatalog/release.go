package bridgecatalog

import (
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/inspect"
	"golang.org/x/tools/go/analysis/passes/stdversion"
	"golang.org/x/tools/go/ast/inspector"
)

// moved holds the types that the standard library has moved since Go 1.26, by
// their new names. The old name stays as an alias, and only it compiles on every
// release.
var moved = map[typeName]typeName{
	{"encoding/json/jsontext", "Value"}: {"encoding/json", "RawMessage"},
}

type typeName struct{ path, name string }

// formerName returns the alias that a moved type left behind, or nil. It makes
// the alias afresh, because the program need not import its package.
func formerName(t *types.Named) *types.Alias {
	if t.Obj().Pkg() == nil {
		return nil
	}
	old, ok := moved[typeName{t.Obj().Pkg().Path(), t.Obj().Name()}]
	if !ok {
		return nil
	}
	pkg := types.NewPackage(old.path, path.Base(old.path))
	obj := types.NewTypeName(token.NoPos, pkg, old.name, nil)
	pkg.Scope().Insert(obj)
	return types.NewAlias(obj, t)
}

// withoutLater removes the methods that the standard library gained after the go
// line of the catalog's module, since code that calls them would not compile on
// that release. Only vet's check knows their ages, so it is shown a file that uses each.
func (c *Catalog) withoutLater(methods []*types.Func) []*types.Func {
	file := &ast.File{Name: ast.NewIdent("_")}
	info := &types.Info{Uses: map[*ast.Ident]types.Object{}, FileVersions: map[*ast.File]string{file: c.pkg.GoVersion()}}
	for i, m := range methods {
		use := &ast.Ident{NamePos: token.Pos(i + 1)}
		info.Uses[use] = m
		file.Decls = append(file.Decls, &ast.GenDecl{Tok: token.VAR, Specs: []ast.Spec{&ast.ValueSpec{Names: []*ast.Ident{use}}}})
	}
	// The check returns no error.
	_, _ = stdversion.Analyzer.Run(&analysis.Pass{
		Pkg: c.pkg, TypesInfo: info,
		ResultOf: map[*analysis.Analyzer]any{inspect.Analyzer: inspector.New([]*ast.File{file})},
		Report:   func(d analysis.Diagnostic) { methods[d.Pos-1] = nil },
	})
	return slices.DeleteFunc(methods, func(m *types.Func) bool { return m == nil })
}
