package analysis

import (
	"fmt"
	"go/types"
	"strings"

	"github.com/luaweave/luaweave/bridgecatalog"
)

// A markFact says that a type's own package marks it. It holds wherever the type is seen.
type markFact struct{ Mark bridgecatalog.Mark }

func (*markFact) AFact() {}

func (f *markFact) String() string {
	if f.Mark == bridgecatalog.Exported {
		return "lua:export"
	}
	return "lua:interface"
}

// A foreignMarksFact holds the marks that a package puts on types that it does
// not declare. They hold in the packages that import it directly.
type foreignMarksFact struct{ Marks []foreignMark }

type foreignMark struct {
	Type string // with package paths
	Mark bridgecatalog.Mark
}

func (*foreignMarksFact) AFact() {}

func (f *foreignMarksFact) String() string {
	names := make([]string, len(f.Marks))
	for i, m := range f.Marks {
		names[i] = m.Type
	}
	return fmt.Sprintf("marks(%s)", strings.Join(names, ", "))
}

// marks publishes the package's marks as facts, and returns the function that
// gives the mark of any type.
func (c *checker) marks(exports []*Export, interfaces []*Interface) func(*types.Named) bridgecatalog.Mark {
	known := map[string]bridgecatalog.Mark{}
	var foreign foreignMarksFact
	put := func(obj types.Object, mark bridgecatalog.Mark) {
		named := namedType(obj)
		known[markKey(named)] = mark
		if named.Obj().Pkg() == c.Pkg && named.TypeArgs().Len() == 0 {
			c.ExportObjectFact(named.Obj(), &markFact{mark})
		} else {
			foreign.Marks = append(foreign.Marks, foreignMark{markKey(named), mark})
		}
	}
	for _, e := range exports {
		if e.Kind == ExportType {
			put(e.Object, bridgecatalog.Exported)
		}
	}
	for _, i := range interfaces {
		put(i.Name, bridgecatalog.Implemented)
	}
	if foreign.Marks != nil {
		c.ExportPackageFact(&foreign)
	}

	for _, imported := range c.Pkg.Imports() {
		if fact := new(foreignMarksFact); c.ImportPackageFact(imported, fact) {
			for _, m := range fact.Marks {
				known[m.Type] = m.Mark
			}
		}
	}
	return func(named *types.Named) bridgecatalog.Mark {
		key := markKey(named)
		mark, ok := known[key]
		if !ok {
			var fact markFact
			if pkg := named.Obj().Pkg(); pkg != nil && pkg != c.Pkg {
				c.ImportObjectFact(named.Obj(), &fact)
			}
			mark = fact.Mark
			known[key] = mark
		}
		return mark
	}
}

func markKey(named *types.Named) string { return types.TypeString(named, nil) }

// namedType returns the named type that obj declares or is an alias of, or nil.
func namedType(obj types.Object) *types.Named {
	named, _ := types.Unalias(obj.Type()).(*types.Named)
	return named
}

// isGeneric reports whether obj is a function or type with type parameters.
func isGeneric(obj types.Object) bool {
	switch t := obj.Type().(type) {
	case *types.Signature:
		return t.TypeParams().Len()+t.RecvTypeParams().Len() > 0
	case *types.Named:
		return t.TypeParams().Len() > t.TypeArgs().Len()
	case *types.Alias:
		return t.TypeParams().Len() > t.TypeArgs().Len()
	}
	return false
}
