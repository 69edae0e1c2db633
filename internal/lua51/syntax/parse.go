// Package syntax parses Lua 5.1 with goto into gopher-lua's syntax tree.
//
// Unlike gopher-lua's parser it bounds the depth of the tree, reads numbers,
// escapes and comments as Lua does, and words its errors as Lua does.
//
// Every node has the line that it starts on and the line that it ends on,
// except that a call starts where its arguments do. "local function f" is a
// LocalAssignStmt that [IsLocalFunction] tells from "local f = function".
package syntax

import (
	"fmt"

	"github.com/yuin/gopher-lua/ast"
)

const (
	// maxLevels bounds the nesting of blocks and expressions, as in Lua.
	maxLevels = 200
	// maxHeight bounds chains such as a+b+c, a.b.c and elseif, which do not
	// nest in the source but do in the tree.
	maxHeight = 10000
)

// An Error is a fault in Lua source. Line and Column count from 1, and Column
// is 0 where it is unknown.
type Error struct {
	Name         string
	Line, Column int
	Message      string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.Name, e.Line, e.Message) }

// Catch, when deferred, stores a panic of type *Error in err.
func Catch(err *error) {
	switch e := recover().(type) {
	case nil:
	case *Error:
		*err = e
	default:
		panic(e)
	}
}

// Parse returns the statements of a chunk, or an *Error. It calls poll at each
// token, which may panic to end a long parse.
func Parse(source, name string, poll func()) (block []ast.Stmt, err error) {
	defer Catch(&err)
	p := &parser{scanner: scanner{name: name, source: source, line: 1}, poll: poll, vararg: true}
	p.advance()
	stmts := p.block()
	p.expect(kindEOF)
	return stmts, nil
}

// IsLocalFunction reports whether s was written "local function f", so that
// the function can see its own name.
func IsLocalFunction(s *ast.LocalAssignStmt) bool {
	return s.LastLine() != 0
}

type parser struct {
	scanner
	poll     func()
	tok      token
	lastLine int  // of the token before tok
	levels   int  // of nesting around tok
	height   int  // of the tallest chain so far within the innermost chain
	vararg   bool // whether the current function takes "..."
	inLoop   bool
}

func (p *parser) advance() token {
	p.poll()
	tok := p.tok
	p.lastLine, p.tok = tok.line, p.scan()
	return tok
}

func (p *parser) peek() token {
	ahead := p.scanner
	return ahead.scan()
}

func (p *parser) errorf(format string, args ...any) {
	p.fail(p.tok.start, p.tok.end, fmt.Sprintf(format, args...))
}

func (p *parser) accept(kind string) bool {
	if p.tok.kind != kind {
		return false
	}
	p.advance()
	return true
}

func (p *parser) expect(kind string) token {
	if p.tok.kind != kind {
		p.errorf("'%s' expected", kind)
	}
	return p.advance()
}

func (p *parser) expectClosing(kind string, opener token) {
	if p.tok.kind != kind && opener.line != p.line {
		p.errorf("'%s' expected (to close '%s' at line %d)", kind, opener.kind, opener.line)
	}
	p.expect(kind)
}

func (p *parser) identifier() string { return p.expect(kindName).value }

// span marks a node as running from line to the last token read.
func span[N ast.PositionHolder](p *parser, line int, node N) N {
	node.SetLine(line)
	node.SetLastLine(p.lastLine)
	return node
}

// enter opens a level of nesting, and returns what leave needs to close it.
func (p *parser) enter() (outerHeight int) {
	if p.levels++; p.levels > maxLevels {
		p.errorf("chunk has too many syntax levels (the limit is %d)", maxLevels)
	}
	outerHeight, p.height = p.height, 0
	return outerHeight
}

func (p *parser) leave(outerHeight int) {
	p.levels--
	p.height = max(p.height, outerHeight)
}

// link accounts for one more node on top of the current chain.
func (p *parser) link() {
	if p.height++; p.height > maxHeight {
		p.errorf("chunk has too many syntax levels (a chain is limited to %d links)", maxHeight)
	}
}
