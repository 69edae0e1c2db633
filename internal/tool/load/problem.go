package load

import (
	"cmp"
	"fmt"
	"go/token"
	"slices"

	"github.com/aymanbagabas/go-udiff"
	"github.com/luaweave/luaweave/analysis"
)

// CategoryGo marks a problem that the go command would report too.
const CategoryGo = "go"

// A Problem is a fault in the source.
type Problem struct {
	Position token.Position // may be zero
	Message  string
	Category string // CategoryGo, or that of the analyzer's diagnostic
	Fix      *Fix   // nil if there is none
}

// A Fix is a set of edits to one file that mends a problem.
type Fix struct {
	Path  string
	Edits []udiff.Edit
}

// Fatal reports whether the problem stops weaving.
func (p Problem) Fatal() bool {
	return p.Category != analysis.CategorySuspect && p.Category != analysis.CategoryStale
}

// Faults returns the fatal problems of packages.
func Faults(packages []*Package) []Problem {
	var faults []Problem
	for _, p := range packages {
		faults = append(faults, p.Problems...)
	}
	return slices.DeleteFunc(faults, func(p Problem) bool { return !p.Fatal() })
}

// Sorted sorts problems by position, and drops those that are repeated.
func Sorted(problems []Problem) []Problem {
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(
			cmp.Compare(a.Position.Filename, b.Position.Filename),
			cmp.Compare(a.Position.Line, b.Position.Line),
			cmp.Compare(a.Position.Column, b.Position.Column),
			cmp.Compare(a.Message, b.Message))
	})
	return slices.CompactFunc(problems, func(a, b Problem) bool { return a.Position == b.Position && a.Message == b.Message })
}

// problems returns the faults of a marked package. If it does not compile, the
// cause may lie in an import, so the errors of those are added.
func (n *node) problems() []Problem {
	problems := slices.Clone(n.diagnostics)
	seen := map[*node]bool{}
	var addErrors func(*node)
	addErrors = func(n *node) {
		// Without cgo's help, the type checker finds errors that are none.
		if seen[n] || n.Standard || n.parsed && len(n.CgoFiles) > 0 {
			return
		}
		seen[n] = true
		problems = append(problems, n.errors...)
		for _, dep := range n.imports {
			addErrors(dep)
		}
	}
	if len(n.errors) > 0 {
		addErrors(n)
	}
	return problems
}

// unwoven returns a problem if the package has sites that nothing gives a body.
func (n *node) unwoven() []Problem {
	if len(n.generated) > 0 || n.model == nil || len(n.model.Sites) == 0 {
		return nil
	}
	return []Problem{{
		Position: n.model.Fset.Position(n.model.Sites[0].Pos),
		Message: fmt.Sprintf("%s ships no generated files, and a dependency cannot be woven; "+
			"its author must run luaweave generate and commit the result", n.path()),
	}}
}
