package emit

import (
	"go/types"
	"strings"

	"github.com/luaweave/luaweave/bridgecatalog"
)

// selector returns the expression for a field of *p, and those for the embedded
// pointers on the way to it.
func (f *file) selector(field *bridgecatalog.Field) (selector string, pointers []string) {
	selector = f.local("p")
	for i, step := range field.Path {
		selector += "." + step.Name()
		if _, ok := step.Type().Underlying().(*types.Pointer); ok && i < len(field.Path)-1 {
			pointers = append(pointers, selector)
		}
	}
	return selector, pointers
}

// allocations returns the statements that make embedded pointers non-nil.
func (f *file) allocations(pointers []string) string {
	return strings.Join(each(pointers, func(p string) string { return f.sprintf("@Allocate(&%s)\n", p) }), "")
}

// present returns the condition, if there is one, under which omitempty keeps a
// field. It is encoding/json's.
func (f *file) present(field *bridgecatalog.Field, selector string) []string {
	switch t := field.Var().Type().Underlying().(type) {
	case *types.Struct:
		return nil
	case *types.Array:
		return []string{f.sprintf("@HasItems(%s[:])", selector)}
	case *types.Slice:
		return []string{f.sprintf("@HasItems(%s)", selector)}
	case *types.Map:
		return []string{f.sprintf("@HasEntries(%s)", selector)}
	case *types.Basic:
		switch {
		case t.Info()&types.IsBoolean != 0:
			return []string{selector}
		case t.Info()&types.IsString != 0:
			return []string{selector + ` != ""`}
		}
		return []string{selector + " != 0"}
	}
	return []string{selector + " != nil"}
}
