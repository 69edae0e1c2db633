package weaver

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/build"
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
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
		{site, "// Doc.\nfunc F(a, b int) int // why", "// Doc.\nfunc F(a, b int) int {\n\treturn luaF(a, b)\n} // why"},
		{site, "func F(int, ...string)", "func F(arg1 int, arg2 ...string) {\n\tluaF(arg1, arg2...)\n}"},
		{site, "func F(_, arg1 int) (r struct{})", "func F(arg1_, arg1 int) (r struct{}) {\n\treturn luaF(arg1_, arg1)\n}"},
		{site, "func F(\n\ta int, // first {\n\t_ /* second */ int,\n) error", "func F(\n\ta int, // first {\n\targ2 /* second */ int,\n) error {\n\treturn luaF(a, arg2)\n}"},
		{site, "func F() (\n\tint, // why\n)", "func F() (\n\tint, // why\n) {\n\treturn luaF()\n}"},
		{site, "func F(); var x int", "func F() {\n\tluaF()\n}; var x int"},
		{hotfix, "func (T) F(x int) {\n\tprint(x)\n}", "func (arg1 T) F(x int) {\n\tif luaG.Patched() {\n\t\tluaF(arg1, x)\n\t\treturn\n\t}\n\tprint(x)\n}"},
		{hotfix, "func F(_ int) (n int) { return arg1 }", "func F(arg1_ int) (n int) {\n\tif luaG.Patched() {\n\t\treturn luaF(arg1_)\n\t}\n\treturn arg1\n}"},
	} {
		woven, err := Rewrite("f.go", []byte("package p\n\n"+c.src+"\n"), []Change{c.change})
		if got := lineComments.ReplaceAllString(string(woven), ""); err != nil || got != "package p\n\n"+c.want+"\n" {
			t.Errorf("%s\nbecame %s, %v\nwant %s", c.src, got, err, c.want)
		}
	}
}

var lineComments = regexp.MustCompile(`(?m)^//line .*\n`)

// With every function of a real package woven, the files are still formatted and
// every name and comment is on its line.
func TestRewriteKeepsFormatAndLines(t *testing.T) {
	pkg, err := build.Import("go/ast", "", 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range pkg.GoFiles {
		path := filepath.Join(pkg.Dir, name)
		src, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		file, want := lines(t, path, src)
		var changes []Change
		for i := range functions(file) {
			changes = append(changes, Change{i, "luaF", "luaG"})
		}
		woven, err := Rewrite(path, src, changes)
		if err != nil {
			t.Fatal(err)
		}
		woven = File{Source: woven, Origin: path}.Claimed()
		if formatted, _ := format.Source(woven); !bytes.Equal(formatted, woven) {
			t.Errorf("%s is no longer formatted", name)
		}
		_, got := lines(t, "copy.go", woven)
		for word := range want {
			if !got[word] {
				t.Errorf("%s has moved", word)
			}
		}
	}
}

// lines returns a file, and its names and comments from the package clause on,
// each with its line.
func lines(t *testing.T, path string, src []byte) (*ast.File, map[string]bool) {
	t.Helper()
	fset, words := token.NewFileSet(), map[string]bool{}
	file, err := parser.ParseFile(fset, path, src, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	add := func(pos token.Pos, word string) {
		if p := fset.Position(pos); pos > file.Package && word != "_" {
			words[fmt.Sprintf("%s:%d: %s", p.Filename, p.Line, word)] = true
		}
	}
	for n := range ast.Preorder(file) {
		if id, ok := n.(*ast.Ident); ok {
			add(id.Pos(), id.Name)
		}
	}
	for _, group := range file.Comments {
		for _, c := range group.List {
			add(c.Pos(), c.Text)
		}
	}
	return file, words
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
func D(){here7();here8()}
func E() { // why
	here9()
}
func F() {}`
	changes := []Change{{3, "c", "g"}, {0, "a", ""}, {2, "b", "g"}, {4, "d", "g"}, {5, "e", "g"}, {6, "f", "g"}}
	for _, text := range []string{src, "\uFEFF" + strings.ReplaceAll(src, "\n", "\r\n")} {
		woven, err := Rewrite("f.go", []byte(text), changes)
		if err != nil {
			t.Fatal(err)
		}
		if got, want := marks(t, string(woven)), marks(t, text); len(want) != 9 || !slices.Equal(got, want) {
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
