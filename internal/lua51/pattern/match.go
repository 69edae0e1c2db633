package pattern

import (
	"errors"
	"strings"
)

// ErrCaptureIndex reports the use of a capture that the pattern lacks.
var ErrCaptureIndex = errors.New("invalid capture index")

// pollInterval is roughly the number of bytes looked at between two polls.
const pollInterval = 1 << 16

// A Matcher finds patterns, and holds the last match.
type Matcher struct {
	// Poll is called now and then during long searches, and may panic to end one.
	Poll func()
	// Start and End delimit the match.
	Start, End int

	pattern  *Pattern
	captures [maxCaptures]struct{ start, end int }
	work     int
	err      error
}

// Find looks for the first match of p in s, from the offset from.
func (m *Matcher) Find(p *Pattern, s string, from int) (bool, error) {
	m.pattern, m.err = p, nil
	for ; from <= len(s); from++ {
		if !p.anchored {
			if from = m.skip(s, from); from < 0 {
				break
			}
		}
		if end := m.match(p.items, s, from); end >= 0 {
			m.Start, m.End = from, end
			return m.err == nil, m.err
		}
		if p.anchored {
			break
		}
	}
	return false, nil
}

// Capture returns the offsets of capture n of the last match, counting from 0.
// A position capture has the end -1. In a pattern with no captures, capture 0
// is the whole match.
func (m *Matcher) Capture(n int) (start, end int, err error) {
	kinds := m.pattern.captures
	switch {
	case n == 0 && len(kinds) == 0:
		return m.Start, m.End, nil
	case n >= len(kinds):
		return 0, 0, ErrCaptureIndex
	case kinds[n] == unfinished:
		return 0, 0, errors.New("unfinished capture")
	case kinds[n] == position:
		return m.captures[n].start, -1, nil
	}
	return m.captures[n].start, m.captures[n].end, nil
}

func (m *Matcher) charge(work int) {
	if m.work += work; m.work > pollInterval {
		m.work = 0
		m.Poll()
	}
}

// skip returns the first offset from i at which a match could begin, or -1.
func (m *Matcher) skip(s string, i int) int {
	items := m.pattern.items
	for len(items) > 0 && items[0].op == opOpen {
		items = items[1:]
	}
	if len(items) == 0 {
		return i
	}
	switch it := &items[0]; {
	case it.op == opText:
		if n := strings.Index(s[i:], it.text); n >= 0 {
			return i + n
		}
		return -1
	case it.op == opOne || it.min == 1:
		for i < len(s) && !it.set.has(s[i]) {
			i++
		}
	}
	return i
}

// match returns where items stop matching s from i, or -1. It recurses only to
// try alternatives, so no deeper than there are items. Reaching a fault in the
// pattern counts as a match, with m.err set.
func (m *Matcher) match(items []item, s string, i int) int {
	m.charge(len(items))
	for k := range items {
		it, rest := &items[k], items[k+1:]
		switch it.op {
		case opText:
			if i = m.text(it.text, s, i); i < 0 {
				return -1
			}
		case opOne:
			if i == len(s) || !it.set.has(s[i]) {
				return -1
			}
			i++
		case opOptional:
			if i < len(s) && it.set.has(s[i]) {
				if end := m.match(rest, s, i+1); end >= 0 {
					return end
				}
			}
		case opLongest:
			return m.longest(it, rest, s, i)
		case opShortest:
			for ; ; i++ {
				if end := m.match(rest, s, i); end >= 0 || i == len(s) || !it.set.has(s[i]) {
					return end
				}
			}
		case opOpen:
			m.captures[it.n].start = i
		case opClose:
			m.captures[it.n].end = i
		case opRepeat:
			if m.pattern.captures[it.n] == position {
				return -1
			}
			c := m.captures[it.n]
			if i = m.text(s[c.start:c.end], s, i); i < 0 {
				return -1
			}
		case opBalanced:
			if i = m.balanced(it.text[0], it.text[1], s, i); i < 0 {
				return -1
			}
		case opFrontier:
			if it.set.has(byteAt(s, i-1)) || !it.set.has(byteAt(s, i)) {
				return -1
			}
		case opEnd:
			if i < len(s) {
				return -1
			}
		case opFail:
			m.err = errors.New(it.text)
		}
	}
	return i
}

// byteAt takes s to lie between two zero bytes.
func byteAt(s string, i int) byte {
	if uint(i) < uint(len(s)) {
		return s[i]
	}
	return 0
}

func (m *Matcher) text(text, s string, i int) int {
	m.work += len(text)
	if strings.HasPrefix(s[i:], text) {
		return i + len(text)
	}
	return -1
}

func (m *Matcher) longest(it *item, rest []item, s string, from int) int {
	i := from
	if it.set == anyByte {
		i = len(s)
	}
	for i < len(s) && it.set.has(s[i]) {
		i++
	}
	m.work += i - from
	for ; i >= from+int(it.min); i-- {
		if end := m.match(rest, s, i); end >= 0 {
			return end
		}
	}
	return -1
}

func (m *Matcher) balanced(opener, closer byte, s string, from int) int {
	if from == len(s) || s[from] != opener {
		return -1
	}
	depth, i := 1, from+1
	for ; depth > 0 && i < len(s); i++ {
		switch s[i] {
		case closer:
			depth--
		case opener:
			depth++
		}
	}
	m.work += i - from
	if depth > 0 {
		return -1
	}
	return i
}
