package analysis_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	goanalysis "golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/luaweave/luaweave/analysis"
)

// quiet lets analysistest load and run, and leaves the judging to the test.
type quiet struct{}

func (quiet) Errorf(string, ...any) {}

// analyze returns the result for package p, with its in-package tests if it has
// any, and its diagnostics as "category: message".
func analyze(t *testing.T, dir string) (*analysis.Package, []string) {
	t.Helper()
	var (
		pkg         *analysis.Package
		diagnostics []goanalysis.Diagnostic
	)
	for _, r := range analysistest.Run(quiet{}, dir, analysis.Analyzer, "p") {
		if p, ok := r.Action.Result.(*analysis.Package); ok && p.Types.Path() == "p" && (pkg == nil || len(p.Files) > len(pkg.Files)) {
			pkg, diagnostics = p, r.Action.Diagnostics
		}
	}
	if pkg == nil {
		t.Fatal("package p was not analyzed")
	}
	var messages []string
	for _, d := range diagnostics {
		messages = append(messages, d.Category+": "+d.Message)
	}
	return pkg, messages
}

func equal[T comparable](t *testing.T, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

const shop = `
-- p/m.lua --
local M = {}
function M:f(order) end
return M
-- p/p.go --
package p

import "github.com/luaweave/luaweave/siteregistry"

//lua:registry
var Registry *siteregistry.Registry

type Order struct {
	Items [2]Item ` + "`lua:\"items\"`" + `
}

type Item struct{ Level Level }
type Level int8

//lua:invoke m :f
func Price(order Order) (int, error)

//lua:run {script}
func Health(obj any, script string, tags ...string)

//lua:interface
type Plugin interface{ Start(Order) }

//lua:export
const Low, High = 1, 2.5

//lua:export
//lua:hotfix
type Cart struct{ Owner string; total int }

func (c Cart) Total() int   { return c.total }
func (c *Cart) Wait(chan int) {}
`

func TestResult(t *testing.T) {
	t.Parallel()
	p, messages := analyze(t, gopath(t, shop))
	equal(t, "diagnostics", messages)
	var got []string
	for _, s := range p.Sites {
		got = append(got, fmt.Sprintln(s.Kind, s.Module, s.ModuleParam, s.Path, s.Params, s.Signature.Go, filepath.Base(s.Script), s.Line))
	}
	for _, e := range p.Exports {
		got = append(got, fmt.Sprintln(e.Kind, e.Package, e.Name, e.ReadOnly))
	}
	for _, h := range p.Hotfixes {
		got = append(got, fmt.Sprintln(h.Target, h.Receiver.Kind, len(h.Receiver.Class.Fields)))
	}
	for _, u := range p.Unpatchable {
		got = append(got, fmt.Sprintln(u.Target, u.Reason))
	}
	equal(t, "declarations", got,
		"invoke m -1 {[f] true} [order] func(p.Order) (int, error) m.lua 2\n",
		"run {script} 1 {[] false} [obj tags] func(any, []string) . 0\n",
		"const p Low true\n", "const p High true\n", "type p Cart false\n",
		"p.Cart.Total Object 2\n",
		"p.Cart.Wait parameter 1: chan int cannot cross to Lua\n")
}

func TestStaleCode(t *testing.T) {
	t.Parallel()
	p, _ := analyze(t, gopath(t, shop))
	generated := "-- p/generated.go --\n" + analysis.Header + "\n\npackage p\n\n"
	for _, d := range p.Decls() {
		generated += strings.Join(d.Stamps, "\n") + "\n"
	}
	stale := func(what string) string { return "the generated code for " + what + " is stale" }
	order := []string{stale("invoke Price"), stale("interface Plugin")}
	for _, c := range []struct {
		old, new string
		want     []string
	}{
		{"package p\n", "package p\n\n// moved down\n", nil},
		{"Price(order Order)", "Price(o Order)", nil},
		{"type Item struct{ Level Level }", "type Item struct{ Level L; hidden int }\ntype L = Level", nil},
		{"return M", "return M -- edited", nil},
		{"-- p/p.go --", "-- p/p_test.go --\npackage p\nfunc (*Cart) Helper() {}\n-- p/p.go --", nil},
		{`"items"`, `"items,required"`, order},
		{"[2]Item", "[3]Item", order},
		{"Level int8", "Level int16", order},
		{"Level int8", "Level int8\nfunc (Level) MarshalText() ([]byte, error) { return nil, nil }", order},
		{"m :f", "m.lua :f", []string{stale("invoke Price")}},
		{"obj any", "object any", []string{stale("run Health")}},
		{"total int }", "total, count int }", nil},
		{"Owner string;", "Owner []byte;", []string{stale("export p.Cart")}},
		{"//lua:hotfix\n", "", []string{"the generated code still has hotfix p.Cart.Total, which is gone"}},
		{"Low, High = 1, 2.5", "Low, Top = 1, 2.5", []string{"there is no generated code for export p.Top", "the generated code still has export p.High, which is gone"}},
		{"-- p/p.go --", "-- p/lib/new.lua --\n-- p/p.go --", []string{`script "lib/new.lua" is not embedded yet`}},
	} {
		if !strings.Contains(shop, c.old) {
			t.Fatalf("the package has no %q", c.old)
		}
		var want []string
		for _, message := range c.want {
			want = append(want, "stale: "+message+"; run `luaweave generate`")
		}
		_, messages := analyze(t, gopath(t, strings.Replace(shop, c.old, c.new, 1)+generated))
		equal(t, c.new, messages, want...)
	}
}

func TestScriptsToEmbed(t *testing.T) {
	t.Parallel()
	archive := "-- p/p.go --\npackage p\n//lua:run a\nfunc A()\n-- p/p_test.go --\npackage p\n//lua:scripts testdata\n"
	for name := range strings.FieldsSeq(`a.lua a/b.lua a-b.lua _x/é[1].lua vendor/lib.lua notes.txt .#a.lua .cache/c.lua it's.lua
		types/p.d.lua testdata/t.lua sub/sub.go sub/deep/s.lua mod/go.mod mod/m.lua lib/vendor/modules.txt lib/vendor/v.lua`) {
		archive += "-- p/" + name + " --\n"
	}
	dir := gopath(t, archive)
	if err := os.Symlink("a.lua", filepath.Join(dir, "src/p/link.lua")); err != nil {
		t.Fatal(err)
	}
	p, messages := analyze(t, dir)
	equal(t, "diagnostics", messages)
	equal(t, "scripts", p.Scripts[0].Files, "_x/é[1].lua", "a-b.lua", "a.lua", "a/b.lua", "vendor/lib.lua")
	equal(t, "test scripts", p.Scripts[1].Files, "testdata/t.lua")
	equal(t, "for tests", []bool{p.Scripts[0].Test, p.Scripts[1].Test}, false, true)

	write(t, filepath.Join(dir, "src/p/any.go"), "package p\n//lua:run {name}\nfunc Any(name string)\n")
	_, messages = analyze(t, dir)
	equal(t, "diagnostics", messages,
		": Any: it's.lua has a name that go:embed cannot take", ": Any: link.lua is a symbolic link, which go:embed cannot take")
}

func TestSuspectsAreMarked(t *testing.T) {
	t.Parallel()
	_, messages := analyze(t, gopath(t, strings.Replace(shop, "m :f", "m f", 1)))
	equal(t, "diagnostics", messages, `suspect: Price: m.lua:2 takes self, which "f" does not pass; did you mean ":f"?`)
}

func TestNativeBuilds(t *testing.T) {
	const modern = "-- p/m.lua --\nreturn 7 // 2\n-- p/p.go --\npackage p\n//lua:run m\nfunc F()\n"
	reports := func(archive string) int {
		_, messages := analyze(t, gopath(t, archive))
		return len(messages)
	}
	byDefault := reports(modern)

	if err := analysis.Analyzer.Flags.Set("native", "lua53"); err == nil {
		t.Error("an unknown engine was accepted")
	}
	if err := analysis.Analyzer.Flags.Set("native", "lua54"); err != nil {
		t.Fatal(err)
	}
	byFlag := reports(modern)
	if err := analysis.Analyzer.Flags.Set("native", ""); err != nil {
		t.Fatal(err)
	}

	t.Setenv("GOFLAGS", "-tags=other,luaweave_luajit")
	equal(t, "reports by default, by flag and by tag", []int{byDefault, byFlag, reports(modern)}, 1, 0, 0)
}
