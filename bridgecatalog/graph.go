package bridgecatalog

import (
	"fmt"
	"go/types"
	"strings"
)

// A Graph gathers all that some used nodes reach, in a fixed order. The zero
// value is empty.
type Graph struct {
	Types   []*Type
	Classes []*Class

	numbers map[any]int // of each *Type, *Signature and *Class
	text    strings.Builder
}

// String describes the graph with no positions and no history, so two graphs
// have the same description when their generated code is the same.
func (g *Graph) String() string { return g.text.String() }

func (g *Graph) printf(format string, args ...any) { fmt.Fprintf(&g.text, format, args...) }

// first numbers a node, and reports whether it is new.
func (g *Graph) first(node any) bool {
	number, seen := g.numbers[node]
	if !seen {
		if g.numbers == nil {
			g.numbers = map[any]int{}
		}
		number = len(g.numbers)
		g.numbers[node] = number
	}
	g.printf("#%d ", number)
	return !seen
}

// AddType adds n, unless it is nil, and all that it reaches.
func (g *Graph) AddType(n *Type) {
	if n == nil {
		return
	}
	if n.Kind == Invalid { // these are not interned
		g.printf("invalid\n")
		return
	}
	if !g.first(n) {
		return
	}
	g.Types = append(g.Types, n)
	// A package's path depends on how it was named to the go command.
	g.printf("%s %s %t %t", n.Kind, types.TypeString(n.Go, (*types.Package).Name), n.Marshals, n.Unmarshals)
	switch u := n.Go.Underlying().(type) {
	case *types.Basic:
		g.printf(" %s", types.Typ[u.Kind()])
	case *types.Array:
		g.printf(" %d", u.Len())
	}
	g.printf(" {\n")
	g.AddType(n.Key)
	if n.Kind != Object { // its class has it
		g.AddType(n.Elem)
	}
	g.AddType(n.Fallback)
	g.AddSignature(n.Signature)
	g.AddClass(n.Class)
	g.addMembers(n.Fields, n.Methods)
	g.printf("}\n")
}

// AddSignature adds all that s, unless it is nil, reaches.
func (g *Graph) AddSignature(s *Signature) {
	if s == nil || !g.first(s) {
		return
	}
	g.printf("func %t %t %t %t %t %t (", s.Context, s.Registry, s.Variadic, s.Err, s.Iter, s.IterErr)
	for _, n := range s.Params {
		g.AddType(n)
	}
	g.printf(") (")
	for _, n := range s.Results {
		g.AddType(n)
	}
	g.printf(")\n")
	g.AddSignature(s.Plain)
}

// AddClass adds class, unless it is nil, and all that it reaches.
func (g *Graph) AddClass(class *Class) {
	if class == nil || !g.first(class) {
		return
	}
	class.fill()
	g.Classes = append(g.Classes, class)
	g.printf("class %t {\n", class.Patch)
	g.AddType(class.Pointer)
	g.AddType(class.Value)
	g.addMembers(class.Fields, class.Methods)
	for _, m := range class.Methods { // a wrong argument is reported by its name
		for v := range m.Func.Signature().Params().Variables() {
			g.printf("%s,", v.Name())
		}
	}
	for _, k := range class.Constants {
		g.printf("const %s ", k.Name())
	}
	g.printf("}\n")
}

func (g *Graph) addMembers(fields []*Field, methods []*Method) {
	for _, f := range fields {
		g.printf("field %q %t %t %t ", f.Name, f.OmitEmpty, f.Required, f.ReadOnly)
		for _, step := range f.Path {
			_, pointer := step.Type().Underlying().(*types.Pointer)
			g.printf(".%s %t ", step.Name(), pointer)
		}
		g.AddType(f.Type)
	}
	for _, m := range methods {
		g.printf("method %s %s ", m.Func.Name(), m.Flags)
		g.AddSignature(m.Signature)
	}
}
