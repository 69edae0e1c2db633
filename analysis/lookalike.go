package analysis

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/scanner"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/internal/spell"
)

// lookalike matches the start of a directive, or of a comment that may have been
// meant as one. Its group is the name.
var lookalike = regexp.MustCompile(`^(?i)(?://+|/\*) *lua(?:weave)? *: *(\w*)`)

// HasDirectives reports whether Go source has a comment that is, or looks like, a
// directive. One that is quoted in a string or another comment does not count.
func HasDirectives(source []byte) bool {
	if !mayHaveDirectives(source) {
		return false
	}
	var tokens scanner.Scanner
	tokens.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, scanner.ScanComments)
	for {
		switch _, kind, text := tokens.Scan(); {
		case kind == token.EOF:
			return false
		case kind == token.COMMENT && lookalike.MatchString(text):
			return true
		}
	}
}

// mayHaveDirectives spares most files the scanner.
func mayHaveDirectives(source []byte) bool {
	for {
		slash := bytes.IndexByte(source, '/')
		if slash < 0 {
			return false
		}
		if lookalike.Match(source[slash:]) {
			return true
		}
		source = source[slash+1:]
	}
}

// checkLookalike reports a comment that starts with head, if it was meant as a
// directive. Prose such as "// Lua: run the tests first" was not.
func (c *checker) checkLookalike(d *directive, head string, targets []ast.Node) {
	name := spell.Nearest(d.name, directiveNames)
	rest := strings.TrimSuffix(d.Text[len(head):], "*/")
	words := strings.Fields(withoutRemark(rest))
	var onBodiless bool
	if len(targets) > 0 {
		fn, ok := targets[0].(*ast.FuncDecl)
		onBodiless = ok && fn.Body == nil
	}
	args := slices.DeleteFunc(slices.Clone(words), func(w string) bool { return slices.Contains(forms[name].flags, w) })
	shaped := name != "" && forms[name].takes(len(args)) &&
		(name != "export" || !slices.ContainsFunc(args, func(w string) bool { return !strings.Contains(strings.Trim(w, "."), ".") }))
	tight := strings.HasSuffix(head, "lua:"+d.name) || strings.HasSuffix(head, "luaweave:"+d.name)

	at := span{d.Pos(), d.Pos() + token.Pos(len(head))}
	fix := replace("Write "+prefix+name, at, prefix+name)
	if strings.HasPrefix(head, "/*") {
		fix = replace(fix.Message, d, strings.Join(append([]string{prefix + name}, words...), " "))
	}
	switch {
	case d.name != "" && head == prefix+d.name && name == "":
		c.errorf(at, "unknown directive %s; want one of %s", head, strings.Join(directiveNames, ", "))
	case d.name != "" && head == prefix+d.name:
		c.report("", at, fmt.Sprintf("unknown directive %s; did you mean %s%s?", head, prefix, name), fix)
	case onBodiless && isSite(name) && (tight || shaped),
		shaped && (tight || len(args) == 0 && len(targets) > 0 && (name == "optional") == isA[*ast.Field](targets[0])):
		c.report("", at, fmt.Sprintf("%q is only a comment; did you mean %s%s?", head, prefix, name), fix)
	}
}
