package defs

import (
	"go/types"
	"slices"

	"github.com/luaweave/luaweave/bridgecatalog"
)

// define writes a class once. The function members may come back to it.
func (w *writer) define(name, doc string, named *types.Named, members func() string) string {
	if !w.defined[name] {
		w.defined[name] = true
		// A class starts afresh, whatever was being written in place when it was met.
		open := w.open
		w.open = map[*bridgecatalog.Type]bool{}
		put(w.blocks, w.prefix(named.Obj().Pkg()), name, comment(doc)+"---@class "+name+"\n"+members())
		w.open = open
	}
	return name
}

func (w *writer) fields(fields []*bridgecatalog.Field, way bridgecatalog.Direction) (text string) {
	for _, f := range fields {
		text += field(w.docs.of(w.pkg, f.Var()), f.Name, isOptional(f, way), w.typeOf(f.Type, way))
	}
	return text
}

// orPartial returns the type that Lua may give for the class called name: itself, or
// a table with only some of the fields.
func (w *writer) orPartial(name string, named *types.Named, fields []*bridgecatalog.Field) string {
	doc := "A table that Go reads as a " + name + ". Fields that are left out are zero."
	return union(name, w.define(name+".partial", doc, named, func() string { return w.fields(fields, bridgecatalog.FromLua) }))
}

// record returns the type of a named struct that crosses as a table.
func (w *writer) record(n *bridgecatalog.Type, named *types.Named, way bridgecatalog.Direction) string {
	var graph bridgecatalog.Graph
	if len(w.pkg.Hotfixes) > 0 {
		graph.AddType(n)
	}
	name := w.name(named, tableFlavor, slices.ContainsFunc(graph.Classes, func(c *bridgecatalog.Class) bool { return c.Patch }))
	w.define(name, w.docs.of(w.pkg, named.Obj()), named, func() string { return w.fields(n.Fields, bridgecatalog.ToLua) })
	if way == bridgecatalog.ToLua {
		return name
	}
	return w.orPartial(name, named, n.Fields)
}

// object returns the type of an Object or an ObjectValue.
func (w *writer) object(n *bridgecatalog.Type, way bridgecatalog.Direction) string {
	class := n.Class
	name := w.name(class.Named, objectFlavor, class.Patch)
	w.define(name, w.docs.of(w.pkg, class.Named.Obj()), class.Named, func() string {
		return w.items(class.Value) + w.fields(class.Fields, bridgecatalog.ToLua) + w.methods(name, class.Methods, bridgecatalog.FromLua)
	})
	if way == bridgecatalog.ToLua || class.Value.Fields == nil {
		return name
	}
	return w.orPartial(name, class.Named, class.Value.Fields)
}

// items returns the field that indexes an object of a slice, array or map type.
func (w *writer) items(n *bridgecatalog.Type) string {
	key := "integer"
	switch {
	case !n.Used.Has(bridgecatalog.ToLua):
		return ""
	case n.Kind == bridgecatalog.Map:
		key = w.typeOf(n.Key, bridgecatalog.ToLua)
	case n.Kind != bridgecatalog.Slice && n.Kind != bridgecatalog.Array:
		return ""
	}
	return "---@field [" + key + "] " + w.typeOf(n.Elem, bridgecatalog.ToLua) + "\n"
}

func (w *writer) methods(self string, methods []*bridgecatalog.Method, way bridgecatalog.Direction) (text string) {
	for _, m := range methods {
		doc := w.docs.of(w.pkg, m.Func)
		signature := w.function(m.Signature, way, []string{"self: " + self}, paramNames(m.Func, m.Signature))
		// A table may implement a method under either of two names.
		twoNames := way == bridgecatalog.ToLua && m.Lower() != m.Func.Name()
		text += field(doc, m.Func.Name(), twoNames, signature)
		if twoNames {
			text += field(doc, m.Lower(), true, signature)
		}
	}
	return text
}

// iface returns the type of a table that implements an interface.
func (w *writer) iface(n *bridgecatalog.Type) string {
	named := types.Unalias(n.Go).(*types.Named)
	name := w.name(named, tableFlavor, false)
	return w.define(name, w.docs.of(w.pkg, named.Obj()), named, func() string { return w.methods(name, n.Methods, bridgecatalog.ToLua) })
}
