package emit

import (
	"go/types"

	"github.com/luaweave/luaweave/analysis"
	"github.com/luaweave/luaweave/bridgecatalog"
)

// exports returns the function that lists a group's exports.
func (f *file) exports(exports []*analysis.Export) string {
	name := f.names.fresh("Exports")
	f.later(exportSection, func() {
		f.line("func %s() []@Export {\nreturn []@Export{", name)
		for _, e := range exports {
			f.line("{Package: %q, Path: %q, Name: %q, %s},", e.Package, e.Object.Pkg().Path(), e.Name, f.exported(e))
		}
		f.line("}\n}")
	})
	return name
}

func (f *file) exported(e *analysis.Export) string {
	if e.Kind == analysis.ExportType {
		return "Type: " + f.classBinding(e.Class)
	}
	object := e.Object.Name()
	if qualifier := f.imports.qualifier(e.Object.Pkg()); qualifier != "" {
		object = qualifier + "." + object
	}
	switch e.Kind {
	case analysis.ExportFunc:
		return "Function: " + f.function(e.Signature.Plain, e.Object.(*types.Func), e.Package+"."+e.Name, false, object)
	case analysis.ExportConst:
		var typeArgument string
		if basic, ok := e.Object.Type().(*types.Basic); ok && basic.Info()&types.IsUntyped != 0 {
			typeArgument = "[" + f.typeName(e.Type.Go) + "]"
		}
		return f.sprintf("Constant: @Constant%s(%s, %s)", typeArgument, object, f.encoder(e.Type))
	}
	fields := "Variable: &" + object + ", Type: " + f.binding(e.Type)
	if e.ReadOnly {
		fields += ", ReadOnly: true"
	}
	return fields
}

// function returns the bridge.Function for a declared function or method.
func (f *file) function(s *bridgecatalog.Signature, declared *types.Func, name string, self bool, callee string) string {
	var params []string
	for i := contexts(s); i < declared.Signature().Params().Len(); i++ {
		params = append(params, declared.Signature().Params().At(i).Name())
	}
	return f.sprintf("@NewFunction(%s, %s)", f.served(s, name, self, callee), quoted(params))
}
