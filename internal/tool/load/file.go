package load

import (
	"bytes"
	"go/parser"
	"go/token"
	"regexp"

	"github.com/luaweave/luaweave/analysis"
)

// IsGenerated reports whether luaweave wrote the Go or C file with this name and
// text. An empty file with one of luaweave's names counts, since a crash or a full
// disk leaves such a one. A nil text stands for a file that could not be read.
func IsGenerated(name string, src []byte) bool {
	if !bytes.Contains(src, []byte(analysis.Header)) {
		return src != nil && len(src) == 0 && generatedName.MatchString(name)
	}
	// What follows the leading comments may be C, or the marks of a failed merge.
	src = append(leadingComments.Find(src), "package p"...)
	file, _ := parser.ParseFile(token.NewFileSet(), "", src, parser.PackageClauseOnly|parser.ParseComments)
	return analysis.IsGenerated(file)
}

var leadingComments = regexp.MustCompile(`\A\x{FEFF}?(\s|//.*\n|/\*(?s:.*?)\*/)*`)

var generatedName = regexp.MustCompile(`^luaweave\d*(_\w+)?_gen(\.c|(_test|_external_test)?\.go)$`)
