package bridgecatalog

import (
	"go/types"
	"slices"
)

// node returns the interned node of t. A node is made before its parts, so that
// recursive types close into cycles; whether it can cross is asked afterwards.
func (c *Catalog) node(t types.Type) *Type {
	t = c.resolve(t)
	if !c.CanName(t) && !c.plainScalar(t) {
		return &Type{Go: t, reason: c.obstacle(t)}
	}
	if n, ok := c.nodes.At(t).(*Type); ok {
		return n
	}
	if c.base != nil {
		if n := c.base.node(t); !c.differs(n, map[*Type]bool{}) {
			c.nodes.Set(t, n)
			return n
		}
	}
	if named := c.referent(t); named != nil && types.Identical(t, types.NewPointer(named)) {
		return c.class(named).Pointer
	}
	n := &Type{Go: t}
	c.nodes.Set(t, n)

	named, _ := types.Unalias(t).(*types.Named)
	switch {
	case isReflected(t):
		n.Kind = Reflected
	case isHandle(t):
		n.Kind = Handle
	case IsRegistry(t):
		n.reason = registryReason
	case IsScript(t):
		n.reason = "a *siteregistry.Script can only be the {name} parameter of a site"
	case named != nil && c.copiedAsObject(named):
		n.Kind, n.Class = ObjectValue, c.class(named)
	case is(t, "encoding/json", "Number"):
		n.Kind = Number
	default:
		c.byKind(c.byMarshalers(n, c.marshalers(t)))
	}
	return n
}

const registryReason = "a *siteregistry.Registry can only be the first parameter, after any context, of a site or an export"

// plainScalar reports whether t crosses as a boolean, number or string by its kind.
func (c *Catalog) plainScalar(t types.Type) bool {
	return scalarKind(t) != Invalid && c.marshalers(t) == nil
}

func scalarKind(t types.Type) Kind {
	basic, ok := t.Underlying().(*types.Basic)
	if !ok {
		return Invalid
	}
	switch info := basic.Info(); {
	case info&types.IsBoolean != 0:
		return Bool
	case info&types.IsUnsigned != 0:
		return Uint
	case info&types.IsInteger != 0:
		return Int
	case info&types.IsFloat != 0:
		return Float
	case info&types.IsString != 0:
		return String
	}
	return Invalid
}

// byKind fills n, unless it is nil, by the rule for its underlying type.
func (c *Catalog) byKind(n *Type) {
	if n == nil {
		return
	}
	switch u := n.Go.Underlying().(type) {
	case *types.Basic:
		n.Kind = scalarKind(u)
	case *types.Slice:
		if types.Identical(u.Elem(), byteType) {
			n.Kind = Bytes
		} else {
			n.Kind, n.Elem = Slice, c.node(u.Elem())
		}
	case *types.Array:
		n.Kind, n.Elem = Array, c.node(u.Elem())
	case *types.Map:
		n.Kind, n.Key, n.Elem = Map, c.key(u.Key()), c.node(u.Elem())
	case *types.Struct:
		c.byFields(n, u)
	case *types.Pointer:
		if named := c.referent(n.Go); named != nil {
			n.Kind, n.Class = Object, c.class(named)
		} else if !endlessPointer(n.Go) {
			n.Kind, n.Elem = Pointer, c.node(u.Elem())
		}
	case *types.Signature:
		n.Kind, n.Signature = Func, c.signature(u)
	case *types.Interface:
		c.byMethods(n, u)
	}
}

// endlessPointer reports whether t leads only to more pointers, as "type P *P" does.
func endlessPointer(t types.Type) bool {
	var seen []*types.Pointer
	for {
		p, ok := t.Underlying().(*types.Pointer)
		if !ok {
			return false
		}
		if slices.ContainsFunc(seen, func(q *types.Pointer) bool { return types.Identical(p, q) }) {
			return true
		}
		seen, t = append(seen, p), p.Elem()
	}
}

func (c *Catalog) byMethods(n *Type, iface *types.Interface) {
	named, _ := types.Unalias(n.Go).(*types.Named)
	switch {
	case isError(n.Go):
		n.Kind = Error
	case !iface.IsMethodSet():
		n.reason = c.format(n.Go) + " is a constraint, not a type of values"
	case named != nil && c.mark(named) == Implemented:
		for m := range iface.Methods() {
			if !c.canSelect(m) {
				n.reason = c.format(n.Go) + " has the unexported method " + m.Name() + ", so only its own package can implement it"
				return
			}
		}
		n.Kind = Interface
		for m := range iface.Methods() {
			n.Methods = append(n.Methods, c.method(named, m, c.signature(m.Signature())))
		}
		slices.SortFunc(n.Methods, byName)
	case iface.Empty():
		n.Kind = Any
	case IsContext(n.Go):
		n.reason = "context.Context crosses only as a function's first parameter"
	case named != nil && named.Obj().Pkg() == c.pkg:
		n.reason = c.format(n.Go) + " is an interface that is not marked //lua:interface"
	}
}

// referent returns the named type that t points to, if t goes by reference.
func (c *Catalog) referent(t types.Type) *types.Named {
	pointer, ok := t.Underlying().(*types.Pointer)
	if !ok {
		return nil
	}
	named, ok := types.Unalias(pointer.Elem()).(*types.Named)
	if ok && c.CanName(named) && (c.mark(named) == Exported || c.base != nil && c.patchedInPlace(named)) {
		return named
	}
	return nil
}

// copiedAsObject reports whether named is an ObjectValue.
func (c *Catalog) copiedAsObject(named *types.Named) bool {
	return isStruct(named) && c.CanName(named) && (c.mark(named) == Exported || c.base != nil && c.lossy(named))
}
