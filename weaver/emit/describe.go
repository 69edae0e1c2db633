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
		f.line("func %s() *@Type {", name)
		f.describe(n, n.Go)
		if n.Kind == bridgecatalog.Struct {
			f.describeFields(n.Go, n.Fields)
		}
		f.line("return $t\n}")
	}))
}

// classBinding returns the bridge.Binding that defines a class.
func (f *file) classBinding(class *bridgecatalog.Class) string {
	goType := f.typeName(class.Named)
	return f.sprintf("@Bind[%s](%s)", goType, f.declare(key{role: "Class", class: class}, f.word(class.Named), typeSection, func(name string) {
		f.line("func %s() *@Type {", name)
		f.describe(class.Value, class.Named)
		f.line("$t.Class = true")
		if _, ok := class.Named.Underlying().(*types.Struct); ok {
			f.describeFields(class.Named, class.Fields)
		}
		if len(class.Methods) > 0 {
			f.line("$t.Methods = []*@Function{")
			for _, m := range class.Methods {
				callee := f.sprintf("@Self[%s]($c).%s", goType, m.Func.Name())
				f.line("%s,", f.function(m.Signature, m.Func, display(class.Named)+"."+m.Func.Name(), true, callee))
			}
			f.line("}")
		}
		f.line("return $t\n}")
	}))
}

// describe declares t, with a node's codecs and the way to its elements.
func (f *file) describe(n *bridgecatalog.Type, goType types.Type) {
	encoder, decoder, stub, name := "nil", "nil", "nil", f.typeName(goType)
	if n.Used.Has(bridgecatalog.FromLua) {
		decoder = f.decoder(n)
		if store := f.storeStub(n); store != "" {
			stub = "&" + store
		}
	}
	if n.Used.Has(bridgecatalog.ToLua) {
		encoder = f.encoder(n)
	}
	f.line("$t := @Describe[%s](%q, %s, %s, %s)", name, display(goType), encoder, decoder, stub)
	if !n.Used.Has(bridgecatalog.ToLua) {
		return
	}
	switch n.Kind {
	case bridgecatalog.Pointer:
		f.line("@DescribePointer[%s]($t, %s)", name, f.binding(n.Elem))
	case bridgecatalog.Slice:
		f.line("@DescribeSlice[%s]($t, %s)", name, f.binding(n.Elem))
	case bridgecatalog.Array:
		if f.Package.Catalog.CanName(n.Elem.Go) {
			f.line("@DescribeArray($t, %s, func($p *%s) []%s { return $p[:] })", f.binding(n.Elem), name, f.typeName(n.Elem.Go))
		}
	case bridgecatalog.Map:
		// A key that cannot come back from Lua cannot be looked up.
		if key := n.Key.For(bridgecatalog.FromLua); key.Kind != bridgecatalog.Invalid {
			f.line("@DescribeMap[%s]($t, %s, %s, %s)", name, f.binding(n.Elem), f.encoder(n.Key), f.decoder(key))
		}
	}
}

func (f *file) describeFields(goType types.Type, fields []*bridgecatalog.Field) {
	f.guardStruct(goType, fields)
	f.line("$t.Struct = true")
	if len(fields) == 0 {
		return
	}
	f.line("$t.Fields = []@Field{")
	for _, field := range fields {
		selector, pointers := f.selector(field)
		address, prepare := " return &"+selector+" ", "nil"
		if len(pointers) > 0 {
			absent := strings.Join(each(pointers, func(p string) string { return p + " == nil" }), " || ")
			address = "\nif " + absent + " {\nreturn nil\n}\n" + address + "\n"
			if !field.ReadOnly {
				prepare = f.sprintf("func($p *%s) {\n%s}", f.typeName(goType), f.allocations(pointers))
			}
		}
		text := f.sprintf("@FieldOf(%q, %s, func($p *%s) @Address {%s}, %s)", field.Name, f.binding(field.Type), f.typeName(goType), address, prepare)
		if field.ReadOnly {
			text = f.sprintf("@ReadOnly(%s)", text)
		}
		f.line("%s,", text)
	}
	f.line("}")
}
