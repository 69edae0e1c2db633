package bridgecatalog

import (
	"go/types"
	"strings"
)

// constants returns those of an integer type that Lua may name, sorted.
// They are the ones that its own package declares, and exports if it exports the type.
func (c *Catalog) constants(named *types.Named) (found []*types.Const) {
	if kind := scalarKind(named); kind != Int && kind != Uint || named.Obj().Pkg() == nil || IsDuration(named) {
		return nil
	}
	inTest := func(o types.Object) bool { return strings.HasSuffix(c.fset.Position(o.Pos()).Filename, "_test.go") }
	scope := named.Obj().Pkg().Scope()
	for _, name := range scope.Names() {
		k, ok := scope.Lookup(name).(*types.Const)
		if ok && types.Identical(k.Type(), named) && c.canSelect(k) && (k.Exported() || !named.Obj().Exported()) &&
			(!inTest(k) || inTest(named.Obj())) {
			found = append(found, k)
		}
	}
	return found
}

// Constants returns those of an exported enum, without recording a use of it.
func (c *Catalog) Constants(t types.Type) []*types.Const {
	if named, ok := types.Unalias(t).(*types.Named); ok && c.mark(named) == Exported {
		return c.constants(named)
	}
	return nil
}
