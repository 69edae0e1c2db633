package analysis_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"
	"golang.org/x/tools/txtar"

	"github.com/luaweave/luaweave/analysis"
)

// gopath writes a GOPATH that has the archive's files and a stand-in for the run
// time. Archives keep gofmt from mending the directives that are meant to be wrong.
func gopath(t *testing.T, archive string) string {
	t.Helper()
	dir := t.TempDir()
	for _, file := range txtar.Parse([]byte(archive + read(t, "testdata/runtime.txt"))).Files {
		write(t, filepath.Join(dir, "src", file.Name), string(file.Data))
	}
	return dir
}

func read(t *testing.T, file string) string {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, file, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestDiagnostics(t *testing.T) {
	for name := range strings.FieldsSeq("directives flags signatures registry exports hotfix scripts annotations native") {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			analysistest.RunWithSuggestedFixes(t, gopath(t, read(t, "testdata/"+name+".txt")), analysis.Analyzer, "p/...")
		})
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	t.Parallel()
	archive := txtar.Parse([]byte(read(t, "testdata/annotations.txt")))
	for i, file := range archive.Files {
		archive.Files[i].Data = []byte("\uFEFF" + strings.ReplaceAll(string(file.Data), "\n", "\r\n"))
	}
	analysistest.Run(t, gopath(t, string(txtar.Format(archive))), analysis.Analyzer, "p")
}

func TestHasDirectives(t *testing.T) {
	for source, want := range map[string]bool{
		"package p\n//lua:invoke m f\n": true,
		"package p\n// Lua: run m\n":    true,
		"var x int /* lua:export */":    true,
		"//luaweave:export":             true,
		"var s = `\n//lua:export`":      false,
		"// See //lua:export.":          false,
		"// runs lua: quickly\n1 / 2 /": false,
	} {
		if got := analysis.HasDirectives([]byte(source)); got != want {
			t.Errorf("HasDirectives(%q) = %t", source, got)
		}
	}
}
