package weaver

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
	"strings"
)

// Rewrite applies changes to the text of a Go file. Every token keeps its line,
// by //line comments, and a file that was formatted still is.
//
// dst prints as gofmt does, which would move the lines of a file that is not
// formatted. So it prints the new statements, and all else is copied.
func Rewrite(path string, src []byte, changes []Change) ([]byte, error) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, path, src, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	funcs, r := functions(file), &rewriter{file: fset.File(file.Pos()), src: src}
	for _, change := range slices.SortedFunc(slices.Values(changes), func(a, b Change) int { return cmp.Compare(a.Index, b.Index) }) {
		if change.Index >= len(funcs) {
			return nil, fmt.Errorf("%s changed while it was being woven", path)
		}
		if err := r.weave(funcs[change.Index], change); err != nil {
			return nil, err
		}
	}
	r.copyTo(file.FileEnd)
	if formatted, _ := format.Source(src); bytes.Equal(formatted, src) {
		return format.Source(r.out.Bytes())
	}
	return r.out.Bytes(), nil
}

// A rewriter copies a file from start to end, and adds to it on the way.
type rewriter struct {
	file   *token.File
	src    []byte
	copied int
	out    bytes.Buffer
}

func (r *rewriter) copyTo(pos token.Pos) {
	offset := r.file.Offset(pos)
	r.out.Write(r.src[r.copied:offset])
	r.copied = offset
}

// newLine starts a line whose first byte has the position of pos.
func (r *rewriter) newLine(pos token.Pos) {
	p := r.file.Position(pos)
	if p.Column > 0 {
		p.Filename = "" // which keeps it as it is
	}
	r.out.WriteString("\n" + lineComment(p))
}

func lineComment(p token.Position) string {
	if p.Column == 0 { // under a //line of the user's that has no column
		return fmt.Sprintf("//line %s:%d\n", p.Filename, p.Line)
	}
	return fmt.Sprintf("//line %s:%d:%d\n", p.Filename, p.Line, p.Column)
}

func (r *rewriter) weave(decl *ast.FuncDecl, change Change) error {
	statements, err := change.statements(decl.Type, r.nameParameters(decl))
	if err != nil {
		return err
	}
	if decl.Body == nil {
		r.copyTo(decl.End())
		r.out.WriteString(" {")
	} else {
		r.copyTo(decl.Body.Lbrace + 1)
	}
	for _, line := range statements {
		if strings.Contains(line, "(") { // a call, which a traceback may show
			r.newLine(decl.Pos())
		} else {
			r.out.WriteByte('\n')
		}
		r.out.WriteString(line)
	}
	if decl.Body == nil {
		r.newLine(decl.End() - 1)
		r.out.WriteByte('}')
	} else {
		r.resume(decl.Body)
	}
	return nil
}

// nameParameters names the receiver and the parameters that have no names, and
// returns the names of all.
func (r *rewriter) nameParameters(decl *ast.FuncDecl) (names []string) {
	taken := identifiers(decl)
	insert := func(pos token.Pos) {
		name := "arg" + strconv.Itoa(len(names)+1)
		for taken[name] {
			name += "_"
		}
		r.copyTo(pos)
		r.out.WriteString(name)
		names = append(names, name)
	}
	for _, field := range slices.Concat(cmp.Or(decl.Recv, new(ast.FieldList)).List, decl.Type.Params.List) {
		if field.Names == nil {
			insert(field.Pos())
			r.out.WriteByte(' ')
		}
		for _, name := range field.Names {
			if name.Name == "_" {
				insert(name.Pos())
				r.copied++
			} else {
				names = append(names, name.Name)
			}
		}
	}
	return names
}

// resume goes back to a body after its prologue. Whatever shares the line of the
// opening brace gets a line of its own, as gofmt would give it.
func (r *rewriter) resume(body *ast.BlockStmt) {
	rest, _, _ := bytes.Cut(r.src[r.copied:], []byte("\n"))
	lineEnd := r.file.Pos(r.copied + len(rest))
	starts := []token.Pos{body.Lbrace + 1}
	for _, stmt := range body.List {
		starts = append(starts, stmt.Pos())
	}
	starts = slices.DeleteFunc(append(starts, body.Rbrace), func(pos token.Pos) bool { return pos > lineEnd })
	starts = append(starts, lineEnd+1)

	for i, start := range starts[:len(starts)-1] {
		if piece := r.src[r.copied:r.file.Offset(starts[i+1])]; len(bytes.TrimSpace(piece)) == 0 {
			r.copied += len(piece)
		} else {
			r.newLine(start)
			r.copyTo(starts[i+1])
		}
	}
	if len(bytes.TrimSpace(rest)) == 0 {
		r.newLine(lineEnd + 1)
	}
}

// Claimed returns the file's source under the name of its origin, if it has one.
// Without that, the compiler and vet name the copy in an overlay.
func (f File) Claimed() []byte {
	if f.Origin == "" {
		return f.Source
	}
	fset := token.NewFileSet()
	file, _ := parser.ParseFile(fset, f.Origin, f.Source, parser.PackageClauseOnly) // it has been parsed before
	clause := fset.Position(file.Package)
	head := bytes.TrimSpace(bytes.TrimPrefix(f.Source[:clause.Offset], []byte("\uFEFF")))
	if len(head) > 0 {
		head = slices.Concat(head, []byte("\n\n"))
	}
	return slices.Concat(head, []byte(lineComment(clause)), f.Source[clause.Offset:])
}
