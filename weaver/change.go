package weaver

import (
	"go/ast"
	"slices"
	"strings"

	"github.com/dave/dst"
	"github.com/dave/dst/decorator"
)

// A Change says how to weave one function of a file.
type Change struct {
	Index int    // of the function among the file's, methods included
	Call  string // the generated function that gets the receiver and the arguments
	// Guard is empty for a site, whose whole body is the call. For a hotfix it
	// is the variable that says whether to make the call in place of the body.
	Guard string
}

// statements returns the lines that the change puts at the start of a body.
func (c Change) statements(signature *ast.FuncType, args []string) ([]string, error) {
	call := &dst.CallExpr{Fun: dst.NewIdent(c.Call)}
	for _, arg := range args {
		call.Args = append(call.Args, dst.NewIdent(arg))
	}
	if params := signature.Params.List; len(params) > 0 {
		_, call.Ellipsis = params[len(params)-1].Type.(*ast.Ellipsis)
	}

	body := []dst.Stmt{&dst.ExprStmt{X: call}}
	switch {
	case signature.Results.NumFields() > 0:
		body = []dst.Stmt{&dst.ReturnStmt{Results: []dst.Expr{call}}}
	case c.Guard != "":
		body = append(body, &dst.ReturnStmt{})
	}
	if c.Guard != "" {
		patched := &dst.CallExpr{Fun: &dst.SelectorExpr{X: dst.NewIdent(c.Guard), Sel: dst.NewIdent("Patched")}}
		body = []dst.Stmt{&dst.IfStmt{Cond: patched, Body: &dst.BlockStmt{List: body}}}
	}
	return printBody(body)
}

// printBody returns the indented lines of statements. dst prints only whole files.
func printBody(body []dst.Stmt) ([]string, error) {
	body[0].Decorations().Before = dst.NewLine
	decl := &dst.FuncDecl{Name: dst.NewIdent("_"), Type: &dst.FuncType{}, Body: &dst.BlockStmt{List: body}}
	var file strings.Builder
	err := decorator.Fprint(&file, &dst.File{Name: dst.NewIdent("p"), Decls: []dst.Decl{decl}})
	return slices.DeleteFunc(strings.Split(file.String(), "\n"), func(line string) bool { return !strings.HasPrefix(line, "\t") }), err
}
