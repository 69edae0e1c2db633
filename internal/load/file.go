package load

import (
	"bytes"
	"go/parser"
	"go/scanner"
	"go/token"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/luaweave/luaweave/analysis"
)

// IsGenerated reports whether luaweave wrote the Go or C file with this text.
func IsGenerated(path string, src []byte) bool {
	if !bytes.Contains(src, []byte(analysis.Header)) {
		return false
	}
	if filepath.Ext(path) != ".go" {
		// Comments are alike in both languages, so Go's parser can find the leading ones.
		src = append(leadingComments.Find(src), "package c"...)
	}
	file, _ := parser.ParseFile(token.NewFileSet(), path, src, parser.PackageClauseOnly|parser.ParseComments)
	return analysis.IsGenerated(file)
}

var leadingComments = regexp.MustCompile(`\A\x{FEFF}?(\s|//.*\n|/\*(?s:.*?)\*/)*`)

// HasDirectives reports whether src has a comment that is, or looks like, a
// directive. One that is quoted in a string or another comment does not count.
func HasDirectives(src []byte) bool {
	if !analysis.MayHaveDirectives(src) {
		return false
	}
	var tokens scanner.Scanner
	tokens.Init(token.NewFileSet().AddFile("", -1, len(src)), src, nil, scanner.ScanComments)
	for {
		switch _, kind, text := tokens.Scan(); kind {
		case token.EOF:
			return false
		case token.COMMENT:
			if name, _, found := strings.Cut(text, ":"); found && strings.EqualFold(strings.TrimSpace(strings.TrimLeft(name, "/*")), "lua") {
				return true
			}
		}
	}
}
