// Package luasource reads Lua scripts, without running them, to tell which
// functions they offer, and which names they use that their host does not have.
//
// It never guesses. It gathers, for each variable and field, every value that
// any statement could put there, in any order. A table that code out of sight
// could change is open, and nothing is said to be missing from it.
package luasource

import (
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/gopher-lua/ast"

	"github.com/luaweave/luaweave/internal/lua51"
	"github.com/luaweave/luaweave/internal/script"
)

var (
	identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	keywords   = strings.Fields("and break do else elseif end false for function goto if in local nil not or repeat return then true until while")
	builtIn    = strings.Fields("luaweave luaweave.json _G string table math coroutine os io debug package utf8 bit jit ffi")
	lineEnd    = regexp.MustCompile(`\r\n|\n\r|\r|\n`)
)

// IsName reports whether s can name a variable in Lua.
func IsName(s string) bool { return identifier.MatchString(s) && !slices.Contains(keywords, s) }

// IsBuiltIn reports whether some engine has the module without a script.
func IsBuiltIn(module string) bool { return slices.Contains(builtIn, module) }

// A Script is a parsed file.
type Script struct {
	Name string
	File []byte
	Err  error // why the default engine cannot compile it

	block []ast.Stmt
	lines []string

	// These are made when first needed.
	named  map[string]Type
	starts []int
}

// Parse parses the contents of a file. A syntax error is left in Err.
func Parse(name string, file []byte) *Script {
	source := script.Source(file)
	s := &Script{Name: name, File: file, lines: lineEnd.Split(string(source), -1)}
	if s.Err = script.CheckEncoding(name, file); s.Err != nil {
		return s
	}
	// Some mistakes, such as a break outside a loop, get past the parser.
	if _, s.Err = lua51.Compile(source, name); s.Err == nil {
		s.block, s.Err = lua51.Parse(source, name)
	}
	return s
}

// A Function is the definition of a Lua function.
type Function struct {
	Script *Script
	Line   int
	Params []string // with self, also where a colon implies it
	Vararg bool

	syntax  *ast.FunctionExpr
	params  []*values
	results values // of the first result
	escaped bool
	offered bool // it is in a table or a result, where Go may find it
	alone   bool // no other function starts on its line
}

// IsMethod reports whether the function's first parameter is self.
func (f *Function) IsMethod() bool { return len(f.Params) > 0 && f.Params[0] == "self" }
