package analysis_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"
	"golang.org/x/tools/txtar"

	"github.com/luaweave/luaweave/analysis"
)

var wantComment = regexp.MustCompile(`-- want (.*)`)

// TestTypos expects, on each line of Lua that ends in "-- want text", one report
// that has the text, and no other reports.
func TestTypos(t *testing.T) {
	t.Parallel()
	archive := read(t, "testdata/typos.txt")
	wants := map[string]string{}
	for _, file := range txtar.Parse([]byte(archive)).Files {
		for i, line := range strings.Split(string(file.Data), "\n") {
			if match := wantComment.FindStringSubmatch(line); match != nil {
				wants[fmt.Sprint(file.Name, ":", i+1)] = match[1]
			}
		}
	}
	dir, seen := gopath(t, archive), map[string]bool{}
	for _, r := range analysistest.Run(quiet{}, dir, analysis.Analyzer, "p/...") {
		for _, d := range r.Action.Diagnostics {
			at := r.Action.Package.Fset.Position(d.Pos)
			_, name, _ := strings.Cut(filepath.ToSlash(at.Filename), "/src/")
			line := fmt.Sprint(name, ":", at.Line)
			seen[line] = true
			if want := wants[line]; want == "" || !strings.Contains(d.Message, want) || d.Category != analysis.CategorySuspect {
				t.Errorf("%s: got %s %q, want %q", line, d.Category, d.Message, want)
			}
		}
	}
	for line, want := range wants {
		if !seen[line] {
			t.Errorf("%s: got nothing, want %q", line, want)
		}
	}
}

// TestEveryEnginesNames calls all that the real interpreters have in their
// libraries. Each name is either open or closed, and so never a misspelling.
func TestEveryEnginesNames(t *testing.T) {
	t.Parallel()
	const list = `for library in ("string table math coroutine os debug"):gmatch("%S+") do
		for name in pairs(_G[library]) do print(library .. "." .. name .. "()") end
	end`
	var calls []byte
	for _, lua := range []string{"lua5.1", "lua5.4", "luajit"} {
		out, err := exec.Command(lua, "-e", list).Output()
		if err != nil {
			t.Fatal(lua, err)
		}
		calls = append(calls, out...)
	}
	_, messages := analyze(t, gopath(t, "-- p/p.go --\npackage p\n//lua:run m\nfunc F()\n-- p/m.lua --\n"+string(calls)))
	if len(messages) == 0 {
		t.Error("nothing is closed")
	}
	equal(t, "misspellings", slices.DeleteFunc(messages, func(m string) bool { return strings.Contains(m, "is closed") }))
}
