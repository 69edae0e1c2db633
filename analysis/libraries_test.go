package analysis_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const debianLua = "/usr/share/lua/5.1"

// TestRealLibraries declares a site for each function that Debian's Penlight,
// dkjson, inspect and argparse turn out to have when they are run.
func TestRealLibraries(t *testing.T) {
	t.Parallel()
	penlight, _ := filepath.Glob(debianLua + "/pl/*.lua")
	if len(penlight) == 0 {
		t.Fatal("lua-penlight is not installed")
	}
	args := []string{"testdata/functions.lua", "dkjson", "inspect", "argparse"}
	for _, file := range penlight {
		// These two change the globals under the script that lists functions.
		if name := strings.TrimSuffix(filepath.Base(file), ".lua"); name != "init" && name != "strict" {
			args = append(args, "pl."+name)
		}
	}
	luajit := exec.Command("luajit", args...)
	luajit.Stderr = os.Stderr
	functions, err := luajit.Output()
	if err != nil {
		t.Fatal(err)
	}

	dir := gopath(t, "")
	scripts, err := filepath.Rel(filepath.Join(dir, "src/p"), debianLua)
	if err != nil {
		t.Fatal(err)
	}
	head := fmt.Sprintf("package p\nimport %q\n//lua:scripts %q\n\n//lua:registry\nvar r = siteregistry.New(siteregistry.Options{})\n",
		"github.com/luaweave/luaweave/siteregistry", scripts)
	right, wrong, sites := head, head, 0
	for line := range strings.Lines(string(functions)) {
		var module, path string
		var params int
		if _, err := fmt.Sscan(line, &module, &path, &params); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		sites++
		right += fmt.Sprintf("//lua:invoke %s %s\nfunc F%d(%s) any\n", module, path, sites, strings.Repeat("any,", params))
		wrong += fmt.Sprintf("//lua:invoke %s %sxx\nfunc F%d()\n", module, path, sites)
	}

	write(t, filepath.Join(dir, "src/p/p.go"), right)
	p, messages := analyze(t, dir)
	equal(t, "diagnostics", messages)
	if len(p.Sites) != sites || sites < 500 {
		t.Errorf("got %d sites of %d, want all of at least 500", len(p.Sites), sites)
	}

	// Silence would pass the test above, so misspelt names must be noticed too.
	write(t, filepath.Join(dir, "src/p/p.go"), wrong)
	_, messages = analyze(t, dir)
	t.Logf("%d of %d misspelt names are reported", len(messages), sites)
	if len(messages) < sites/4 {
		t.Error("that is too few")
	}
}
