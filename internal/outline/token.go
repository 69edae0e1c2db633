package outline

import (
	"bytes"
	"strings"
)

type tokenKind uint8

const (
	endOfText tokenKind = iota
	name
	text   // a string
	number // or nil, true or false
	symbol // or a keyword
)

type token struct {
	kind       tokenKind
	text       string // of a name or a symbol
	quoted     []byte // of a string, with its quotes or brackets
	line, last int
}

var keywords = set("and break do else elseif end for function if in local not or repeat return then until while")

func set(words string) map[string]bool {
	has := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		has[word] = true
	}
	return has
}

// A scanner splits the source of any engine into tokens.
type scanner struct {
	rest []byte
	line int
}

// skip passes over n bytes. As in Lua, a line ends with \n, \r, or one of each.
func (s *scanner) skip(n int) {
	for i := 0; i < n; i++ {
		if c := s.rest[i]; c == '\n' || c == '\r' {
			if s.line++; i+1 < len(s.rest) && s.rest[i+1] == '\n'+'\r'-c {
				i++
				n = max(n, i+1)
			}
		}
	}
	s.rest = s.rest[n:]
}

// longBracket returns the length of the [[…]] or [=[…]=] that b starts with, or 0.
func longBracket(b []byte) int {
	if len(b) == 0 || b[0] != '[' {
		return 0
	}
	body := bytes.TrimLeft(b[1:], "=")
	if len(body) == 0 || body[0] != '[' {
		return 0
	}
	closing := "]" + strings.Repeat("=", len(b)-1-len(body)) + "]"
	_, after, _ := bytes.Cut(body[1:], []byte(closing))
	return len(b) - len(after)
}

func (s *scanner) skipSpace() {
	for {
		s.skip(len(s.rest) - len(bytes.TrimLeft(s.rest, " \t\r\n\v\f")))
		comment, ok := bytes.CutPrefix(s.rest, []byte("--"))
		if !ok {
			return
		}
		n := longBracket(comment)
		if n == 0 {
			if n = bytes.IndexAny(comment, "\r\n"); n < 0 {
				n = len(comment)
			}
		}
		s.skip(2 + n)
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordPart(c byte) bool {
	return c == '_' || c >= 0x80 || isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z'
}

var longSymbols = strings.Fields("... ~>> .. :: == ~= != <= >= << >> // && ||")

func (s *scanner) next() token {
	s.skipSpace()
	t, b, n := token{line: s.line}, s.rest, 1
	switch long := longBracket(b); {
	case len(b) == 0:
		n = 0
	case long > 0:
		t.kind, n = text, long
	case b[0] == '"' || b[0] == '\'':
		for t.kind = text; n < len(b) && b[n] != b[0]; n++ {
			if b[n] == '\\' {
				n++
			}
		}
		n = min(n+1, len(b))
	case isDigit(b[0]) || b[0] == '.' && len(b) > 1 && isDigit(b[1]):
		// The sign of an exponent passes for an operator, which leaves the expression whole.
		for t.kind = number; n < len(b) && (isWordPart(b[n]) || b[n] == '.'); {
			n++
		}
	case isWordPart(b[0]):
		for n < len(b) && isWordPart(b[n]) {
			n++
		}
		switch t.text = string(b[:n]); {
		case keywords[t.text]:
			t.kind = symbol
		case t.text == "nil" || t.text == "true" || t.text == "false":
			t.kind = number
		default:
			t.kind = name
		}
	default:
		for _, long := range longSymbols {
			if n == 1 && bytes.HasPrefix(b, []byte(long)) {
				n = len(long)
			}
		}
		t.kind, t.text = symbol, string(b[:n])
	}
	if t.kind == text {
		t.quoted = b[:n]
	}
	s.skip(n)
	t.last = s.line
	return t
}
