package bridgecatalog

import (
	"go/token"
	"go/types"
	"strings"

	"github.com/luaweave/luaweave/internal/fields"
)

var (
	byteType  = types.Universe.Lookup("byte").Type()
	bytesType = types.NewSlice(byteType)

	marshalMethod   = types.NewSignatureType(nil, nil, nil, nil, tuple(bytesType, errorType), false)
	unmarshalMethod = types.NewSignatureType(nil, nil, nil, tuple(bytesType), tuple(errorType), false)
)

func tuple(ts ...types.Type) *types.Tuple {
	vars := make([]*types.Var, len(ts))
	for i, t := range ts {
		vars[i] = types.NewParam(token.NoPos, nil, "", t)
	}
	return types.NewTuple(vars...)
}

// A marshaler is a pair of methods, and the directions for which a type has one.
type marshaler struct {
	kind Kind // JSON or Text
	ways Direction
}

// marshalers returns the marshalers of t, the one that prevails first.
func (c *Catalog) marshalers(t types.Type) (found []marshaler) {
	json, text := c.marshalerPair(t)
	for _, m := range []marshaler{json, text} {
		if m.ways != 0 {
			found = append(found, m)
		}
	}
	return found
}

func (c *Catalog) marshalerPair(t types.Type) (json, text marshaler) {
	var path, name string
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		path, name = named.Obj().Pkg().Path(), named.Obj().Name()
	}
	m := fields.MarshalersOf(path, name, func(m fields.Method) bool { return c.hasMethod(t, m) })
	return marshaler{JSON, directionOf(m.ToJSON, m.FromJSON)}, marshaler{Text, directionOf(m.ToText, m.FromText)}
}

func directionOf(to, from bool) (d Direction) {
	if to {
		d |= ToLua
	}
	if from {
		d |= FromLua
	}
	return d
}

// hasMethod reports whether *t has the method.
func (c *Catalog) hasMethod(t types.Type, want fields.Method) bool {
	found, _, _ := types.LookupFieldOrMethod(types.NewPointer(t), false, nil, want.Name)
	method, ok := found.(*types.Func)
	if !ok || c.testOnly(method, t) {
		return false
	}
	switch sig := method.Signature(); {
	case want.Coder != "":
		return sig.Params().Len() == 1 && pointsTo(sig.Params().At(0).Type(), fields.CoderPath, want.Coder) &&
			types.Identical(sig.Results(), unmarshalMethod.Results())
	case want.Takes:
		return types.Identical(sig, unmarshalMethod)
	default:
		return types.Identical(sig, marshalMethod)
	}
}

// testOnly reports whether a test file added the method to a type declared
// elsewhere. Such a method is ignored, since the type's generated code is the
// same in and out of tests.
func (c *Catalog) testOnly(method *types.Func, of types.Type) bool {
	inTest := func(o types.Object) bool {
		return strings.HasSuffix(c.fset.Position(o.Pos()).Filename, "_test.go")
	}
	named, ok := types.Unalias(of).(*types.Named)
	return ok && inTest(method) && !inTest(named.Obj())
}

// byMarshalers makes n a chain of the marshalers that it needs. It returns the
// blank node at the end of the chain, or nil if they cover both directions.
func (c *Catalog) byMarshalers(n *Type, marshalers []marshaler) *Type {
	var covered Direction
	for _, m := range marshalers {
		if covered.Has(m.ways) {
			continue
		}
		n.Kind, n.Marshals, n.Unmarshals = m.kind, m.ways.Has(ToLua), m.ways.Has(FromLua)
		if covered |= m.ways; covered == Both {
			return nil
		}
		n.Fallback = &Type{Go: n.Go}
		n = n.Fallback
	}
	return n
}

// key returns the node of t as a map key. As in encoding/json, JSON methods do
// not count, and a string is sent as it is even if it has MarshalText.
func (c *Catalog) key(t types.Type) *Type {
	if c.base != nil {
		return c.base.key(t)
	}
	t = c.resolve(t)
	kind := scalarKind(t)
	_, text := c.marshalerPair(t)
	if kind == String {
		text.ways &^= ToLua
	}
	if text.ways != 0 && !c.CanName(t) {
		return &Type{Go: t, reason: c.obstacle(t)}
	}
	if n, ok := c.keys.At(t).(*Type); ok {
		return n
	}
	n := &Type{Go: t}
	if last := c.byMarshalers(n, []marshaler{text}); last != nil {
		if kind == String || kind == Int || kind == Uint {
			last.Kind = kind
		} else {
			last.reason = c.format(t) + " cannot be a map key; use a string, an integer or a type with MarshalText and UnmarshalText"
		}
	}
	if n.Kind != Invalid {
		if value := c.node(t); sameRule(n, value) {
			n = value
		}
	}
	c.keys.Set(t, n)
	return n
}

func sameRule(a, b *Type) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Kind == b.Kind && a.Kind != Invalid && a.Marshals == b.Marshals && a.Unmarshals == b.Unmarshals &&
		sameRule(a.Fallback, b.Fallback)
}
