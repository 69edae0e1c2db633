package emit

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/printer"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ast/astutil"
)

// typeName spells a type in this file.
func (f *file) typeName(t types.Type) string {
	if !f.hidesPredeclared {
		return types.TypeString(t, f.imports.qualifier)
	}
	// With the package's own types qualified for a moment, by a name that no
	// import has, those that stand bare are the predeclared ones.
	fset := token.NewFileSet()
	text := types.TypeString(t, func(p *types.Package) string { return cmp.Or(f.imports.qualifier(p), f.pkgVar) })
	expr, err := parser.ParseExprFrom(fset, "", text, parser.SkipObjectResolution)
	if err != nil {
		return text // File reports it
	}
	var spelt strings.Builder
	printer.Fprint(&spelt, fset, astutil.Apply(expr, f.respell, nil)) // a Builder takes every write
	return spelt.String()
}

// respell unqualifies the package's own types, and takes from package bridge
// the predeclared ones that it hides.
func (f *file) respell(c *astutil.Cursor) bool {
	switch n := c.Node().(type) {
	case *ast.SelectorExpr:
		if n.X.(*ast.Ident).Name == f.pkgVar {
			c.Replace(n.Sel)
		}
		return false
	case *ast.Ident:
		if c.Name() != "Names" && f.names.hidesType(n.Name) {
			n.Name = f.sprintf("@%s", title(n.Name))
		}
	}
	return true
}

// hidesType reports whether the package declares the name of a predeclared type.
func (s Scope) hidesType(name string) bool {
	_, predeclared := types.Universe.Lookup(name).(*types.TypeName)
	return predeclared && s.Declared[name]
}

// display spells a type for a message, as reflect would.
func display(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }

// spelling spells a type as its package does, importing nothing.
func (f *file) spelling(t types.Type) string {
	return types.TypeString(t, func(p *types.Package) string {
		if p == f.Package.Types {
			return ""
		}
		return p.Name()
	})
}

// results spells the types of a signature's results.
func (f *file) results(sig *types.Signature) (results []string) {
	for v := range sig.Results().Variables() {
		results = append(results, f.typeName(v.Type()))
	}
	return results
}

// params spells a signature's parameters. With no names, they are unnamed.
func (f *file) params(sig *types.Signature, names []string) string {
	params := make([]string, sig.Params().Len())
	for i := range params {
		if t := sig.Params().At(i).Type(); sig.Variadic() && i == len(params)-1 {
			params[i] = "..." + f.typeName(t.Underlying().(*types.Slice).Elem())
		} else {
			params[i] = f.typeName(t)
		}
		if names != nil {
			params[i] = names[i] + " " + params[i]
		}
	}
	return strings.Join(params, ", ")
}
