// Package scripts finds scripts, and compiles each one once for any number of VMs.
package scripts

import (
	"bytes"
	"errors"
	"strings"

	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/script"
)

// ErrSyntax is behind the failure of a script that does not compile.
var ErrSyntax = errors.New("the script does not compile")

type syntaxError struct{ error }

func (syntaxError) Unwrap() error { return ErrSyntax }

// A Script is compiled source.
type Script struct {
	Path  string
	Chunk *engine.Chunk
	// Words has, between spaces, every global that the script can name without
	// computing the name.
	Words string
	size  int
}

// Compile compiles the contents of a file, which messages know by path.
func Compile(path string, file []byte) (*Script, error) {
	if err := script.CheckEncoding(path, file); err != nil {
		return nil, syntaxError{err}
	}
	source := script.Source(file)
	chunk, err := engine.Compile(source, path)
	if err != nil {
		return nil, syntaxError{err}
	}
	return &Script{Path: path, Chunk: chunk, Words: words(source), size: len(source)}, nil
}

// Weight is about how many bytes it takes to keep the script ready to run.
func (s *Script) Weight() int { return 2048 + 4*s.size }

// words lists the names in source, those in strings included. It passes over only
// the comments that cannot be the end of a string.
func words(source []byte) string {
	var list strings.Builder
	seen := map[string]bool{}
	for line := range bytes.Lines(source) {
		text := bytes.TrimSpace(line)
		if bytes.HasPrefix(text, []byte("--")) && !bytes.ContainsAny(text, "]'\"\r") {
			continue
		}
		for word := range bytes.FieldsFuncSeq(text, func(r rune) bool { return !isNamePart(r) }) {
			if word = bytes.TrimLeft(word, "0123456789"); len(word) > 0 && !seen[string(word)] {
				seen[string(word)] = true
				list.Write(word)
				list.WriteByte(' ')
			}
		}
	}
	return list.String()
}

// LuaJIT allows any letter beyond ASCII in a name.
func isNamePart(r rune) bool {
	return r == '_' || r >= 0x80 || '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z'
}
