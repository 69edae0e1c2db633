package load

import (
	"bytes"
	"go/parser"
	"go/token"
	"regexp"

	"github.com/luaweave/luaweave/analysis"
)

// IsGenerated reports whether luaweave wrote the Go or C file with this text.
func IsGenerated(src []byte) bool {
	if !bytes.Contains(src, []byte(analysis.Header)) {
		return false
	}
	// What follows the leading comments may be C, or the marks of a failed merge.
	src = append(leadingComments.Find(src), "package p"...)
	file, _ := parser.ParseFile(token.NewFileSet(), "", src, parser.PackageClauseOnly|parser.ParseComments)
	return analysis.IsGenerated(file)
}

var leadingComments = regexp.MustCompile(`\A\x{FEFF}?(\s|//.*\n|/\*(?s:.*?)\*/)*`)
