package emit

import (
	"slices"

	"github.com/luaweave/luaweave/analysis"
	"github.com/luaweave/luaweave/bridgecatalog"
)

// loader returns an interface's entry in the list for siteregistry.Load.
func (f *file) loader(i *analysis.Interface) string {
	return f.sprintf("@NewLoader(&%s, %s, %s, %s)", f.interfaceVariable(i.Type), f.adapt(i.Type), f.encoder(i.Type), f.decoder(i.Type))
}

func (f *file) interfaceVariable(n *bridgecatalog.Type) string {
	return f.declare(key{role: "Interface", node: n}, f.word(n.Go), codecSection, func(name string) {
		f.line("var %s = @Interface{Name: %q, Methods: []@Site{", name, display(n.Go))
		for _, m := range n.Methods {
			var optional string
			if m.Flags&bridgecatalog.Optional != 0 {
				optional = ", Optional: true"
			}
			f.line("{Function: %q, Lower: %q%s},", m.Func.Name(), m.Lower(), optional)
		}
		f.line("}}")
	})
}

// tableField names the field of an adapter, which must differ from its methods.
func tableField(n *bridgecatalog.Type) string {
	field := "table"
	for slices.ContainsFunc(n.Methods, func(m *bridgecatalog.Method) bool { return m.Func.Name() == field }) {
		field += "_"
	}
	return field
}

// adapter returns the type by which a Lua table implements an interface.
func (f *file) adapter(n *bridgecatalog.Type) string {
	return f.declare(key{role: "Table", node: n}, f.word(n.Go), codecSection, func(name string) {
		f.line("// %s is a Lua table that implements %s.", name, f.word(n.Go))
		f.line("type %s struct{ %s *@Implementation }", name, tableField(n))
		for _, m := range n.Methods {
			f.withParams(m.Func.Signature(), f.results(m.Signature.Go), func(names []string) {
				c := newCall(m.Signature, display(n.Go)+"."+m.Func.Name(), f.word(n.Go)+title(m.Func.Name()), names)
				c.target = f.sprintf("$t.%s.Method(%q)", tableField(n), m.Func.Name())
				f.line("\nfunc ($t %s) %s(%s) %s {", name, m.Func.Name(), f.params(m.Signature.Go, names), f.callResults(m.Signature))
				f.callBody(c)
				f.line("}")
			})
		}
	})
}

func (f *file) adapt(n *bridgecatalog.Type) string {
	return f.declare(key{role: "Adapt", node: n}, f.word(n.Go), codecSection, func(name string) {
		f.line("func %s($t *@Implementation) %s { return %s{$t} }", name, f.typeName(n.Go), f.adapter(n))
	})
}

// encodeInterface gives the methods of a Go value to Lua, if Lua can call them all.
func (f *file) encodeInterface(n *bridgecatalog.Type) {
	f.line("$value := *$p\nif $value == nil {\nreturn $c.Nil()\n}")
	f.write("return @EncodeInterface($c, $value, &%s, ", f.interfaceVariable(n))
	var servers []server
	for _, m := range n.Methods {
		s, faults := f.Package.Catalog.Signature(m.Func.Signature(), bridgecatalog.FromLua)
		if faults != nil {
			f.line("nil)")
			return
		}
		name := m.Func.Name()
		servers = append(servers, server{Signature: s.Plain, declared: m.Func.Signature(), name: display(n.Go) + "." + name, callee: f.local("value") + "." + name})
	}
	f.line("func() []*@Function {\nreturn []*@Function{")
	for i, s := range servers {
		f.write("@NewMethod(")
		f.closure(s, f.word(n.Go)+title(n.Methods[i].Func.Name()), true)
		f.line("}),")
	}
	f.line("}\n})")
}
