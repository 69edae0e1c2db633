package luasource

import (
	"cmp"
	"regexp"
)

// A Mention is a name or a number on a line of a script.
type Mention struct {
	Script *Script
	Line   int
	Text   string
}

func (m Mention) compare(other Mention) int {
	return cmp.Or(cmp.Compare(m.Script.Name, other.Script.Name), cmp.Compare(m.Line, other.Line), cmp.Compare(m.Text, other.Text))
}

var word = regexp.MustCompile(`\w+`)

// Offsets returns where the text stands as a word on its line, as offsets in the
// script's File. The syntax tree has no columns, so those in strings and comments
// are among them.
func (m Mention) Offsets() []int {
	starts := m.Script.LineStarts()
	start := starts[m.Line-1]
	line := m.Script.File[start:]
	if m.Line < len(starts) {
		line = m.Script.File[start:starts[m.Line]]
	}
	var offsets []int
	for _, at := range word.FindAllIndex(line, -1) {
		if string(line[at[0]:at[1]]) == m.Text {
			offsets = append(offsets, start+at[0])
		}
	}
	return offsets
}

// LineStarts returns the offset in File of each line, as Lua counts them.
func (s *Script) LineStarts() []int {
	if s.starts == nil {
		s.starts = []int{0}
		for _, end := range lineEnd.FindAllIndex(s.File, -1) {
			if end[1] < len(s.File) {
				s.starts = append(s.starts, end[1])
			}
		}
	}
	return s.starts
}
