package analysis

import (
	"fmt"
	"go/token"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/luaweave/luaweave/internal/spell"
	"github.com/luaweave/luaweave/internal/tool/luasource"
)

// A typo is a word in a script that does not fit the Go side.
type typo struct {
	luasource.Mention
	message string
	meant   string // what a fix writes instead, if that is known
}

// checkTypos reports the names and numbers in the scripts that do not fit what Go
// gives and takes. A script may be meant to fail, so they are only suspect.
func (l *library) checkTypos() {
	var roots []*luasource.Script
	for _, f := range l.folders {
		for _, name := range f.scripts {
			if s := l.resolve(name); s != nil {
				roots = append(roots, s)
			}
		}
	}
	if len(roots) == 0 {
		return
	}
	h := l.host()
	found := luasource.FindTypos(h.Host, l.resolve, roots...)

	var typos []typo
	for _, miss := range found.Misses {
		if t, ok := h.explainMiss(miss); ok {
			typos = append(typos, t)
		}
	}
	for _, stray := range found.Strays {
		if t, ok := h.explainStray(stray); ok {
			typos = append(typos, t)
		}
	}
	for _, number := range found.Rounded {
		if t, ok := l.explainRounding(number); ok {
			typos = append(typos, t)
		}
	}
	l.reportTypos(typos)
}

func (h *host) explainMiss(miss luasource.Miss) (typo, bool) {
	if len(miss.Shapes) == 0 {
		return typo{miss.Mention, closedMessage(miss.Text), ""}, miss.Raises
	}
	about := h.about[miss.Shapes[0]]
	near := spell.Slip(miss.Text, keysOf(miss.Shapes))
	t := typo{miss.Mention, fmt.Sprintf("%s has no %s %q%s", about.name, about.member, miss.Text, didYouMean(near)), near}
	switch {
	case slices.ContainsFunc(miss.Shapes, func(s *luasource.Shape) bool { return h.about[s].member != about.member }):
		return t, false
	case about.member == libraryMember:
		if name := about.name + "." + miss.Text; slices.Contains(closedNames, name) {
			t = typo{miss.Mention, closedMessage(name), ""}
		}
		return t, miss.Raises
	case miss.Protected || h.otherFiles.mention(miss.Text):
		return t, false
	case about.mayHave != nil:
		return t, !about.mayHave(miss.Text)
	}
	// A script may look for a field that only a later version of the struct has.
	return t, near != ""
}

func (h *host) explainStray(stray luasource.Stray) (typo, bool) {
	// Go matches a key that differs from a field only in case.
	among := func(names []string) func(string) bool {
		return func(name string) bool {
			return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
		}
	}
	fields := keysOf(stray.Shapes)
	if among(fields)(stray.Text) || h.otherFiles.mention(stray.Text) {
		return typo{}, false
	}
	near := spell.Slip(stray.Text, slices.DeleteFunc(fields, among(stray.Keys)))
	message := fmt.Sprintf("%s has no field %q%s", h.about[stray.Shapes[0]].name, stray.Text, didYouMean(near))
	return typo{stray.Mention, message, near}, near != ""
}

func (c *checker) explainRounding(number luasource.Mention) (typo, bool) {
	n := luasource.Integer(number.Text)
	// Lua 5.4 has 64-bit integers, and wraps a hexadecimal literal around.
	mayBeExact := c.native() && nativeFlag != "luajit" && (n.IsInt64() || strings.ContainsAny(number.Text, "xX"))
	rounded, _ := n.Float64()
	message := fmt.Sprintf("the engine rounds %s to %.0f, so it equals no Go integer; compare with luaweave.int64(%q)", number.Text, rounded, n.String())
	return typo{number, message, ""}, !mayBeExact && (n.IsInt64() || n.IsUint64())
}

func keysOf(shapes []*luasource.Shape) (keys []string) {
	for _, shape := range shapes {
		keys = slices.AppendSeq(keys, maps.Keys(shape.Fields))
	}
	return keys
}

func didYouMean(name string) string {
	if name == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", name)
}

// reportTypos reports each typo in its script, once a line. It offers a fix only
// where every such word on the line is that same typo.
func (l *library) reportTypos(typos []typo) {
	counts := map[typo]int{}
	for _, t := range typos {
		counts[t]++
	}
	files := map[*luasource.Script]*token.File{}
	for _, t := range typos {
		count := counts[t]
		if delete(counts, t); count == 0 {
			continue
		}
		if files[t.Script] == nil {
			files[t.Script] = l.addFile(t.Script)
		}
		file, offsets := files[t.Script], t.Offsets()
		d := analysis.Diagnostic{Pos: file.LineStart(t.Line), Category: CategorySuspect, Message: t.message}
		fix := analysis.SuggestedFix{Message: fmt.Sprintf("Change %s to %s", t.Text, t.meant)}
		for _, offset := range offsets {
			fix.TextEdits = append(fix.TextEdits, analysis.TextEdit{Pos: file.Pos(offset), End: file.Pos(offset + len(t.Text)), NewText: []byte(t.meant)})
		}
		if len(offsets) > 0 {
			d.Pos, d.End = fix.TextEdits[0].Pos, fix.TextEdits[0].End
		}
		if len(offsets) == count && luasource.IsName(t.meant) {
			d.SuggestedFixes = []analysis.SuggestedFix{fix}
		}
		l.Report(d)
	}
}

// addFile gives a script positions, and lets the driver read it to apply a fix.
func (l *library) addFile(s *luasource.Script) *token.File {
	file := l.Fset.AddFile(l.files[s], -1, len(s.File))
	file.SetLines(s.LineStarts())
	l.OtherFiles = append(slices.Clip(l.OtherFiles), file.Name())
	return file
}
