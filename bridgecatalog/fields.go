package bridgecatalog

import (
	"go/types"
	"reflect"
	"slices"

	"github.com/luaweave/luaweave/internal/fields"
)

func (c *Catalog) byFields(n *Type, s *types.Struct) {
	visible := c.visible(s, false)
	switch {
	case len(visible) == 0 && s.NumFields() > 0:
		n.reason = c.format(n.Go) + " has no field that Lua can see"
	case c.base != nil && c.hides(s):
		n.reason = c.format(n.Go) + " has hidden fields, which a patch would lose; give the type a name"
	default:
		n.Kind = Struct
		for _, v := range visible {
			n.Fields = append(n.Fields, c.field(s, v))
		}
	}
}

// visible applies the rule for fields to s. With private, the unexported fields
// of the catalog's package count as exported.
func (c *Catalog) visible(s *types.Struct, private bool) []fields.Field {
	return fields.Visible(s, c.declared(private))
}

func (c *Catalog) declared(private bool) func(*types.Struct) []fields.Declared[*types.Struct] {
	return func(s *types.Struct) []fields.Declared[*types.Struct] {
		declared := make([]fields.Declared[*types.Struct], s.NumFields())
		for i := range declared {
			v := s.Field(i)
			declared[i] = fields.Declared[*types.Struct]{
				Name:     v.Name(),
				Tag:      reflect.StructTag(s.Tag(i)),
				Exported: v.Exported() || private && v.Pkg() == c.pkg && v.Name() != "_",
				Embeds:   embedded(v),
			}
		}
		return declared
	}
}

// embedded returns the struct that the field embeds, directly or by pointer, or nil.
func embedded(v *types.Var) *types.Struct {
	if !v.Embedded() {
		return nil
	}
	t := v.Type()
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	s, _ := t.Underlying().(*types.Struct)
	return s
}

// field makes the Field of s that v describes. Its Type is Invalid if the
// catalog's package has no selector for it.
func (c *Catalog) field(s *types.Struct, v fields.Field) *Field {
	f := &Field{Name: v.Name, OmitEmpty: v.OmitEmpty, Required: v.Required, Embedded: v.Embedded}
	var (
		from    types.Type = s // the type of the selector so far
		skipped int            // how many steps it has yet to be promoted through
		barrier *types.Var
	)
	for depth, i := range v.Index {
		step := s.Field(i)
		s = embedded(step)
		if !c.canSelect(step) && depth == len(v.Index)-1 { // an embedded struct with a tag
			barrier = step
		} else if !c.canSelect(step) {
			// Nothing outside its package can test such a pointer for nil, or set it.
			if _, ok := types.Unalias(step.Type()).(*types.Pointer); ok {
				barrier = step
			}
			skipped++
			continue
		}
		if skipped > 0 {
			if found, index, _ := types.LookupFieldOrMethod(from, true, c.pkg, step.Name()); found != step || len(index) != skipped+1 {
				barrier = step
			}
		}
		f.Path, from, skipped = append(f.Path, step), step.Type(), 0
	}
	if barrier != nil {
		f.Type = &Type{Go: f.Var().Type(), reason: "only package " + barrier.Pkg().Name() + " can reach it, through an unexported embedded struct"}
	} else {
		f.Type = c.node(f.Var().Type())
	}
	return f
}

// hides reports whether s has a field, other than a blank one, that a table lacks.
func (c *Catalog) hides(s *types.Struct) bool {
	visible := c.visible(s, false)
	var walk func(s *types.Struct, prefix []int) bool
	walk = func(s *types.Struct, prefix []int) bool {
		for i := range s.NumFields() {
			index := append(slices.Clip(prefix), i)
			at := slices.IndexFunc(visible, func(f fields.Field) bool {
				return len(f.Index) >= len(index) && slices.Equal(f.Index[:len(index)], index)
			})
			switch v := s.Field(i); {
			case v.Name() == "_":
			case at < 0, len(visible[at].Index) > len(index) && walk(embedded(v), index):
				return true
			}
		}
		return false
	}
	return walk(s, nil)
}
