package bridgecatalog

import (
	"go/token"
	"go/types"
	"path"
)

// moved holds the types that the standard library has moved since Go 1.26, by
// their new names. The old name stays as an alias, and only it compiles on every
// release.
var moved = map[typeName]typeName{
	{"encoding/json/jsontext", "Value"}: {"encoding/json", "RawMessage"},
}

type typeName struct{ path, name string }

// formerName returns the alias that a moved type left behind, or nil. It makes
// the alias afresh, because the program need not import its package.
func formerName(t *types.Named) *types.Alias {
	if t.Obj().Pkg() == nil {
		return nil
	}
	old, ok := moved[typeName{t.Obj().Pkg().Path(), t.Obj().Name()}]
	if !ok {
		return nil
	}
	pkg := types.NewPackage(old.path, path.Base(old.path))
	obj := types.NewTypeName(token.NoPos, pkg, old.name, nil)
	pkg.Scope().Insert(obj)
	return types.NewAlias(obj, t)
}
