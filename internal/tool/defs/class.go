package defs

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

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
		return w.items(class.Value) + w.fields(class.Fields, bridgecatalog.ToLua) + w.methods(name, class.Methods, bridgecatalog.FromLua) + w.operators(name, class)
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
		doc, s, how := flagged(w.docs.of(w.pkg, m.Func), m.Flags), m.Signature, fromGo
		if way == bridgecatalog.FromLua {
			s, how = s.Plain, served(m.Flags)
		}
		signature := w.function(s, how, []string{"self: " + self}, paramNames(m.Func, m.Signature))
		// A table may implement a method under either of two names.
		twoNames := way == bridgecatalog.ToLua && m.Lower() != m.Func.Name()
		text += field(doc, m.Func.Name(), twoNames || m.Flags&bridgecatalog.Optional != 0, signature)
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

var operatorOfMethod = map[string]string{"Add": "add", "Sub": "sub", "Mul": "mul", "Div": "div", "Neg": "unm"}

// operators annotates the value methods that Lua's arithmetic calls.
func (w *writer) operators(name string, class *bridgecatalog.Class) (text string) {
	for _, m := range class.Methods {
		operator, s := operatorOfMethod[m.Func.Name()], m.Signature
		if operator == "" || len(s.Results) != 1 || s.Err || !types.Identical(s.Results[0].Go, class.Named) ||
			types.NewMethodSet(class.Named).Lookup(m.Func.Pkg(), m.Func.Name()) == nil {
			continue
		}
		if operator == "unm" && len(s.Params) == 0 {
			text += "---@operator unm: " + name + "\n"
		} else if operator != "unm" && len(s.Params) == 1 {
			text += fmt.Sprintf("---@operator %s(%s): %s\n", operator, w.typeOf(s.Params[0], bridgecatalog.FromLua), name)
		}
	}
	return text
}

// constructor returns the type of Go.<package>.<Type>.
func (w *writer) constructor(class *bridgecatalog.Class) string {
	var from string
	if class.Value.Used.Has(bridgecatalog.FromLua) {
		from = "value?: " + w.typeOf(class.Value, bridgecatalog.FromLua)
	}
	result := w.typeOf(class.Pointer, bridgecatalog.ToLua)
	forms := []string{"fun(" + from + "): " + result}

	fields := slices.DeleteFunc(slices.Clone(class.Fields), func(f *bridgecatalog.Field) bool { return f.Embedded })
	var params, constants []string
	if len(fields) > 0 && !slices.ContainsFunc(fields, func(f *bridgecatalog.Field) bool { return f.ReadOnly }) {
		for i, f := range fields {
			params = append(params, paramName(f.Name, fmt.Sprint("arg", i+1))+": "+enclose(w.typeOf(f.Type, bridgecatalog.FromLua)))
		}
		forms = append(forms, "fun("+strings.Join(params, ", ")+"): "+result)
	}
	for _, k := range class.Constants {
		constants = append(constants, key(k.Name(), false)+": "+w.typeOf(class.Value, bridgecatalog.ToLua))
	}
	if constants != nil {
		forms = append(forms, "{ "+strings.Join(constants, ", ")+" }")
	}
	if len(forms) == 1 {
		return forms[0]
	}
	return union(forms...)
}

// enum returns the type of an exported integer type that has constants. Lua may
// give one by its name.
func (w *writer) enum(named *types.Named, constants []*types.Const, way bridgecatalog.Direction) string {
	name := w.name(named, tableFlavor, false)
	var entries, names []string
	for _, k := range constants {
		entries, names = append(entries, fmt.Sprintf("  [%s] = %s,\n", quote(k.Name()), k.Val())), append(names, quote(k.Name()))
	}
	put(w.blocks, w.prefix(named.Obj().Pkg()), name, fmt.Sprintf("%s---@enum %s\nlocal _ = {\n%s}\n\n---@alias %[2]s.name %[4]s\n",
		comment(w.docs.of(w.pkg, named.Obj())), name, strings.Join(entries, ""), strings.Join(names, "|")))
	if way == bridgecatalog.ToLua {
		return name
	}
	return union(name, name+".name", "integer")
}
