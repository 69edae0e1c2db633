package weaver

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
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

// Rewrite applies changes to the text of a Go file. Every token after a changed
// signature keeps its position, whether or not the file is formatted.
//
// dst prints as gofmt does, which would move the lines of a file that is not
// formatted. So it is given one signature at a time, and all else is copied.
func Rewrite(path string, src []byte, changes []Change) ([]byte, error) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, path, src, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	funcs, offset := functions(file), fset.File(file.Pos()).Offset

	var out bytes.Buffer
	copied := 0
	for _, change := range slices.SortedFunc(slices.Values(changes), func(a, b Change) int { return cmp.Compare(a.Index, b.Index) }) {
		if change.Index >= len(funcs) {
			return nil, fmt.Errorf("%s changed while it was being woven", path)
		}
		decl := funcs[change.Index]
		end, opening := decl.End(), " {"
		if decl.Body != nil {
			end, opening = decl.Body.Lbrace+1, ""
		}
		old := string(src[offset(decl.Pos()):offset(end)])
		woven, err := change.apply(old+opening, identifiers(decl))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", fset.Position(decl.Pos()), err)
		}
		out.Write(src[copied:offset(decl.Pos())])
		out.WriteString(woven)
		copied = offset(end)
		if strings.Count(woven, "\n") != strings.Count(old, "\n") || codeFollows(src[copied:]) {
			out.WriteString(lineComment(fset.Position(end)))
		}
	}
	out.Write(src[copied:])
	return out.Bytes(), nil
}

// apply weaves the head of a function, which runs from "func" to the opening
// brace. What it adds stays on the brace's line.
func (c Change) apply(head string, taken map[string]bool) (string, error) {
	const clause = "package p\n\n"
	file, err := decorator.Parse(clause + head + "}")
	if err != nil {
		return "", err
	}
	decl := file.Decls[0].(*dst.FuncDecl)
	decl.Body.List = c.statements(decl, taken)
	var printed strings.Builder
	if err := decorator.Fprint(&printed, file); err != nil {
		return "", err
	}

	text := strings.TrimPrefix(printed.String(), clause)
	brace := strings.LastIndex(text, "{")
	if c.Guard == "" {
		return text[:brace] + oneLine(text[brace:]), nil
	}
	brace = strings.LastIndex(text[:brace], "{") // the last was the if statement's
	return text[:brace] + strings.TrimSuffix(oneLine(text[brace:]), " }") + ";", nil
}

// oneLine joins the lines of a block that statements made. Only a bare return
// ever follows another statement.
func oneLine(block string) string {
	return strings.ReplaceAll(strings.Join(strings.Fields(block), " "), ") return", "); return")
}

// statements returns what the change puts at the start of decl's body.
func (c Change) statements(decl *dst.FuncDecl, taken map[string]bool) []dst.Stmt {
	call := &dst.CallExpr{Fun: dst.NewIdent(c.Call)}
	for _, field := range parameters(decl) {
		if len(field.Names) == 0 {
			field.Names = []*dst.Ident{dst.NewIdent("_")}
		}
		for _, name := range field.Names {
			if name.Name == "_" {
				name.Name = "arg" + strconv.Itoa(len(call.Args)+1)
				for taken[name.Name] {
					name.Name += "_"
				}
			}
			call.Args = append(call.Args, dst.NewIdent(name.Name))
		}
		_, call.Ellipsis = field.Type.(*dst.Ellipsis)
	}

	body := []dst.Stmt{&dst.ExprStmt{X: call}}
	switch {
	case decl.Type.Results != nil && len(decl.Type.Results.List) > 0:
		body = []dst.Stmt{&dst.ReturnStmt{Results: []dst.Expr{call}}}
	case c.Guard != "":
		body = append(body, &dst.ReturnStmt{})
	}
	if c.Guard == "" {
		return body
	}
	patched := &dst.CallExpr{Fun: &dst.SelectorExpr{X: dst.NewIdent(c.Guard), Sel: dst.NewIdent("Patched")}}
	return []dst.Stmt{&dst.IfStmt{Cond: patched, Body: &dst.BlockStmt{List: body}}}
}

// parameters returns the receiver, if there is one, and the parameters.
func parameters(decl *dst.FuncDecl) []*dst.Field {
	if decl.Recv == nil {
		return decl.Type.Params.List
	}
	return slices.Concat(decl.Recv.List, decl.Type.Params.List)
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

// codeFollows reports whether the first line of src may hold a token.
func codeFollows(src []byte) bool {
	src = bytes.TrimLeft(src, " \t\r")
	return len(src) > 0 && src[0] != '\n' && !bytes.HasPrefix(src, []byte("//"))
}

// lineComment returns the comment that gives the next byte the position p.
func lineComment(p token.Position) string {
	if p.Column == 0 { // under a //line of the user's that has no column
		return fmt.Sprintf("/*line %s:%d*/", p.Filename, p.Line)
	}
	return fmt.Sprintf("/*line :%d:%d*/", p.Line, p.Column)
}
