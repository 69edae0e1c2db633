package bridgecatalog

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"
	"testing"
)

// A fixture is testdata/shop, whose types are marked by the ends of their names.
type fixture struct {
	*Catalog
	t    *testing.T
	fset *token.FileSet
	pkg  *types.Package
	file *ast.File
}

type importFunc func(string) (*types.Package, error)

func (f importFunc) Import(path string) (*types.Package, error) { return f(path) }

func load(t *testing.T) *fixture {
	f := &fixture{t: t, fset: token.NewFileSet()}
	standard, loaded := importer.ForCompiler(f.fset, "gc", nil), map[string]*types.Package{}
	var imports importFunc
	imports = func(path string) (*types.Package, error) {
		_, name, own := strings.Cut(path, "/bridgecatalog/testdata/")
		if !own {
			return standard.Import(path)
		}
		if loaded[path] != nil {
			return loaded[path], nil
		}
		file, err := parser.ParseFile(f.fset, filepath.Join("testdata", name, filepath.Base(name)+".go"), nil, 0)
		if err != nil {
			return nil, err
		}
		loaded[path], err = (&types.Config{Importer: imports}).Check(path, f.fset, []*ast.File{file}, nil)
		f.file = file
		return loaded[path], err
	}
	var err error
	if f.pkg, err = imports("github.com/luaweave/luaweave/bridgecatalog/testdata/shop"); err != nil {
		t.Fatal(err)
	}
	f.Catalog = New(f.fset, f.pkg, func(named *types.Named) Mark {
		switch name := named.Obj().Name(); {
		case strings.HasSuffix(name, "Export"):
			return Exported
		case strings.HasSuffix(name, "Interface"):
			return Implemented
		}
		return Unmarked
	})
	return f
}

func (f *fixture) eval(expr string) types.Type {
	f.t.Helper()
	tv, err := types.Eval(f.fset, f.pkg, f.file.Name.Pos(), expr)
	if err != nil {
		f.t.Fatal(err)
	}
	return tv.Type
}

func (f *fixture) node(c *Catalog, expr string, d Direction) *Type {
	f.t.Helper()
	n, fault := c.Type(f.eval(expr), d)
	if fault != nil {
		f.t.Fatalf("%s: %v", expr, fault)
	}
	return n
}

// sketch writes the rule by which n crosses one way, to a depth.
func sketch(n *Type, way Direction, depth int) string {
	n = n.For(way)
	var parts []string
	if n.Key != nil {
		parts = append(parts, n.Key.For(way).Kind.String())
	}
	if n.Elem != nil && depth > 0 {
		parts = append(parts, sketch(n.Elem, way, depth-1))
	}
	for _, f := range n.Fields {
		if depth > 0 {
			parts = append(parts, f.Name+":"+sketch(f.Type, way, depth-1))
		}
	}
	if parts == nil {
		return n.Kind.String()
	}
	return fmt.Sprintf("%s(%s)", n.Kind, strings.Join(parts, " "))
}

func TestTypes(t *testing.T) {
	f := load(t)
	const same = ""
	for _, c := range []struct{ expr, toLua, fromLua string }{
		{"uintptr", "Uint", same},
		{"[]uint8", "Bytes", same},
		{"[2]byte", "Array(Uint)", same},
		{"map[int64]*float32", "Map(Int Pointer(Float))", same},
		{"any", "Any", same},
		{"[]error", "Slice(Error)", same},
		{"struct{}", "Struct", same},
		{"Tree", "Struct(kids:Slice(Struct))", same},
		{"Page[Alias]", "Struct(Items:Slice(String))", same},
		{"Embedding", "Struct(ID:Int name:String Named:Struct(ID:Int))", same},
		{"time.Time", "Text", same},
		{"json.RawMessage", "JSON", same},
		{"*big.Int", "Pointer(JSON)", same},
		{"Printed", "Text", "Int"},
		{"Mixed", "JSON", "Text"},
		{"Opaque", "Text", "Opaque cannot cross from Lua: it has no UnmarshalText method"},
		{"func(Opaque)", "parameter 1: Opaque cannot cross from Lua: it has no UnmarshalText method", "Func"},
		{"map[Printed]bool", "Map(Text Bool)", "Map(Int Bool)"},
		{"map[Word]bool", "Map(String Bool)", "Map(Text Bool)"},
		{"map[Mixed]bool", "Mixed cannot cross to Lua: it has no MarshalText method", "Map(Text Bool)"},
		{"map[float64]bool", "float64 cannot be a map key; use a string, an integer or a type with MarshalText and UnmarshalText", same},
		{"*CartExport", "Object(ObjectValue(Owner:String))", same},
		{"LevelExport", "Int", same},
		{"*LevelExport", "Object(Int)", same},
		{"PluginInterface", "Interface", same},
		{"Loop", "Loop cannot cross to Lua", "Loop cannot cross from Lua"},
		{"unsafe.Pointer", "unsafe.Pointer cannot cross to Lua", "unsafe.Pointer cannot cross from Lua"},
		{"sync.Mutex", "sync.Mutex has no field that Lua can see", same},
		{"Cyclic", "field Self: result 1: chan int cannot cross to Lua; tag it `lua:\"-\"` to leave it out",
			"field Self: result 1: chan int cannot cross from Lua; tag it `lua:\"-\"` to leave it out"},
		{"lib.Promoting", "Struct(Inner:Int Mode:Int)", same},
		{"lib.Public", "Struct(N:Int)", same},
		{"lib.Leaking", "field Value: generated code cannot name hidden.T: this package cannot import " +
			"github.com/luaweave/luaweave/bridgecatalog/testdata/lib/internal/hidden", same},
		{"struct{ In lib.Unexported }", "field In.List: generated code cannot name lib.mode: it is unexported; tag In `lua:\"-\"` to leave it out", same},
		{"lib.ByPointer", "field Inner: only package lib can reach it, through an unexported embedded struct", same},
	} {
		for way, want := range map[Direction]string{ToLua: c.toLua, FromLua: c.fromLua} {
			if want == same {
				want = c.toLua
			}
			var got string
			if n, fault := f.Type(f.eval(c.expr), way); fault != nil {
				got = fault.Message
			} else {
				got = sketch(n, way, 2)
			}
			if got != want {
				t.Errorf("%s, direction %d:\n got %s\nwant %s", c.expr, way, got, want)
			}
		}
	}
}

func TestInterning(t *testing.T) {
	f := load(t)
	for _, pair := range [][2]string{
		{"[]Alias", "[]string"}, {"Page[Alias]", "Page[string]"}, {"rune", "int32"}, {"any", "interface{}"},
		{"func(a, b int) (err error)", "func(int, int) error"},
	} {
		if a, b := f.node(f.Catalog, pair[0], ToLua), f.node(f.Catalog, pair[1], ToLua); a != b {
			t.Errorf("%s and %s are different nodes", pair[0], pair[1])
		}
	}
	if tree := f.node(f.Catalog, "Tree", ToLua); tree.Fields[0].Type.Elem != tree {
		t.Error("Tree is not a cycle")
	}
	if m := f.node(f.Catalog, "map[string]string", ToLua); m.Key != m.Elem {
		t.Error("a string key is not the string node")
	}
	if path := f.node(f.Catalog, "lib.Promoting", ToLua).Fields[0].Path; len(path) != 1 {
		t.Errorf("the path %v has a step that the package cannot name", path)
	}
}

func TestSignatures(t *testing.T) {
	f := load(t)
	signature := func(expr string, d Direction) (*Signature, []*Fault) {
		return f.Signature(f.eval(expr).(*types.Signature), d)
	}
	s, _ := signature("func(context.Context, func(int8) int16, ...uint8) (uint16, error)", ToLua)
	callback := s.Params[0].Signature
	got := fmt.Sprint(s.Context, s.Variadic, s.Err, s.Params[1].Go, s.Params[1].Used, s.Results[0].Used,
		callback.Params[0].Used, callback.Results[0].Used)
	if want := fmt.Sprint(true, true, true, types.Typ[types.Uint8], ToLua, FromLua, FromLua, ToLua); got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	s, _ = signature("func() iter.Seq2[string, error]", ToLua)
	plain, _ := signature("func() iter.Seq2[string, error]", FromLua)
	if !s.Iter || !s.IterErr || s.Results[0].Kind != String || s.Plain != plain || plain.Iter || plain.Results[0].Kind != Func {
		t.Errorf("an iterator gives %+v, and %+v for calls from Lua", s, plain)
	}

	for expr, want := range map[string]string{
		"func() (iter.Seq[int], error)":   "result 1: an iterator must be the only result; iter.Seq2[T, error] carries errors",
		"func() iter.Seq2[int, int]":      "result 1: the second type of an iter.Seq2 must be error",
		"func(c chan int) (error, int)":   "parameter c: chan int cannot cross to Lua; result 1: error must be the last result",
		"func(context.Context, ...Chain)": "parameter 2: field Bad: complex64 cannot cross to Lua; tag it `lua:\"-\"` to leave it out",
	} {
		_, faults := signature(expr, ToLua)
		if got := Explain(f.eval(expr).(*types.Signature), faults...); got != want {
			t.Errorf("%s:\n got %s\nwant %s", expr, got, want)
		}
	}
}

func members(class *Class) string {
	var names []string
	for _, f := range class.Fields {
		if names = append(names, f.Name); f.ReadOnly {
			names = append(names, "(read-only)")
		}
	}
	for _, m := range class.Methods {
		names = append(names, m.Func.Name()+"()")
	}
	for _, o := range class.Omitted {
		names = append(names, "-"+o.Object.Name())
	}
	return strings.Join(names, " ")
}

func TestClasses(t *testing.T) {
	f := load(t)
	class, _ := f.Class(f.eval("CartExport").(*types.Named))
	if got, want := members(class), "Owner Stamp (read-only) Lock() String() TryLock() Unlock() -Events -Watch"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	patch := f.Patch()
	receiver, _ := patch.Receiver(f.eval("CartExport"))
	if got, want := members(receiver.Class), "Mutex Owner Stamp tree since Lock() String() TryLock() Unlock() grow() -Events -Watch"; got != want {
		t.Errorf("for patches got %s, want %s", got, want)
	}
	var (
		graph   Graph
		reached []string
	)
	graph.AddType(receiver)
	for _, class := range graph.Classes {
		reached = append(reached, class.Named.Obj().Name())
	}
	if got, want := fmt.Sprint(reached), "[CartExport Mutex Opaque Tree]"; got != want {
		t.Errorf("a patch reaches %s, want %s", got, want)
	}

	for expr, want := range map[string]Kind{
		"*Tree": Object, "sync.Mutex": ObjectValue, "Embedding": ObjectValue, "big.Int": ObjectValue, "Page[*Tree]": Struct,
	} {
		base, _ := f.Type(f.eval(expr), Both)
		if n := f.node(patch, expr, Both); n.Kind != want || n == base {
			t.Errorf("for patches %s is %s, want a %s of their own", expr, n.Kind, want)
		}
	}
	for _, expr := range []string{"Tree", "*time.Time", "map[string][]int", "func(Tree) error", "*LevelExport", "PluginInterface"} {
		if f.node(patch, expr, Both) != f.node(f.Catalog, expr, Both) {
			t.Errorf("patches have their own %s", expr)
		}
	}
}

func TestLower(t *testing.T) {
	for name, want := range map[string]string{
		"OnTick": "onTick", "URL": "url", "HTTPGet": "httpGet", "IDs": "ids", "UTF8Name": "utf8Name", "X": "x", "Étape": "étape", "run": "run",
	} {
		if got := (&Method{Func: types.NewFunc(token.NoPos, nil, name, nil)}).Lower(); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
