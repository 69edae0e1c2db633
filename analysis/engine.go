package analysis

import (
	"fmt"
	"go/build/constraint"
	"os"
	"slices"
	"strings"
)

var (
	nativeEngines = []string{"lua54", "luajit"}
	nativeFlag    engineFlag
)

// An engineFlag is a native engine, or "" for the default one.
type engineFlag string

func (e *engineFlag) String() string { return string(*e) }

func (e *engineFlag) Set(name string) error {
	if name != "" && !slices.Contains(nativeEngines, name) {
		return fmt.Errorf("want %s", strings.Join(nativeEngines, " or "))
	}
	*e = engineFlag(name)
	return nil
}

func isNativeTag(tag string) bool {
	engine, ok := strings.CutPrefix(tag, "luaweave_")
	return ok && slices.Contains(nativeEngines, engine)
}

// native reports whether the scripts may be meant for a native engine. A driver
// does not say which build tags are in force, so this looks for their traces.
func (c *checker) native() bool {
	flags := strings.FieldsFunc(os.Getenv("GOFLAGS"), func(r rune) bool { return strings.ContainsRune(" ,='\"", r) })
	if nativeFlag != "" || slices.ContainsFunc(flags, isNativeTag) {
		return true
	}
	for _, file := range c.Files {
		generated := slices.Contains(c.generated, file)
		for comment := range comments(file) {
			if generated && comment.Text == NativeMark {
				return true
			}
			if comment.Pos() < file.Package && constraint.IsGoBuild(comment.Text) {
				if expr, err := constraint.Parse(comment.Text); err == nil && !canBe(expr, true) {
					return true
				}
			}
		}
	}
	return false
}

// canBe reports whether expr can have the value in a build for the default engine.
func canBe(expr constraint.Expr, value bool) bool {
	var x, y constraint.Expr
	needsBoth := value
	switch expr := expr.(type) {
	case *constraint.TagExpr:
		return !value || !isNativeTag(expr.Tag)
	case *constraint.NotExpr:
		return canBe(expr.X, !value)
	case *constraint.AndExpr:
		x, y = expr.X, expr.Y
	case *constraint.OrExpr:
		x, y, needsBoth = expr.X, expr.Y, !value
	}
	if needsBoth {
		return canBe(x, value) && canBe(y, value)
	}
	return canBe(x, value) || canBe(y, value)
}
