package defs_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	goanalysis "golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/luaweave/luaweave/analysis"
	"github.com/luaweave/luaweave/internal/tool/defs"
)

var update = flag.Bool("update", false, "rewrite testdata/golden")

// TestGolden pins the definitions that .ci/luals tries on the real language server.
func TestGolden(t *testing.T) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadAllSyntax}, "./testdata/shop")
	if err != nil {
		t.Fatal(err)
	}
	graph, err := checker.Analyze([]*goanalysis.Analyzer{analysis.Analyzer}, loaded, nil)
	if err != nil {
		t.Fatal(err)
	}
	root := graph.Roots[0]
	if root.Err != nil || root.Diagnostics != nil {
		t.Fatal(root.Err, root.Diagnostics)
	}
	shop := root.Result.(*analysis.Package)

	files := defs.Files([]*analysis.Package{shop, shop})
	for _, name := range []string{"shop.d.lua", "model.d.lua", "luaweave-globals.d.lua"} {
		golden := filepath.Join("testdata", "golden", name)
		if *update {
			if err := os.WriteFile(golden, files[name], 0o666); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(golden)
		if err != nil {
			t.Fatal(err)
		}
		if diff := udiff.Unified(golden, "got", string(want), string(files[name])); diff != "" {
			t.Error(diff)
		}
		delete(files, name)
	}
	if len(files) != 2 || files["luaweave.d.lua"] == nil || files["luaweave.json.d.lua"] == nil {
		t.Errorf("got %d other files, want only those of luaweave's modules", len(files))
	}
}
