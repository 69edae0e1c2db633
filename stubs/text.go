package stubs

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// identifiers hands out distinct C names. It counts the uses of each.
type identifiers map[string]int

// add makes a name from the ASCII letters and digits of the words.
func (used identifiers) add(words ...string) string {
	stem := strings.Join(strings.FieldsFunc(strings.Join(words, " "), func(r rune) bool {
		return r >= utf8.RuneSelf || !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}), "_")
	name := stem
	for used[name] > 0 {
		used[stem]++
		name = stem + "_" + strconv.Itoa(used[stem])
	}
	used[name]++
	return name
}

// literal returns a C string literal with the bytes of s.
func literal(s string) string {
	quoted := []byte{'"'}
	for _, c := range []byte(s) {
		switch {
		case c == '"' || c == '\\' || c == '?': // two of the last may start a trigraph
			quoted = append(quoted, '\\', c)
		case c < ' ' || c > '~':
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		default:
			quoted = append(quoted, c)
		}
	}
	return string(quoted) + `"`
}

// comment returns s in a form that can neither end a line comment, in C or in
// Go, nor continue it on the next line.
func comment(s string) string {
	plain := utf8.ValidString(s) && !strings.Contains(s, "??") &&
		!strings.ContainsFunc(s, func(r rune) bool { return r == '\\' || !unicode.IsPrint(r) })
	if plain {
		return s
	}
	return strings.ReplaceAll(strconv.Quote(s), "?", `\x3f`)
}
