package outline

import (
	"bytes"
	"slices"
	"strings"
)

// maxDepth is more than any engine compiles.
const maxDepth = 1000

// A parser follows the grammar only as far as it needs to, and passes over what it
// does not expect.
type parser struct {
	scanner
	outline *Outline
	ahead   token
	depth   int

	function *Function
	lines    []int // of the tokens of the statement that is being read
	begun    []int // the first line of each of the function's statements
	works    bool  // that statement has more than constants and names
	returned string

	locals  []string // those in scope
	guarded bool     // what is being read may be passed over, or fail unnoticed
	returns int      // counts the function's return statements so far
}

func (p *parser) take() token {
	t := p.ahead
	p.lines = append(p.lines, t.line, t.last)
	p.ahead = p.next()
	return t
}

func (p *parser) at(text string) bool { return p.ahead.kind == symbol && p.ahead.text == text }

func (p *parser) accept(text string) bool {
	ok := p.at(text)
	if ok {
		p.take()
	}
	return ok
}

func (p *parser) peek() token {
	s := p.scanner
	return s.next()
}

func (p *parser) newFunction(name string, first int) *Function {
	f := &Function{Index: len(p.outline.Functions), Name: name, First: first, statements: map[int]Statement{}}
	p.outline.Functions = append(p.outline.Functions, f)
	return f
}

func (p *parser) chunk() {
	p.function = p.newFunction("", 1)
	for p.ahead = p.next(); p.ahead.kind != endOfText; p.take() {
		p.block()
	}
}

var blockEnds = set("end else elseif until")

func (p *parser) atBlockEnd() bool {
	return p.ahead.kind == endOfText || p.ahead.kind == symbol && blockEnds[p.ahead.text]
}

// nest reports whether there is room for one more level. If not, it gives up on the source.
func (p *parser) nest() bool {
	if p.depth++; p.depth > maxDepth {
		p.rest, p.ahead = nil, token{}
	}
	return p.depth <= maxDepth
}

func (p *parser) block() {
	locals, guarded, returns := len(p.locals), p.guarded, p.returns
	for ok := p.nest(); ok && !p.atBlockEnd(); p.guarded = guarded || p.returns > returns {
		p.statement()
	}
	p.depth--
	p.locals, p.guarded = p.locals[:locals], guarded
}

// assigned notes an assignment to a variable such as a, or a.b.c.
func (p *parser) assigned(path string) {
	path, explicit := strings.CutPrefix(path, "_G.")
	switch o := p.outline; {
	case path == "" || strings.ContainsAny(path, ".:") || !explicit && slices.Contains(p.locals, path):
	case p.function.Index == 0:
		o.Defines = append(o.Defines, path)
	default:
		o.Assigns = append(o.Assigns, path)
	}
}

// required notes a require whose argument comes next, if that is one string.
func (p *parser) required(parenthesized bool) {
	if p.ahead.kind == text && (!parenthesized || p.peek().text == ")") {
		p.outline.Requires = append(p.outline.Requires, Require{string(bytes.Trim(p.ahead.quoted, `"'[=]`)), p.guarded})
	}
}

// note makes a statement of the tokens that have been read since the last one began.
func (p *parser) note() {
	f, first := p.function, p.lines[0]
	f.statements[first] = Statement{first, f.statements[first].Line == first && f.statements[first].Repeats}
	for _, line := range p.lines {
		if line != first {
			f.statements[line] = Statement{Line: first}
		}
	}
	p.begun, p.outline.Lines = append(p.begun, first), append(p.outline.Lines, first)
}

// loop reads a loop's body and the rest. If the statements from its head on all begin
// on one line, that repeats.
func (p *parser) loop(from int, rest func()) {
	p.block()
	rest()
	if begun := p.begun[from:]; len(begun) > 0 && begun[0] == begun[len(begun)-1] {
		p.function.statements[begun[0]] = Statement{begun[0], true}
	}
}

// condition reads a keyword and an expression, and then any closing keyword.
func (p *parser) condition(closing string) {
	p.lines = p.lines[:0]
	p.take()
	constant := p.ahead.kind == number || p.ahead.kind == text
	p.expression("")
	if constant = constant && len(p.lines) == 4; closing != "" {
		p.accept(closing)
	}
	if !constant {
		p.note()
	}
}

func (p *parser) end() { p.accept("end") }

func (p *parser) statement() {
	p.lines, p.works = p.lines[:0], false
	from := len(p.begun)
	switch {
	case p.at("if"):
		for first := true; first || p.at("elseif"); first = false {
			p.condition("then")
			p.guarded = true // until the block that it is in has read the statement
			p.block()
		}
		if p.accept("else") {
			p.block()
		}
		p.end()
	case p.at("while"):
		p.condition("do")
		p.loop(from, p.end)
	case p.accept("for"):
		outer := len(p.locals)
		for p.ahead.kind == name || p.at(",") {
			p.locals = append(p.locals, p.take().text)
		}
		p.take() // = or in
		p.expressions("")
		p.accept("do")
		p.note()
		p.loop(from, p.end)
		p.locals = p.locals[:outer]
	case p.accept("repeat"):
		p.loop(from, func() { p.condition("") })
	case p.accept("do"):
		p.block()
		p.end()
	case p.at("function"):
		p.declaration()
	case p.accept("local"):
		p.local()
	case p.accept("return"):
		p.returns++
		if p.ahead.kind == name && p.depth == 1 {
			p.returned = p.ahead.text
		}
		if !p.atBlockEnd() && !p.at(";") {
			p.expressions("")
		}
		p.note()
	case p.at("::") || p.ahead.text == "goto" && p.peek().kind == name:
		if p.take().text == "::" {
			p.take()
		}
		p.take()
	case p.ahead.kind == name || p.at("("):
		target := p.suffixed()
		for p.assigned(target); p.accept(","); {
			p.assigned(p.suffixed())
		}
		if !p.accept("=") || !p.declares(target) {
			p.note()
		}
	default: // such as break
		p.take()
	}
}

func (p *parser) declaration() {
	first, declared := p.take().line, ""
	for p.ahead.kind == name || p.at(".") || p.at(":") {
		declared += p.take().text
	}
	p.assigned(declared)
	p.body(declared, first)
}

func (p *parser) local() {
	if p.at("function") {
		p.locals = append(p.locals, p.peek().text)
		p.declaration()
		return
	}
	target, constant := p.ahead.text, false
	var names []string
	defer func() { p.locals = append(p.locals, names...) }() // the values cannot see them
	for more := true; more; more = p.accept(",") {
		if names = append(names, p.take().text); p.accept("<") {
			constant = p.take().text == "const"
			p.accept(">")
		}
	}
	if !p.accept("=") {
		return
	}
	onlyNil := p.ahead.text == "nil"
	before := len(p.lines)
	if !p.declares(target) && !(constant && !p.works) && !(onlyNil && len(p.lines) == before+2) {
		p.note()
	}
}

// declares reads the values of an assignment, and reports whether they are one function.
func (p *parser) declares(target string) bool {
	isFunction := p.at("function")
	return p.expressions(target) == 1 && isFunction
}

// expressions reads a list, and returns its length. A function that comes first gets the name.
func (p *parser) expressions(name string) (n int) {
	for more := true; more; more = p.accept(",") {
		p.expression(name)
		n, name = n+1, ""
	}
	return n
}

var (
	unary  = set("not - # ~ !")
	binary = set("+ - * / // % ^ .. == ~= != < <= > >= and or && || & | ~ << >> ~>>")
)

func (p *parser) expression(name string) {
	guarded := p.guarded
	for more := p.nest(); more; {
		for p.ahead.kind == symbol && unary[p.ahead.text] {
			p.take()
		}
		switch {
		case p.at("function"):
			p.body(name, p.take().line)
		case p.at("{"):
			p.table()
		case p.ahead.kind == text || p.ahead.kind == number || p.at("..."):
			p.take()
		default:
			p.suffixed()
		}
		if more = p.ahead.kind == symbol && binary[p.ahead.text]; more {
			p.guarded = p.guarded || p.at("and") || p.at("or")
			p.take()
		}
	}
	p.depth--
	p.guarded = guarded
}

// suffixed reads a variable or a call. It returns the text of one such as a.b.c, or "".
func (p *parser) suffixed() (path string) {
	if p.accept("(") {
		p.expression("")
		p.accept(")")
	} else if p.ahead.kind == name {
		path = p.take().text
	}
	for {
		switch {
		case p.at(".") || p.at(":"):
			if more := p.take().text + p.take().text; path != "" {
				path += more
			}
			p.works = true
			continue
		case p.accept("["):
			p.expression("")
			p.accept("]")
		case p.accept("("):
			p.arguments(path)
		case p.at("{"):
			p.table()
		case p.ahead.kind == text:
			if path == "require" {
				p.required(false)
			}
			p.take()
		default:
			return path
		}
		path, p.works = "", true
	}
}

// arguments reads those of a call, after its parenthesis.
func (p *parser) arguments(callee string) {
	guarded := p.guarded
	if callee == "pcall" || callee == "xpcall" {
		if p.guarded = true; p.ahead.text == "require" && p.peek().text == "," {
			callee = p.take().text
			p.take()
		}
	}
	if callee == "require" {
		p.required(true)
	}
	if !p.at(")") {
		p.expressions("")
	}
	p.accept(")")
	p.guarded = guarded
}

func (p *parser) table() {
	p.take()
	for more := true; more && !p.at("}"); more = p.accept(",") || p.accept(";") {
		key := ""
		if p.accept("[") {
			p.expression("")
			p.accept("]")
			p.accept("=")
		} else if p.ahead.kind == name && p.peek().text == "=" {
			key = p.take().text
			p.take()
		}
		p.expression(key)
	}
	p.accept("}")
	p.works = true
}

// body reads a function from its parameters on.
func (p *parser) body(name string, first int) {
	f := p.newFunction(name, first)
	locals := len(p.locals)
	if strings.Contains(name, ":") {
		p.locals = append(p.locals, "self")
	}
	for f.open = p.ahead.line; !p.atBlockEnd() && !p.accept(")"); {
		p.locals = append(p.locals, p.take().text)
	}
	outer, lines, begun, returns := p.function, p.lines, p.begun, p.returns
	p.function, p.lines, p.begun = f, nil, nil
	p.block()
	p.function, p.lines, p.begun, p.works = outer, lines, begun, true
	p.locals, p.returns = p.locals[:locals], returns
	f.Last = p.ahead.line
	p.end()
	p.outline.byLast[f.Last] = append(p.outline.byLast[f.Last], f)
}
