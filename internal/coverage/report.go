package coverage

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/internal/outline"
)

// A Report adds runs up, by file. The zero value is empty.
type Report struct {
	byFile   map[string]*Total
	bySource map[string][]*Total
}

// A Total is what all runs counted of one file.
type Total struct {
	File    string
	trimmed string
	outline *outline.Outline
	counts  []uint64
}

// List adds a file, unless the report has it. Under -trimpath it may be known as trimmed.
func (r *Report) List(file, trimmed string, source []byte) {
	if r.byFile == nil {
		r.byFile, r.bySource = map[string]*Total{}, map[string][]*Total{}
	}
	if r.byFile[file] == nil {
		o := outline.Of(source)
		t := &Total{file, filepath.FromSlash(trimmed), o, make([]uint64, size(o))}
		r.byFile[file], r.bySource[string(source)] = t, append(r.bySource[string(source)], t)
	}
}

// Add adds a run to the file that it is of, and reports whether the report has that.
// A script that was read from elsewhere, such as a test's copy of the folder, is of the
// one file that has its name and its text.
func (r *Report) Add(run Run) bool {
	same := r.bySource[string(run.Source)]
	matching := func(is func(*Total) bool) []*Total {
		return slices.DeleteFunc(slices.Clone(same), func(t *Total) bool { return !is(t) })
	}
	found := matching(func(t *Total) bool { return run.File != "" && (t.File == run.File || t.trimmed == run.File) })
	if len(found) == 0 {
		found = matching(func(t *Total) bool { return strings.HasSuffix(filepath.ToSlash(t.File), "/"+run.Name) })
	}
	if len(found) != 1 {
		return false
	}
	for i, n := range run.counts {
		found[0].counts[i] += n
	}
	return true
}

// Scripts returns the files, sorted.
func (r *Report) Scripts() []*Total {
	return slices.SortedFunc(maps.Values(r.byFile), func(a, b *Total) int { return strings.Compare(a.File, b.File) })
}

func (t *Total) line(n int) uint64 { return t.counts[len(t.outline.Functions)+n-1] }

// Lines counts those with a statement that ran, and those with any.
func (t *Total) Lines() (hit, all int) {
	for _, line := range t.outline.Lines {
		if t.line(line) > 0 {
			hit++
		}
	}
	return hit, len(t.outline.Lines)
}

// LCOV returns the report as a tracefile, as the manual of geninfo describes it.
func (r *Report) LCOV() []byte {
	var text bytes.Buffer
	for _, t := range r.Scripts() {
		hit, all := t.Lines()
		if all == 0 { // genhtml refuses a file with no lines
			continue
		}
		fmt.Fprintf(&text, "TN:\nSF:%s\n", t.File)
		functions, called := t.outline.Functions[1:], 0
		for _, f := range functions {
			fmt.Fprintf(&text, "FN:%d,%s\n", f.First, f.Name)
		}
		for _, f := range functions {
			if fmt.Fprintf(&text, "FNDA:%d,%s\n", t.counts[f.Index], f.Name); t.counts[f.Index] > 0 {
				called++
			}
		}
		fmt.Fprintf(&text, "FNF:%d\nFNH:%d\n", len(functions), called)
		for _, line := range t.outline.Lines {
			fmt.Fprintf(&text, "DA:%d,%d\n", line, t.line(line))
		}
		fmt.Fprintf(&text, "LF:%d\nLH:%d\nend_of_record\n", all, hit)
	}
	return text.Bytes()
}
