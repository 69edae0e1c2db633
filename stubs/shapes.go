package stubs

import (
	"fmt"
	"strings"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"github.com/luaweave/luaweave/internal/runtime/engine/native/abi"
)

// shapes collects the C constants of one file's shapes.
type shapes struct {
	names         identifiers
	byPointer     map[*contract.Shape]string
	byDescription map[string]string
	defined       map[string]bool
	forward, body strings.Builder
}

func newShapes(names identifiers) *shapes {
	return &shapes{
		names:         names,
		byPointer:     map[*contract.Shape]string{},
		byDescription: map[string]string{},
		defined:       map[string]bool{},
	}
}

func (s *shapes) source() string {
	if s.forward.Len() == 0 {
		return s.body.String()
	}
	return "\n" + s.forward.String() + s.body.String()
}

// pointer returns a C expression for the shape, which it defines if need be.
func (s *shapes) pointer(shape *contract.Shape) string {
	if shallow(shape) {
		return "0"
	}
	name, ok := s.byPointer[shape]
	if !ok {
		var description strings.Builder
		describe(&description, shape, map[*contract.Shape]int{})
		if name, ok = s.byDescription[description.String()]; !ok {
			name = s.names.add(append([]string{"shape"}, words(shape, 3)...)...)
			s.byDescription[description.String()] = name
			s.define(name, shape)
		}
		s.byPointer[shape] = name
	}
	if !s.defined[name] { // it contains itself
		fmt.Fprintf(&s.forward, "static const luaweave_shape %s;\n", name)
		s.defined[name] = true
	}
	return "&" + name
}

func (s *shapes) define(name string, shape *contract.Shape) {
	members := fmt.Sprintf("\t.kind = LUAWEAVE_%s,\n", strings.ToUpper(kindNames[shape.Kind]))
	switch {
	case shape.Kind == contract.List || shape.Kind == contract.Map:
		members += fmt.Sprintf("\t.elem = %s,\n", s.pointer(shape.Elem))
	case shape.Kind == contract.Record && len(shape.Fields) > 0:
		members += fmt.Sprintf("\t.count = %d,\n\t.fields = (const luaweave_field[]){\n", len(shape.Fields))
		for i, field := range shape.Fields {
			members += fmt.Sprintf("\t\tLUAWEAVE_FIELD(%s, %s),\n", literal(shape.Struct.Names[i]), s.pointer(field))
		}
		members += "\t},\n"
		if folds := abi.Folds(shape.Struct.Names); folds != nil {
			letters := make([]string, len(folds))
			for i, r := range folds {
				letters[i] = fmt.Sprintf("%#x", r)
			}
			members += fmt.Sprintf("\t.folds = (const unsigned[]){%s},\n", strings.Join(letters, ", "))
		}
	}
	fmt.Fprintf(&s.body, "\nstatic const luaweave_shape %s = {\n%s};\n", name, members)
	s.defined[name] = true
}

// words describes a shape to the given depth, as in "list of record sku qty".
func words(shape *contract.Shape, depth int) []string {
	kind := []string{kindNames[shape.Kind]}
	switch {
	case shape.Kind == contract.Record:
		return append(kind, shape.Struct.Names[:min(2, len(shape.Struct.Names))]...)
	case shape.Kind == contract.Any || shallow(shape.Elem) || depth == 1:
		return kind
	}
	return append(append(kind, "of"), words(shape.Elem, depth-1)...)
}
