package emit

import (
	"go/types"
	"strings"

	"github.com/luaweave/luaweave/bridgecatalog"
)

// binding returns the bridge.Binding of a field, an element or a variable.
func (f *file) binding(n *bridgecatalog.Type) string {
	switch {
	case n.Kind == bridgecatalog.ObjectValue:
		return f.sprintf("@Class[%s]()", f.typeName(n.Go))
	case !f.Package.Catalog.CanName(n.Go):
		return f.sprintf("@Unnamed()")
	}
	return f.sprintf("@Bind[%s](%s)", f.typeName(n.Go), f.declare(key{role: "Type", node: n}, f.word(n.Go), typeSection, func(name string) {
		f.line("func %s() *@Type {\nreturn &@Type{\nName: %q,", name, display(n.Go))
		f.describe(n, n.Go)
		if n.Kind == bridgecatalog.Struct {
			f.describeFields(n.Go, n.Fields)
		}
		f.line("}\n}")
	}))
}

// classBinding returns the bridge.Binding that defines a class.
func (f *file) classBinding(class *bridgecatalog.Class) string {
	goType := f.typeName(class.Named)
	return f.sprintf("@Bind[%s](%s)", goType, f.declare(key{role: "Class", class: class}, f.word(class.Named), typeSection, func(name string) {
		f.line("func %s() *@Type {\nreturn &@Type{\nName: %q,\nClass: true,", name, display(class.Named))
		f.describe(class.Value, class.Named)
		if _, ok := class.Named.Underlying().(*types.Struct); ok {
			f.describeFields(class.Named, class.Fields)
		}
		f.list("Methods: []*@Function", each(class.Methods, func(m *bridgecatalog.Method) string {
			name := m.Func.Name()
			s := server{m.Signature.Plain, m.Func.Signature(), display(class.Named) + "." + name, name, goType, m.Flags}
			return f.function(s, f.word(class.Named)+title(name))
		}))
		f.list("Constants: []@Constant", each(class.Constants, func(k *types.Const) string {
			return f.sprintf("{Name: %q, Value: %s}", k.Name(), f.qualified(k))
		}))
		f.line("}\n}")
	}))
}

// list writes a field that is a slice, unless that has no items.
func (f *file) list(field string, items []string) {
	if len(items) > 0 {
		f.line(field+"{\n%s,\n},", strings.Join(items, ",\n"))
	}
}

// describe writes the fields of a bridge.Type for a node's codecs, and the way to its elements.
func (f *file) describe(n *bridgecatalog.Type, goType types.Type) {
	encoder, decoder, name := "nil", "nil", f.typeName(goType)
	if n.Used.Has(bridgecatalog.FromLua) {
		decoder = f.decoder(n)
	}
	if n.Used.Has(bridgecatalog.ToLua) {
		encoder = f.encoder(n)
	}
	f.line("Codec: @Codec[%s](%s, %s),", name, encoder, decoder)
	if !n.Used.Has(bridgecatalog.ToLua) {
		return
	}
	switch n.Kind {
	case bridgecatalog.Pointer, bridgecatalog.Slice, bridgecatalog.Array:
		f.line("Elem: %s,", f.binding(n.Elem))
	case bridgecatalog.Map:
		// A key that cannot come back from Lua cannot be looked up.
		if key := n.Key.For(bridgecatalog.FromLua); key.Kind != bridgecatalog.Invalid {
			f.line("Elem: %s,\nKey: @KeyCodec[%s](%s, %s),", f.binding(n.Elem), name, f.encoder(n.Key), f.decoder(key))
		}
	}
}

func (f *file) describeFields(goType types.Type, fields []*bridgecatalog.Field) {
	f.guardStruct(goType, fields)
	f.line("Struct: true,")
	f.list("Fields: []@Field", each(fields, func(field *bridgecatalog.Field) string {
		text := f.sprintf("Name: %q, Type: %s", field.Name, f.binding(field.Type))
		if field.ReadOnly {
			text += ", ReadOnly: true"
		}
		if field.Embedded {
			text += ", Embedded: true"
		}
		selector, pointers := f.selector(field)
		address := " return &" + selector + " "
		if len(pointers) > 0 {
			absent := strings.Join(each(pointers, func(p string) string { return p + " == nil" }), " || ")
			address = "\nif " + absent + " {\nreturn nil\n}\n" + address + "\n"
			text += f.sprintf(", Prepare: @Preparing(func($p *%s) {\n%s})", f.typeName(goType), f.allocations(pointers))
		}
		return f.sprintf("{%s, Address: @AddressOf(func($p *%s) @Address {%s})}", text, f.typeName(goType), address)
	}))
}
