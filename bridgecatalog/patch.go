package bridgecatalog

import (
	"go/types"
	"slices"

	"github.com/luaweave/luaweave/internal/fields"
)

// textual reports whether t crosses as text both ways, as time.Time does.
func (c *Catalog) textual(t types.Type) bool {
	marshalers := c.marshalers(t)
	return marshalers != nil && marshalers[0] == marshaler{Text, Both}
}

// patchedInPlace reports whether patches get a pointer to named by reference.
func (c *Catalog) patchedInPlace(named *types.Named) bool {
	return isStruct(named) && !isReflected(named) && !isHandle(named) && (named.Obj().Pkg() == c.pkg || !c.textual(named))
}

// lossy reports whether a struct could come back changed from a patch that only
// hands it to the Go body. JSON methods are free to leave fields out, and often do.
func (c *Catalog) lossy(t types.Type) bool {
	s, ok := t.Underlying().(*types.Struct)
	return ok && !isHandle(t) && !c.textual(t) && (c.marshalers(t) != nil || c.hides(s))
}

// differs reports whether patches see n, a node of the base catalog, or anything
// that it reaches, in another way than other scripts do.
func (c *Catalog) differs(n *Type, seen map[*Type]bool) bool {
	if n == nil || seen[n] {
		return false
	}
	seen[n] = true
	switch n.Kind {
	case Reflected, Handle, Interface: // an interface has one implementation, whoever uses it
		return false
	case Object, ObjectValue:
		return c.classDiffers(n.Class, seen)
	case Func:
		return c.signatureDiffers(n.Signature, seen)
	}
	return c.referent(n.Go) != nil || c.lossy(n.Go) ||
		c.differs(n.Elem, seen) || c.differs(n.Fallback, seen) ||
		slices.ContainsFunc(n.Fields, func(f *Field) bool { return c.differs(f.Type, seen) })
}

func (c *Catalog) signatureDiffers(s *Signature, seen map[*Type]bool) bool {
	return slices.ContainsFunc(slices.Concat(s.Params, s.Plain.Results), func(n *Type) bool { return c.differs(n, seen) })
}

func (c *Catalog) classDiffers(class *Class, seen map[*Type]bool) bool {
	class.fill()
	if s, ok := class.Named.Underlying().(*types.Struct); ok {
		same := func(a, b fields.Field) bool { return slices.Equal(a.Index, b.Index) }
		if !slices.EqualFunc(c.visible(s, false), c.visible(s, true), same) {
			return true
		}
	}
	return len(class.Omitted) > 0 || len(c.methods(class.Named)) != len(class.Methods) ||
		c.differs(class.Value, seen) ||
		slices.ContainsFunc(class.Fields, func(f *Field) bool { return c.differs(f.Type, seen) }) ||
		slices.ContainsFunc(class.Methods, func(m *Method) bool { return c.signatureDiffers(m.Signature, seen) })
}
