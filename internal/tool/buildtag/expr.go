// Package buildtag reasons about build constraints: what a file's are, and which
// builds satisfy them.
package buildtag

import (
	"go/ast"
	"go/build"
	"go/build/constraint"
	"io"
	"slices"
	"strings"
)

// An Expr is a build constraint. Nil is the one that every build satisfies.
type Expr = constraint.Expr

// Of returns the constraint of a Go file, which comes from its name, its
// //go:build line, and any import of "C".
func Of(name string, file *ast.File) Expr {
	terms := fromName(name)
	for _, group := range file.Comments {
		for _, c := range group.List {
			if c.Pos() < file.Package && constraint.IsGoBuild(c.Text) {
				line, _ := constraint.Parse(c.Text) // the go command reports a bad one
				terms = append(terms, line)
			}
		}
	}
	if slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool { return spec.Path.Value == `"C"` }) {
		terms = append(terms, &constraint.TagExpr{Tag: "cgo"})
	}
	return And(terms...)
}

// fromName returns the tags that the end of a file name demands.
func fromName(name string) []Expr {
	stem, _, _ := strings.Cut(name, ".")
	words := strings.Split(strings.TrimSuffix(stem, "_test"), "_")[1:]
	var tags []string
	for _, word := range slices.Backward(words) {
		if matches(build.Context{BuildTags: tags}, name, "") {
			break
		}
		tags = slices.Insert(tags, 0, word)
	}
	var terms []Expr
	for _, tag := range tags {
		terms = append(terms, &constraint.TagExpr{Tag: tag})
	}
	return terms
}

// matches asks go/build, which keeps the names of systems and architectures to
// itself, whether it would take a file with this name and header.
func matches(context build.Context, name, header string) bool {
	context.OpenFile = func(string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(header + "\n\npackage p\n")), nil
	}
	ok, _ := context.MatchFile("", name)
	return ok
}

// And returns the conjunction of terms, without repeating any.
func And(terms ...Expr) Expr {
	var all Expr
	seen := map[string]bool{}
	var add func(Expr)
	add = func(x Expr) {
		if and, ok := x.(*constraint.AndExpr); ok {
			add(and.X)
			add(and.Y)
			return
		}
		if x == nil || seen[x.String()] {
			return
		}
		seen[x.String()] = true
		if all != nil {
			x = &constraint.AndExpr{X: all, Y: x}
		}
		all = x
	}
	for _, term := range terms {
		add(term)
	}
	return all
}

// Or returns the disjunction of one or more terms.
func Or(terms ...Expr) Expr {
	if slices.Contains(terms, nil) {
		return nil
	}
	terms = Sorted(terms)
	either := terms[0]
	for _, term := range terms[1:] {
		either = &constraint.OrExpr{X: either, Y: term}
	}
	return either
}

// Not returns the negation of x.
func Not(x Expr) Expr {
	switch x := x.(type) {
	case nil:
		return &constraint.TagExpr{Tag: never}
	case *constraint.NotExpr:
		return x.X
	}
	return &constraint.NotExpr{X: x}
}

// Sorted returns the distinct terms that are not nil, in the order of their text.
func Sorted(terms []Expr) []Expr {
	terms = slices.DeleteFunc(slices.Clone(terms), func(x Expr) bool { return x == nil })
	slices.SortFunc(terms, func(a, b Expr) int { return strings.Compare(a.String(), b.String()) })
	return slices.CompactFunc(terms, func(a, b Expr) bool { return a.String() == b.String() })
}

// String returns x as it is written after //go:build, or "" for nil.
func String(x Expr) string {
	if x == nil {
		return ""
	}
	return x.String()
}
