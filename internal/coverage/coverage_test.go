package coverage

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/luaweave/luaweave/internal/outline"
)

func TestARunCountsOnlyForTheFileThatItIsOf(t *testing.T) {
	const text = "return 1"
	for _, test := range []struct {
		why, name, file, source string
		want                    string
	}{
		{"its path", "rules.lua", "/src/b/rules.lua", text, "/src/b/rules.lua"},
		{"its path under -trimpath", "rules.lua", "example.com/a/rules.lua", text, "/src/a/rules.lua"},
		{"a copy", "lib/only.lua", "/tmp/lib/only.lua", text, "/src/a/lib/only.lua"},
		{"a copy of either of two", "rules.lua", "", text, ""},
		{"an edited file", "rules.lua", "/src/b/rules.lua", "return 1\nend", ""},
		{"the same text under another name", "nly.lua", "", text, ""},
	} {
		var report Report
		for _, file := range []string{"/a/rules.lua", "/b/rules.lua", "/a/lib/only.lua"} {
			report.List(filepath.FromSlash("/src"+file), "example.com"+file, []byte(text))
		}
		dir := t.TempDir()
		for range 2 {
			counters, err := Create(dir, Script{test.name, filepath.FromSlash(test.file), []byte(test.source)}, outline.Of([]byte(test.source)))
			if err != nil {
				t.Fatal(err)
			}
			counters.Reach(1)
		}
		runs, err := Read(dir)
		if err != nil {
			t.Fatal(err)
		}
		for _, run := range runs {
			report.Add(run)
		}
		got := ""
		for record := range strings.SplitSeq(string(report.LCOV()), "SF:") {
			if file, _, _ := strings.Cut(record, "\n"); strings.Contains(record, "DA:1,2\n") {
				got += filepath.ToSlash(file)
			}
		}
		if got != test.want {
			t.Errorf("%s: it counted for %q, want %q", test.why, got, test.want)
		}
	}
}
