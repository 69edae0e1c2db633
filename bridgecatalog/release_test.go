package bridgecatalog

import (
	"go/token"
	"go/types"
	"testing"
)

func TestSpellingsServeEveryRelease(t *testing.T) {
	jsontext := types.NewPackage("encoding/json/jsontext", "jsontext")
	obj := types.NewTypeName(token.NoPos, jsontext, "Value", nil)
	jsontext.Scope().Insert(obj)
	value := types.NewNamed(obj, bytesType, nil)

	c := New(token.NewFileSet(), types.NewPackage("p", "p"), func(*types.Named) Mark { return Unmarked })
	for want, given := range map[string]types.Type{
		"[]encoding/json.RawMessage": types.NewSlice(value),
		"map[string]any":             types.NewMap(types.Typ[types.String], types.NewInterfaceType(nil, nil).Complete()),
	} {
		if n, fault := c.Type(given, Both); fault != nil || n.Go.String() != want {
			t.Errorf("%s: got %v, %v; want %s", given, n, fault, want)
		}
	}
}
