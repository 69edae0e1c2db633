package bridgecatalog

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/internal/fields"
)

// class returns the interned class of named, which has no members until it is filled.
func (c *Catalog) class(named *types.Named) *Class {
	if class, ok := c.classes.At(named).(*Class); ok {
		return class
	}
	if c.base != nil && c.mark(named) == Exported {
		if class := c.base.class(named); !c.differs(class.Pointer, map[*Type]bool{}) {
			return class
		}
	}
	class := &Class{Named: named, Patch: c.base != nil, catalog: c}
	class.Pointer = &Type{Go: types.NewPointer(named), Kind: Object, Class: class}
	c.classes.Set(named, class)
	return class
}

// fill finds the members that can cross. It must not run while a node is being
// made, since it needs finished graphs.
func (class *Class) fill() {
	if class.filled {
		return
	}
	class.filled = true
	c := class.catalog
	class.Value, class.Constants = c.node(class.Named), c.constants(class.Named)

	if s, ok := class.Named.Underlying().(*types.Struct); ok {
		for _, v := range fields.Reachable(s, c.declared(class.Patch)) {
			f := c.field(s, v)
			crosses := c.directions(f.Type)
			if crosses.Has(FromLua) && class.Value.Kind == ObjectValue {
				class.Value.Fields = append(class.Value.Fields, f)
			}
			if crosses.Has(ToLua) {
				f.ReadOnly = !crosses.Has(FromLua)
				class.Fields = append(class.Fields, f)
			} else if !f.Embedded {
				class.Omitted = append(class.Omitted, Omission{f.Var(), c.check(f.Type, ToLua)})
			}
		}
	}

	for _, method := range c.methods(class.Named) {
		if !method.Exported() && !class.Patch {
			continue
		}
		s := c.signature(method.Signature()).Plain
		if slices.ContainsFunc(class.Fields, func(f *Field) bool { return f.Name == method.Name() }) {
			class.Omitted = append(class.Omitted, Omission{method, "a field has that name in Lua"})
		} else if faults := c.checkSignature(s, FromLua); faults != nil {
			class.Omitted = append(class.Omitted, Omission{method, Explain(method.Signature(), faults...)})
		} else {
			class.Methods = append(class.Methods, c.method(class.Named, method, s))
		}
	}
	slices.SortFunc(class.Methods, byName)
}

// methods returns the methods of *named that the catalog's package can call.
func (c *Catalog) methods(named *types.Named) []*types.Func {
	var methods []*types.Func
	for selection := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		if m := selection.Obj().(*types.Func); c.canSelect(m) && !c.testOnly(m, named) {
			methods = append(methods, m)
		}
	}
	return c.withoutLater(methods)
}

// Explain returns the faults of sig as one line that names the parts at fault.
func Explain(sig *types.Signature, faults ...*Fault) string {
	clauses := make([]string, len(faults))
	for i, f := range faults {
		switch {
		case f.Result >= 0:
			clauses[i] = fmt.Sprintf("result %d: %s", f.Result+1, f.Message)
		case sig.Params().At(f.Param).Name() != "" && sig.Params().At(f.Param).Name() != "_":
			clauses[i] = fmt.Sprintf("parameter %s: %s", sig.Params().At(f.Param).Name(), f.Message)
		default:
			clauses[i] = fmt.Sprintf("parameter %d: %s", f.Param+1, f.Message)
		}
	}
	return strings.Join(clauses, "; ")
}
