package weaver

import (
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
	"testing"
)

func TestRewrite(t *testing.T) {
	site, hotfix := Change{Call: "luaF"}, Change{Call: "luaF", Guard: "luaG"}
	for _, c := range []struct {
		change    Change
		src, want string
	}{
		{site, "// Doc.\nfunc F(a, b int) int // why", "// Doc.\nfunc F(a, b int) int { return luaF(a, b) } // why"},
		{site, "func F(int, ...string)", "func F(arg1 int, arg2 ...string) { luaF(arg1, arg2...) }"},
		{site, "func F(_, arg1 int) (r struct{})", "func F(arg1_, arg1 int) (r struct{}) { return luaF(arg1_, arg1) }"},
		{site, "func F(\n\ta int, // first {\n\t_ /* second */ int,\n) error", "func F(\n\ta int, // first {\n\targ2 /* second */ int,\n) error { return luaF(a, arg2) }"},
		{site, "func F(); var x int", "func F() { luaF() }/*line :2:9*/; var x int"},
		{hotfix, "func (T) F(x int) {\n\tprint(x)\n}", "func (arg1 T) F(x int) { if luaG.Patched() { luaF(arg1, x); return };\n\tprint(x)\n}"},
		{hotfix, "func F(_ int) (n int) { return arg1 }", "func F(arg1_ int) (n int) { if luaG.Patched() { return luaF(arg1_) };/*line :2:24*/ return arg1 }"},
	} {
		got, err := Rewrite("f.go", []byte("package p\n"+c.src), []Change{c.change})
		if err != nil || string(got) != "package p\n"+c.want {
			t.Errorf("%s\nbecame %s, %v\nwant %s", c.src, got, err, c.want)
		}
	}
}

// Each "here" must stay where it is, however badly the file is laid out.
func TestRewriteKeepsPositions(t *testing.T) {
	const src = `package p


func A(a int,



   b    int) int ; var here1 = 1
func Untouched()   { here2( );  here3() }
func   B(_ int,

)  { here4()


	here5() }
//line other.y:40
func C(string) { here6() }
var here7 int
`
	changes := []Change{{3, "c", "g"}, {0, "a", ""}, {2, "b", "g"}}
	for _, text := range []string{src, "\uFEFF" + strings.ReplaceAll(src, "\n", "\r\n")} {
		woven, err := Rewrite("f.go", []byte(text), changes)
		if err != nil {
			t.Fatal(err)
		}
		if got, want := marks(t, string(woven)), marks(t, text); len(want) != 7 || !slices.Equal(got, want) {
			t.Errorf("got %q, want %q, in\n%s", got, want, woven)
		}
	}
}

func marks(t *testing.T, src string) (positions []string) {
	t.Helper()
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "f.go", src, 0)
	if err != nil {
		t.Fatalf("%v in\n%s", err, src)
	}
	for n := range ast.Preorder(file) {
		if id, ok := n.(*ast.Ident); ok && strings.HasPrefix(id.Name, "here") {
			positions = append(positions, fset.Position(id.Pos()).String())
		}
	}
	return positions
}
