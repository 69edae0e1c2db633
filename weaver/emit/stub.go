package emit

import (
	"fmt"
	"slices"

	"github.com/luaweave/luaweave/bridgecatalog"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"github.com/luaweave/luaweave/stubs"
)

// A stubSet holds the stubs that a file names.
type stubSet struct {
	list   []stubs.Signature
	index  map[stubKey]int
	shapes map[*bridgecatalog.Type]*contract.Shape
}

type stubKey struct {
	role      string
	signature *bridgecatalog.Signature
	element   *bridgecatalog.Type
}

// stub returns a pointer to a new bridge.Stub, and notes one user of the C function.
func (f *file) stub(k stubKey, user string, signature func() stubs.Signature) string {
	set := &f.stubs
	if set.index == nil {
		set.index, set.shapes = map[stubKey]int{}, map[*bridgecatalog.Type]*contract.Shape{}
	}
	i, ok := set.index[k]
	if !ok {
		i, set.index[k] = len(set.list), len(set.list)
		set.list = append(set.list, signature())
	}
	set.list[i].Users = append(set.list[i].Users, user)
	return f.sprintf("&@Stub{Key: %q}", set.list[i].Key())
}

// callStub is for a call into Lua. That of an iterator starts the coroutine.
func (f *file) callStub(s *bridgecatalog.Signature, user string) string {
	return f.stub(stubKey{role: "call", signature: s}, user, func() stubs.Signature {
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
func (f *file) nextStub(element *bridgecatalog.Type, user string) string {
	return f.stub(stubKey{element: element}, user, func() stubs.Signature {
		return stubs.Signature{Title: "next() (bool, " + f.spelling(element.Go) + ")", Take: []*contract.Shape{nil, f.shape(element)}}
	})
}

// serveStub is for a call from Lua.
func (f *file) serveStub(s server, self bool) string {
	returns := s.flags&bridgecatalog.ReturnsErrors != 0
	return f.stub(stubKey{role: fmt.Sprint("serve", self, returns), signature: s.Signature}, s.name, func() stubs.Signature {
		sig := stubs.Signature{Title: f.spelling(s.Go), Inbound: true, Push: pushes(s.Results), Take: f.shapes(s.Params)}
		if last := len(sig.Take) - 1; s.Variadic {
			sig.Take, sig.Rest = sig.Take[:last], sig.Take[last]
		}
		if self {
			sig.Take = slices.Insert(sig.Take, 0, nil)
		} else {
			sig.Scalars = scalars(s.Params[:len(sig.Take)])
		}
		if returns {
			sig.Push, sig.PushRest = nil, true
		}
		return sig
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
