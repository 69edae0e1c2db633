package emit

import (
	"slices"

	"github.com/luaweave/luaweave/bridgecatalog"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"github.com/luaweave/luaweave/stubs"
)

// A stubSet holds the stubs that a file names.
type stubSet struct {
	list   []stubs.Signature
	index  map[key]int
	shapes map[*bridgecatalog.Type]*contract.Shape
}

// stub returns the variable that names a stub, and notes one of its users.
func (f *file) stub(k key, word, user string, signature func() stubs.Signature) string {
	set := &f.stubs
	if set.index == nil {
		set.index, set.shapes = map[key]int{}, map[*bridgecatalog.Type]*contract.Shape{}
	}
	i, ok := set.index[k]
	if !ok {
		i, set.index[k] = len(set.list), len(set.list)
		set.list = append(set.list, signature())
	}
	set.list[i].Users = append(set.list[i].Users, user)
	return f.declare(k, word, stubSection, func(name string) { f.line("var %s = @Stub{Key: %q}", name, set.list[i].Key()) })
}

// callStub is for a call into Lua. That of an iterator starts the coroutine.
func (f *file) callStub(s *bridgecatalog.Signature, user string) string {
	return f.stub(key{role: "Stub", signature: s}, f.signatureWord(s.Go), user, func() stubs.Signature {
		sig := stubs.Signature{Title: f.spelling(s.Go), Push: pushes(s.Params), PushRest: s.Variadic, Take: f.shapes(s.Results)}
		if s.Variadic {
			sig.Push = sig.Push[:len(sig.Push)-1]
		}
		if s.Iter {
			sig.Push, sig.Take = slices.Insert(sig.Push, 0, stubs.PushValue), []*contract.Shape{nil}
		} else {
			sig.Scalars = scalars(s.Results)
		}
		return sig
	})
}

// nextStub is for the step of an iterator.
func (f *file) nextStub(element *bridgecatalog.Type) string {
	return f.stub(key{role: "StubNext", node: element}, f.word(element.Go), "iterators of "+f.spelling(element.Go), func() stubs.Signature {
		return stubs.Signature{Title: "next() (bool, " + f.spelling(element.Go) + ")", Take: []*contract.Shape{nil, f.shape(element)}}
	})
}

// serveStub is for a call from Lua.
func (f *file) serveStub(s *bridgecatalog.Signature, self bool, user string) string {
	role := "StubServe"
	if self {
		role = "StubMethod"
	}
	return f.stub(key{role: role, signature: s}, f.signatureWord(s.Go), user, func() stubs.Signature {
		sig := stubs.Signature{Title: f.spelling(s.Go), Inbound: true, Push: pushes(s.Results), Take: f.shapes(s.Params)}
		if last := len(sig.Take) - 1; s.Variadic {
			sig.Take, sig.Rest = sig.Take[:last], sig.Take[last]
		}
		if self {
			sig.Take = slices.Insert(sig.Take, 0, nil)
		} else {
			sig.Scalars = scalars(s.Params[:len(sig.Take)])
		}
		return sig
	})
}

// storeStub is for an assignment from Lua, or "" for a type that is never a table.
func (f *file) storeStub(n *bridgecatalog.Type) string {
	if !isTable(n) {
		return ""
	}
	return f.stub(key{role: "StubStore", node: n}, f.word(n.Go), "stores of "+f.spelling(n.Go), func() stubs.Signature {
		return stubs.Signature{Title: "object[key] = " + f.spelling(n.Go), Inbound: true, Take: []*contract.Shape{nil, nil, f.shape(n)}}
	})
}

var pushOfKind = map[bridgecatalog.Kind]stubs.Push{
	bridgecatalog.Bool: stubs.PushBool, bridgecatalog.Int: stubs.PushInteger, bridgecatalog.Uint: stubs.PushInteger,
	bridgecatalog.Float: stubs.PushFloat, bridgecatalog.String: stubs.PushString, bridgecatalog.Bytes: stubs.PushString,
	bridgecatalog.Text: stubs.PushString,
}

func pushes(nodes []*bridgecatalog.Type) []stubs.Push {
	list := make([]stubs.Push, len(nodes))
	for i, n := range nodes {
		list[i] = pushOfKind[n.For(bridgecatalog.ToLua).Kind]
	}
	return list
}

// scalars returns nil unless Lua gives a number or a boolean for every node.
func scalars(nodes []*bridgecatalog.Type) (list []stubs.Scalar) {
	for _, n := range nodes {
		switch n.For(bridgecatalog.FromLua).Kind {
		case bridgecatalog.Int, bridgecatalog.Uint, bridgecatalog.Float:
			list = append(list, stubs.Number)
		case bridgecatalog.Bool:
			list = append(list, stubs.Bool)
		default:
			return nil
		}
	}
	return list
}

var shapeOfKind = map[bridgecatalog.Kind]contract.ShapeKind{
	bridgecatalog.Any: contract.Any, bridgecatalog.JSON: contract.Any, bridgecatalog.Reflected: contract.Any,
	bridgecatalog.Slice: contract.List, bridgecatalog.Array: contract.List, bridgecatalog.Map: contract.Map,
	bridgecatalog.Struct: contract.Record, bridgecatalog.ObjectValue: contract.Record,
}

// pointee returns the node that reads a table which Lua gives for n.
func pointee(n *bridgecatalog.Type) *bridgecatalog.Type {
	for n = n.For(bridgecatalog.FromLua); n.Elem != nil && (n.Kind == bridgecatalog.Pointer || n.Kind == bridgecatalog.Object); {
		n = n.Elem.For(bridgecatalog.FromLua)
	}
	return n
}

func isTable(n *bridgecatalog.Type) bool { return shapeOfKind[pointee(n).Kind] != contract.Shallow }

func (f *file) shapes(nodes []*bridgecatalog.Type) []*contract.Shape {
	list := make([]*contract.Shape, len(nodes))
	for i, n := range nodes {
		list[i] = f.shape(n)
	}
	return list
}

// shape says how far a node's decoder reads.
func (f *file) shape(n *bridgecatalog.Type) *contract.Shape {
	if !isTable(n) {
		return nil
	}
	n = pointee(n)
	if s := f.stubs.shapes[n]; s != nil {
		return s
	}
	s := &contract.Shape{Kind: shapeOfKind[n.Kind]}
	f.stubs.shapes[n] = s
	switch s.Kind {
	case contract.List, contract.Map:
		s.Elem = f.shape(n.Elem)
	case contract.Record:
		s.Struct = &contract.Struct{Names: luaNames(n.Fields)}
		for _, field := range n.Fields {
			s.Fields = append(s.Fields, f.shape(field.Type))
		}
	}
	return s
}
