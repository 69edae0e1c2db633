package syntax

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/luaweave/luaweave/internal/lua51/number"
)

// The kind of a keyword or a symbol is its own text. These are the others.
const (
	kindName   = "<name>"
	kindNumber = "<number>"
	kindString = "<string>"
	kindEOF    = "<eof>"
)

// "goto" is missing because Lua 5.1 allows it as a name.
var keywords = map[string]bool{
	"and": true, "break": true, "do": true, "else": true, "elseif": true, "end": true, "false": true,
	"for": true, "function": true, "if": true, "in": true, "local": true, "nil": true, "not": true,
	"or": true, "repeat": true, "return": true, "then": true, "true": true, "until": true, "while": true,
}

type token struct {
	kind       string
	value      string // of a name, a number or a string
	start, end int    // offsets in the source
	line       int    // where the token ends
}

// A scanner splits source into tokens. Copying one saves its position.
type scanner struct {
	name, source string
	pos, line    int
}

// fail abandons the parse at the text from start to end.
func (s *scanner) fail(start, end int, message string) {
	near := s.source[start:min(end, start+80)]
	if near == "" {
		near = kindEOF
	} else if len(near) == 1 && (near[0] < ' ' || near[0] > '~') {
		near = fmt.Sprintf("char(%d)", near[0])
	}
	column := start - strings.LastIndexAny(s.source[:start], "\r\n")
	panic(&Error{s.name, s.line, column, fmt.Sprintf("%s near '%s'", message, near)})
}

func (s *scanner) has(prefix string) bool { return strings.HasPrefix(s.source[s.pos:], prefix) }

func (s *scanner) skip(accept func(byte) bool) {
	for s.pos < len(s.source) && accept(s.source[s.pos]) {
		s.pos++
	}
}

// newline consumes one line break of any convention, if one is next.
func (s *scanner) newline() bool {
	switch {
	case s.has("\r\n") || s.has("\n\r"):
		s.pos += 2
	case s.has("\n") || s.has("\r"):
		s.pos++
	default:
		return false
	}
	s.line++
	return true
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isWord(c byte) bool  { return isDigit(c) || c == '_' || 'a' <= c|0x20 && c|0x20 <= 'z' }

func (s *scanner) scan() token {
	s.skipBlanks()
	start := s.pos
	kind, value := s.token()
	return token{kind, value, start, s.pos, s.line}
}

func (s *scanner) skipBlanks() {
	for {
		s.skip(func(c byte) bool { return c == ' ' || c == '\t' || c == '\v' || c == '\f' })
		if s.newline() {
			continue
		}
		if !s.has("--") {
			return
		}
		s.pos += 2
		if _, ok := s.longBracket("comment"); !ok {
			s.skip(func(c byte) bool { return c != '\n' && c != '\r' })
		}
	}
}

func (s *scanner) token() (kind, value string) {
	start, rest := s.pos, s.source[s.pos:]
	switch {
	case rest == "":
		return kindEOF, ""
	case isDigit(rest[0]) || rest[0] == '.' && len(rest) > 1 && isDigit(rest[1]):
		return kindNumber, s.number()
	case isWord(rest[0]):
		s.skip(isWord)
		word := s.source[start:s.pos]
		if keywords[word] {
			return word, ""
		}
		return kindName, word
	case rest[0] == '"' || rest[0] == '\'':
		return kindString, s.quoted()
	case s.has("[[") || s.has("[="):
		text, ok := s.longBracket("string")
		if !ok {
			s.fail(start, start+2, "invalid long string delimiter")
		}
		return kindString, text
	}
	for _, symbol := range [...]string{"...", "..", "==", "~=", "<=", ">=", "::"} {
		if s.has(symbol) {
			s.pos += len(symbol)
			return symbol, ""
		}
	}
	s.pos++
	return rest[:1], ""
}

func (s *scanner) number() string {
	start := s.pos
	s.skip(func(c byte) bool { return isDigit(c) || c == '.' })
	if s.has("e+") || s.has("e-") || s.has("E+") || s.has("E-") {
		s.pos += 2
	}
	s.skip(isWord)
	text := s.source[start:s.pos]
	if _, ok := number.Parse(text); !ok {
		s.fail(start, s.pos, "malformed number")
	}
	return text
}

func (s *scanner) quoted() string {
	start, quote := s.pos, s.source[s.pos]
	s.pos++
	var text []byte
	for s.pos < len(s.source) {
		c := s.source[s.pos]
		if c == '\n' || c == '\r' {
			s.fail(start, s.pos, "unfinished string")
		}
		s.pos++
		if c == quote {
			return string(text)
		}
		if c == '\\' && s.pos < len(s.source) {
			c = s.escape(start)
		}
		text = append(text, c)
	}
	s.fail(s.pos, s.pos, "unfinished string")
	return ""
}

// escape reads what follows a backslash in the string that begins at start.
func (s *scanner) escape(start int) byte {
	if s.newline() {
		return '\n'
	}
	first := s.pos
	s.skip(func(c byte) bool { return isDigit(c) && s.pos < first+3 })
	if s.pos > first {
		code, err := strconv.ParseUint(s.source[first:s.pos], 10, 8)
		if err != nil {
			s.fail(start, s.pos, "escape sequence too large")
		}
		return byte(code)
	}
	s.pos++
	if i := strings.IndexByte("abfnrtv", s.source[first]); i >= 0 {
		return "\a\b\f\n\r\t\v"[i]
	}
	return s.source[first]
}

// longBracket reads a string or a comment in long brackets, if one is next.
func (s *scanner) longBracket(what string) (string, bool) {
	afterBracket, ok := strings.CutPrefix(s.source[s.pos:], "[")
	body := strings.TrimLeft(afterBracket, "=")
	if !ok || !strings.HasPrefix(body, "[") {
		return "", false
	}
	closer := "]" + afterBracket[:len(afterBracket)-len(body)] + "]"
	s.pos += len(closer)
	s.newline()
	end, closed := len(s.source), false
	if i := strings.Index(s.source[s.pos:], closer); i >= 0 {
		end, closed = s.pos+i, true
	}
	text := make([]byte, 0, end-s.pos)
	for s.pos < end {
		if s.newline() {
			text = append(text, '\n')
		} else {
			text = append(text, s.source[s.pos])
			s.pos++
		}
	}
	if !closed {
		s.fail(end, end, "unfinished long "+what)
	}
	s.pos += len(closer)
	return string(text), true
}
