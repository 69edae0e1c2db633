package emit

import (
	"fmt"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/analysis"
)

// site writes a site's description and body, and returns its entry in the list of sites.
func (f *file) site(s *analysis.Site) string {
	word := title(s.Func.Name())
	variable, body := f.names.fresh("Site", word), f.names.fresh(word)
	f.Sites[s] = body
	f.later(siteSection, func() {
		fields := []string{"Package: &" + f.pkgVar}
		if s.ModuleParam < 0 {
			fields = append(fields, fmt.Sprintf("Module: %q", s.Module))
		}
		if s.Method != "" {
			fields = append(fields, fmt.Sprintf("Function: %q", s.Method))
		}
		if s.Kind == analysis.Run {
			fields = append(fields, "Run: true")
			if s.Method == "" && len(s.Params) > 0 {
				fields = append(fields, f.sprintf("Globals: @Names{%s}", quoted(s.Params)))
			}
		}
		f.line("var %s = @Site{%s}\n", variable, strings.Join(fields, ", "))
		f.siteBody(s, variable, body)
	})
	return "&" + variable
}

func (f *file) siteBody(s *analysis.Site, variable, body string) {
	declared := s.Func.Signature()
	params := slices.Collect(s.Signature.Go.Params().Variables())
	if s.ModuleParam >= 0 {
		params = slices.Insert(params, s.ModuleParam, declared.Params().At(s.ModuleParam))
	}
	sig := types.NewSignatureType(nil, nil, nil, types.NewTuple(params...), s.Signature.Go.Results(), declared.Variadic())
	names := f.paramNames(declared)

	source := filepath.Base(f.Package.Fset.File(s.Pos).Name())
	f.line("// %s is the body of %s, in %s.", body, s.Func.Name(), strings.ToValidUTF8(strings.Join(strings.Fields(source), " "), "?"))
	if f.Linkname {
		// Linking one name straight to the other fails in package main.
		symbol := f.Package.Types.Path() + "." + s.Func.Name() + ".lua"
		f.imports.blank("unsafe")
		f.line("//\n//go:linkname %s %s\n//go:linkname %s %s", s.Func.Name(), symbol, body, symbol)
		f.guard(f.sprintf("var _ func%s = %s", f.funcType(sig, nil), s.Func.Name()))
	}
	f.line("func %s%s {", body, f.funcType(sig, names))
	target := "&" + variable
	if s.ModuleParam >= 0 {
		target = f.sprintf("@In(%s, %s)", target, names[s.ModuleParam])
		names = slices.Delete(names, s.ModuleParam, s.ModuleParam+1)
	}
	f.line("%s\n}", f.forward(s.Signature, s.Func.Name(), target, names))
}

// paramNames keeps the user's names, where there are any that the body can spare.
func (f *file) paramNames(sig *types.Signature) []string {
	bridge := f.imports.qualifier(bridgePackage)
	var names []string
	for v := range sig.Params().Variables() {
		names = append(names, v.Name())
	}
	for i, name := range names {
		if name == "" || name == "_" || name == bridge {
			for name = fmt.Sprint("arg", i+1); slices.Contains(names, name); {
				name += "_"
			}
			names[i] = name
		}
	}
	return names
}

// callStatement calls a function, and returns its results if it has any.
func callStatement(sig *types.Signature, callee string, args []string) string {
	call := callee + "(" + strings.Join(args, ", ")
	if sig.Variadic() {
		call += "..."
	}
	if sig.Results().Len() > 0 {
		return "return " + call + ")"
	}
	return call + ")"
}
