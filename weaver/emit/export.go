package emit

import (
	"go/types"

	"github.com/luaweave/luaweave/analysis"
)

// exports returns the function that lists some exports.
func (f *file) exports(word string, exports []*analysis.Export) string {
	name := f.names.fresh(word)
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
	object := f.qualified(e.Object)
	switch e.Kind {
	case analysis.ExportFunc:
		s := server{Signature: e.Signature.Plain, declared: e.Object.(*types.Func).Signature(), name: e.Package + "." + e.Name, callee: object, flags: e.Flags}
		return "Function: " + f.function(s, title(object))
	case analysis.ExportConst:
		var typeArgument string
		if basic, ok := e.Object.Type().(*types.Basic); ok && basic.Info()&types.IsUntyped != 0 {
			typeArgument = "[" + f.typeName(e.Type.Go) + "]"
		}
		return f.sprintf("Constant: @ConstantOf%s(%s, %s)", typeArgument, object, f.encoder(e.Type))
	}
	fields := "Variable: &" + object + ", Type: " + f.binding(e.Type)
	if e.ReadOnly {
		fields += ", ReadOnly: true"
	}
	return fields
}

// qualified spells the name of something declared at package level.
func (f *file) qualified(object types.Object) string {
	if qualifier := f.imports.qualifier(object.Pkg()); qualifier != "" {
		return qualifier + "." + object.Name()
	}
	return object.Name()
}
