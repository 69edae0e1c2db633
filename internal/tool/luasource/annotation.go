package luasource

import (
	"regexp"
	"slices"
	"strings"
)

// An Annotation is the type that a comment gives a parameter or result.
type Annotation struct {
	Line int
	Text string // the type as written
	Type Type
}

// Annotations are the ---@param and ---@return comments of a function.
type Annotations struct {
	Params  map[string]Annotation // by name; the extra arguments are "..."
	Returns []Annotation
}

var tag = regexp.MustCompile(`^\s*---\s*@(\w+)(\s*)(.*)`)

// Annotations returns what the comments directly above f say of its types, in
// the notation of lua-language-server. It is empty if they allow several signatures.
func (f *Function) Annotations() Annotations {
	if !f.alone {
		return Annotations{}
	}
	first := f.Line
	for first > 1 && first-2 < len(f.Script.lines) && strings.HasPrefix(strings.TrimSpace(f.Script.lines[first-2]), "--") {
		first--
	}
	a := Annotations{Params: map[string]Annotation{}}
	for line := first; line < f.Line; line++ {
		match := tag.FindStringSubmatch(f.Script.lines[line-1])
		if match == nil {
			continue
		}
		p := &typeParser{rest: match[3], named: f.Script.namedTypes(), failed: f.Script.continues(line)}
		switch name := match[1]; {
		case name == "overload", name == "return" && match[2] == "": // LDoc's @return[2] is an alternative too
			return Annotations{}
		case name == "param":
			param := p.name()
			p.accept("?")
			a.Params[param] = p.annotation(line)
		case name == "return":
			for more := true; more; more = p.accept(",") {
				a.Returns = append(a.Returns, p.annotation(line))
				p.name()
			}
		}
	}
	return a
}

// continues reports whether the type on a line has more alternatives below it.
// Comments and blank lines may come between.
func (s *Script) continues(line int) bool {
	for _, text := range s.lines[line:] {
		text = strings.TrimSpace(text)
		if strings.HasPrefix(strings.TrimLeft(text, " \t-"), "|") {
			return true
		}
		if tag.MatchString(text) || text != "" && !strings.HasPrefix(text, "--") {
			break
		}
	}
	return false
}

func (p *typeParser) annotation(line int) Annotation {
	start := p.rest
	t := p.union()
	return Annotation{line, strings.TrimSpace(start[:len(start)-len(p.rest)]), t}
}

// namedTypes returns the script's own ---@class and ---@alias types. Those that
// extend others are left out, since their parents may be anything.
func (s *Script) namedTypes() map[string]Type {
	if s.named != nil {
		return s.named
	}
	named := map[string]Type{}
	s.named = named
	var class *Alternative
	// A class is made before any type is parsed, since types refer to each other.
	for pass := range 2 {
		for i, line := range s.lines {
			match := tag.FindStringSubmatch(line)
			if match == nil {
				if !strings.HasPrefix(strings.TrimSpace(line), "--") {
					class = nil
				}
				continue
			}
			p := &typeParser{rest: match[3], named: named, failed: s.continues(i + 1)}
			switch match[1] {
			case "class":
				p.accept("(exact)")
				name := p.name()
				class = nil
				if pass == 0 && name != "" && !p.accept(":") && !p.accept("<") {
					named[name] = Type{{Kind: Class, Fields: map[string]Type{}}}
				} else if t := named[name]; len(t) == 1 && t[0].Kind == Class {
					class = t[0]
				}
			case "field":
				name := p.name()
				if slices.Contains([]string{"public", "private", "protected", "package"}, name) {
					continue
				}
				if p.accept("?"); class != nil && name != "" {
					class.Fields[name] = p.union()
				}
			case "alias":
				if name := p.name(); pass == 1 {
					named[name] = p.union()
				}
			}
		}
	}
	return named
}
