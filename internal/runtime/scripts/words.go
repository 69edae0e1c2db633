package scripts

import (
	"bytes"
	"strings"
)

// words lists the names in source that may be globals. It has no lexer, since each
// engine has its own syntax. So it takes the names in strings too, and passes over only
// the comments that cannot be the end of a string.
func words(source []byte) string {
	var list strings.Builder
	seen := map[string]bool{}
	for line := range bytes.Lines(source) {
		text := bytes.TrimSpace(line)
		if bytes.HasPrefix(text, []byte("--")) && !bytes.ContainsAny(text, "]'\"\r") {
			continue
		}
		for start, end := 0, 0; start < len(text); start = end + 1 {
			for end = start; end < len(text) && isNamePart(text[end]); {
				end++
			}
			word := bytes.TrimLeft(text[start:end], "0123456789")
			if len(word) > 0 && !isMember(text[:start]) && !isKeyword(word) && !seen[string(word)] {
				seen[string(word)] = true
				list.Write(word)
				list.WriteByte(' ')
			}
		}
	}
	return list.String()
}

// LuaJIT allows any byte beyond ASCII in a name.
func isNamePart(b byte) bool {
	return b == '_' || b >= 0x80 || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

// isMember reports whether the name after a text is a field. A colon tells nothing,
// since it may end a label, or be part of LuaJIT's conditional operator.
func isMember(before []byte) bool {
	return bytes.HasSuffix(before, []byte(".")) && !bytes.HasSuffix(before, []byte(".."))
}

func isKeyword(word []byte) bool {
	switch string(word) {
	case "and", "break", "do", "else", "elseif", "end", "false", "for", "function", "if", "in",
		"local", "nil", "not", "or", "repeat", "return", "then", "true", "until", "while":
		return true
	}
	return false
}
