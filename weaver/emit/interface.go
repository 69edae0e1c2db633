package emit

import (
	"slices"
	"strings"

	"github.com/luaweave/luaweave/analysis"
	"github.com/luaweave/luaweave/bridgecatalog"
)

// loader returns an interface's entry in the list for siteregistry.Load.
func (f *file) loader(i *analysis.Interface) string {
	return f.sprintf("@NewLoader(&%s, %s)", f.interfaceVariable(i.Type), f.adapt(i.Type))
}

func (f *file) interfaceVariable(n *bridgecatalog.Type) string {
	return f.declare(key{role: "Interface", node: n}, f.word(n.Go), codecSection, func(name string) {
		f.line("var %s = @Interface{Name: %q, Methods: []@Site{", name, display(n.Go))
		for _, m := range n.Methods {
			f.line("{Function: %q, Lower: %q},", m.Func.Name(), m.Lower())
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
		for i, m := range n.Methods {
			args, target := f.arguments(m.Signature), f.sprintf("$t.%s.Method(%d)", tableField(n), i)
			f.line("\nfunc ($t %s) %s%s {", name, m.Func.Name(), f.funcType(m.Signature.Go, args))
			f.line("%s\n}", f.forward(m.Signature, display(n.Go)+"."+m.Func.Name(), target, args))
		}
	})
}

func (f *file) adapt(n *bridgecatalog.Type) string {
	return f.declare(key{role: "Adapt", node: n}, f.word(n.Go), codecSection, func(name string) {
		f.line("func %s($t *@Implementation) %s { return %s{$t} }", name, f.typeName(n.Go), f.adapter(n))
	})
}

func (f *file) encodeInterface(n *bridgecatalog.Type) {
	f.line("$value := *$p\nif $value == nil {\nreturn $c.Nil()\n}")
	from := "nil"
	if n.Used.Has(bridgecatalog.FromLua) {
		f.line("$t, _ := $value.(%s)", f.adapter(n))
		from = f.sprintf("$t.%s", tableField(n))
	}
	f.line("return $c.Implementation($value, %s, &%s, %s)", from, f.interfaceVariable(n), f.goMethods(n))
}

// goMethods returns the function that makes the methods of a Go value of an
// interface type for Lua, or nil if Lua cannot call them all.
func (f *file) goMethods(n *bridgecatalog.Type) string {
	var served []*bridgecatalog.Signature
	for _, m := range n.Methods {
		s, faults := f.Package.Catalog.Signature(m.Func.Signature(), bridgecatalog.FromLua)
		if faults != nil {
			return "nil"
		}
		served = append(served, s.Plain)
	}
	var b strings.Builder
	for i, m := range n.Methods {
		name := m.Func.Name()
		b.WriteString(f.sprintf("@NewCallback(%s),\n", f.served(served[i], display(n.Go)+"."+name, true, f.sprintf("@Ignoring($c, $value).%s", name))))
	}
	return f.sprintf("func() []*@Function {\nreturn []*@Function{\n%s}\n}", b.String())
}
