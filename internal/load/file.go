package load

import (
	"bytes"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"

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
