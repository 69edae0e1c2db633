package bridgecatalog

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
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

func TestMethodsAreThoseOfTheModulesRelease(t *testing.T) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "p.go", `package p; import "bytes"; type Log struct{ bytes.Buffer }`, 0)
	if err != nil {
		t.Fatal(err)
	}
	for release, want := range map[string]bool{"go1.25": false, "go1.26": true} {
		pkg, err := (&types.Config{GoVersion: release, Importer: importer.Default()}).Check("p", fset, []*ast.File{file}, nil)
		if err != nil {
			t.Fatal(err)
		}
		c := New(fset, pkg, func(*types.Named) Mark { return Exported })
		class, fault := c.Class(pkg.Scope().Lookup("Log").Type().(*types.Named))
		if fault != nil {
			t.Fatal(fault)
		}
		has := func(name string) bool {
			return slices.ContainsFunc(class.Methods, func(m *Method) bool { return m.Func.Name() == name })
		}
		if has("Peek") != want || !has("Len") {
			t.Errorf("%s: Peek is there: %t, and Len: %t", release, has("Peek"), has("Len"))
		}
	}
}
