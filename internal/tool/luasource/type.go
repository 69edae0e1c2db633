package luasource

import (
	"regexp"
	"strings"
)

// A Type is an annotated type: any one of its alternatives. It is empty if it
// may be anything, which is also how a type that is not understood comes out.
type Type []*Alternative

// A Kind is a sort of Lua value.
type Kind uint8

const (
	Nil Kind = iota
	Boolean
	Number
	String
	Table
	Class // a table or a userdata
	Func
	Userdata
	Thread
)

// An Alternative is one sort of value that a Type allows.
type Alternative struct {
	Kind      Kind
	Key, Elem Type            // of a Table; an array's keys are numbers
	Fields    map[string]Type // of a Table or a Class
}

var kinds = map[string]Kind{
	"nil": Nil, "boolean": Boolean, "true": Boolean, "false": Boolean, "number": Number, "integer": Number,
	"string": String, "table": Table, "function": Func, "userdata": Userdata, "lightuserdata": Userdata, "thread": Thread,
}

// maxTypeDepth bounds the nesting that is understood.
const maxTypeDepth = 32

// A typeParser reads types from the text of an annotation. At anything that it
// does not understand it drops the rest, and gives the empty Type.
type typeParser struct {
	rest   string
	named  map[string]Type
	depth  int
	failed bool
}

var (
	typeName    = regexp.MustCompile(`^\s*(?:\.\.\.|[\pL_][\pL\d_]*(?:[.-][\pL\d_]+)*)`)
	typeLiteral = regexp.MustCompile(`^\s*(?:"[^"]*"|-?\d+)`)
	// Prose such as "string or table", in a comment that only looks like an annotation.
	prose = regexp.MustCompile(`^(?:\s+or\s|/)`)
)

func (p *typeParser) accept(token string) bool {
	rest, ok := strings.CutPrefix(strings.TrimLeft(p.rest, " \t"), token)
	if ok {
		p.rest = rest
	}
	return ok
}

func (p *typeParser) expect(token string) {
	if !p.accept(token) {
		p.fail()
	}
}

func (p *typeParser) fail() { p.rest, p.failed = "", true }

func (p *typeParser) match(pattern *regexp.Regexp) string {
	found := pattern.FindString(p.rest)
	p.rest = p.rest[len(found):]
	return strings.TrimSpace(found)
}

func (p *typeParser) name() string { return p.match(typeName) }

func (p *typeParser) union() Type {
	if p.depth++; p.depth > maxTypeDepth {
		p.fail()
	}
	defer func() { p.depth-- }()
	var union Type
	anything := false
	for more := !p.failed; more; more = p.accept("|") {
		t := p.primary()
		for p.accept("[]") {
			t = Type{{Kind: Table, Key: Type{{Kind: Number}}, Elem: t}}
		}
		union, anything = append(union, t...), anything || t == nil
		if p.accept("?") {
			union = append(union, &Alternative{Kind: Nil})
		}
	}
	if prose.MatchString(p.rest) {
		p.fail()
	}
	if anything || p.failed {
		return nil
	}
	return union
}

func (p *typeParser) primary() Type {
	switch {
	case p.accept("("):
		t := p.union()
		p.expect(")")
		return t
	case p.accept("{"):
		return p.record()
	case p.accept("fun("):
		return p.function()
	}
	if text := p.match(typeLiteral); strings.HasPrefix(text, `"`) {
		return Type{{Kind: String}}
	} else if text != "" {
		return Type{{Kind: Number}}
	}
	name := p.name()
	if name == "table" && p.accept("<") {
		key := p.union()
		p.expect(",")
		t := Type{{Kind: Table, Key: key, Elem: p.union()}}
		p.expect(">")
		return t
	}
	if name == "" || strings.HasPrefix(p.rest, "<") {
		p.fail()
	}
	if kind, ok := kinds[name]; ok {
		return Type{{Kind: kind}}
	}
	return p.named[name]
}

func (p *typeParser) record() Type {
	t := &Alternative{Kind: Table, Fields: map[string]Type{}}
	for !p.failed && !p.accept("}") {
		if p.accept("[") {
			p.union()
			p.expect("]")
			p.expect(":")
			p.union()
		} else {
			name := p.name()
			p.accept("?")
			p.expect(":")
			t.Fields[name] = p.union()
		}
		p.accept(",")
	}
	return Type{t}
}

// function reads what follows "fun(". The results of a function type would
// swallow a following "|" or ",", so nothing after them is trusted.
func (p *typeParser) function() Type {
	for depth := 1; depth > 0; p.rest = p.rest[1:] {
		if p.rest == "" {
			p.fail()
			return nil
		}
		switch p.rest[0] {
		case '(':
			depth++
		case ')':
			depth--
		}
	}
	if p.accept(":") {
		if p.union(); strings.HasPrefix(p.rest, ",") {
			p.fail()
		}
	}
	return Type{{Kind: Func}}
}
