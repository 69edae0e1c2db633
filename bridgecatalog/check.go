package bridgecatalog

import (
	"fmt"
	"go/types"
	"iter"
	"strings"
)

// A passage is a node crossing in one direction.
type passage struct {
	node *Type
	way  Direction
}

// A step leads from a node to a part that crosses when it does.
type step struct {
	passage
	field         *Field
	method        *Method
	elem          bool
	param, result int // counted from 1 in the Go signature
}

// ways yields the single directions of d.
func (d Direction) ways() iter.Seq[Direction] {
	return func(yield func(Direction) bool) {
		_ = (!d.Has(ToLua) || yield(ToLua)) && (!d.Has(FromLua) || yield(FromLua))
	}
}

// steps returns the parts of a passage. An object has none: its class leaves out
// the members that cannot cross.
func (p passage) steps() []step {
	var steps []step
	switch n := p.node; n.Kind {
	case Map:
		steps = append(steps, step{passage: passage{n.Key, p.way}})
		fallthrough
	case Slice, Array, Pointer:
		steps = append(steps, step{passage: passage{n.Elem, p.way}, elem: n.Kind != Pointer})
	case Struct:
		for _, f := range n.Fields {
			steps = append(steps, step{passage: passage{f.Type, p.way}, field: f})
		}
	case Func, Interface:
		for method, s := range p.calls() {
			if s.Registry && p.way == FromLua { // a Lua function runs where it was made
				i := s.Go.Params().Len() - len(s.Params)
				steps = append(steps, step{passage: passage{&Type{Go: s.Go.Params().At(i - 1).Type(), reason: registryReason}, ToLua}, method: method, param: i})
			}
			for _, step := range s.steps(p.way.Reverse()) {
				step.method = method
				steps = append(steps, step)
			}
		}
	}
	return steps
}

// calls yields the signatures by which the receiving side calls the value, each
// with its method, if it is one. Their arguments go against the passage.
func (p passage) calls() iter.Seq2[*Method, *Signature] {
	return func(yield func(*Method, *Signature) bool) {
		switch n := p.node; {
		case n.Kind == Func && p.way == ToLua:
			yield(nil, n.Signature.Plain)
		case n.Kind == Func:
			yield(nil, n.Signature)
		case p.way == FromLua:
			for _, m := range n.Methods {
				if !yield(m, m.Signature) {
					return
				}
			}
		}
	}
}

// steps returns the parts of a call whose arguments go one way.
func (s *Signature) steps(way Direction) []step {
	var steps []step
	first := s.Go.Params().Len() - len(s.Params) + 1
	for i, n := range s.Params {
		steps = append(steps, step{passage: passage{n, way}, param: first + i})
	}
	for i, n := range s.Results {
		steps = append(steps, step{passage: passage{n, way.Reverse()}, result: i + 1})
	}
	return steps
}

// blocked returns the steps from p to a part that cannot cross, and that part.
func (p passage) blocked(seen map[passage]bool) ([]step, *passage) {
	if seen[p] || p.node.Used.Has(p.way) {
		return nil, nil
	}
	seen[p] = true
	rule := passage{p.node.For(p.way), p.way}
	if rule.node.Kind == Invalid {
		return nil, &p
	}
	for _, s := range rule.steps() {
		if rest, end := s.blocked(seen); end != nil {
			return append([]step{s}, rest...), end
		}
	}
	return nil, nil
}

// directions returns the directions in which n can cross.
func (c *Catalog) directions(n *Type) (d Direction) {
	for way := range Both.ways() {
		if _, end := (passage{n, way}).blocked(map[passage]bool{}); end == nil {
			d |= way
		}
	}
	return d
}

// check returns why n cannot cross in the directions d, or "".
func (c *Catalog) check(n *Type, d Direction) string {
	for way := range d.ways() {
		if path, end := (passage{n, way}).blocked(map[passage]bool{}); end != nil {
			return place(path) + c.reason(*end) + c.advice(path)
		}
	}
	return ""
}

func (c *Catalog) checkSignature(s *Signature, d Direction) []*Fault {
	var faults []*Fault
	for _, part := range s.steps(ToLua) {
		way := d
		if part.result > 0 {
			way = d.Reverse()
		}
		if message := c.check(part.node, way); message != "" {
			faults = append(faults, &Fault{Param: part.param - 1, Result: part.result - 1, Message: message})
		}
	}
	return faults
}

// place writes a path as in "field Items[].OnSale: parameter 1: ".
func place(path []step) string {
	var text, selector string
	flush := func() {
		if strings.Contains(selector, ".") {
			text += "field " + strings.TrimPrefix(selector, ".") + ": "
		}
		selector = ""
	}
	for _, s := range path {
		if s.method != nil {
			flush()
			text += "method " + s.method.Func.Name() + ": "
		}
		switch {
		case s.field != nil:
			selector += "." + s.field.Var().Name()
		case s.elem:
			selector += "[]"
		case s.param > 0:
			flush()
			text += fmt.Sprintf("parameter %d: ", s.param)
		case s.result > 0:
			flush()
			text += fmt.Sprintf("result %d: ", s.result)
		}
	}
	flush()
	return text
}

func (c *Catalog) reason(p passage) string {
	name, way, verb := c.format(p.node.Go), "to", "Marshal"
	if p.way == FromLua {
		way, verb = "from", "Unmarshal"
	}
	switch n := p.node; {
	case n.Kind != Invalid:
		return fmt.Sprintf("%s cannot cross %s Lua: it has no %s%s method", name, way, verb, n.Kind)
	case n.reason != "":
		return n.reason
	}
	return fmt.Sprintf("%s cannot cross %s Lua", name, way)
}

// advice suggests hiding the last field on the path that the user can edit.
func (c *Catalog) advice(path []step) string {
	var last, own *types.Var
	for _, s := range path {
		if s.field != nil {
			if last = s.field.Var(); last.Pkg() == c.pkg {
				own = last
			}
		}
	}
	switch own {
	case nil:
		return ""
	case last:
		return "; tag it `lua:\"-\"` to leave it out"
	}
	return "; tag " + own.Name() + " `lua:\"-\"` to leave it out"
}
