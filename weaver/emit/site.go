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
		f.line("var %s = @Site{%s}\n", variable, strings.Join(f.siteFields(s), ", "))
		f.siteBody(s, variable, body)
	})
	return "&" + variable
}

func (f *file) siteFields(s *analysis.Site) []string {
	fields := []string{"Package: &" + f.pkgVar}
	add := func(wanted bool, field string) {
		if wanted {
			fields = append(fields, field)
		}
	}
	add(s.ModuleParam < 0, fmt.Sprintf("Module: %q", s.Module))
	add(s.Method != "" && s.MethodParam < 0, fmt.Sprintf("Function: %q", s.Method))
	add(s.Signature.Registry, "TakesRegistry: true")
	add(s.TakesScript(), "TakesScript: true")
	add(s.MethodParam >= 0 && s.Signature.Variadic, "TakesFunction: true, Arguments: -1")
	add(s.MethodParam >= 0 && !s.Signature.Variadic, fmt.Sprintf("TakesFunction: true, Arguments: %d", len(s.Signature.Params)))
	add(s.Kind != analysis.Invoke, "Run: true")
	add(s.Kind == analysis.Config, "Config: true")
	add(s.Kind != analysis.Invoke && s.Method == "" && len(s.Params) > 0, f.sprintf("Globals: @Names{%s}", quoted(s.Params)))
	return fields
}

// siteSignature returns a site's signature, with its types as the catalog spells them.
func siteSignature(s *analysis.Site) *types.Signature {
	declared, crossing := s.Func.Signature(), s.Signature.Go
	params := slices.Collect(declared.Params().Variables())
	for i, index := range s.Indexes {
		if !slices.Contains(s.AsJSON, index) {
			params[index] = crossing.Params().At(leading(s.Signature) + i)
		}
	}
	return types.NewSignatureType(nil, nil, nil, types.NewTuple(params...), crossing.Results(), declared.Variadic())
}

func (f *file) siteBody(s *analysis.Site, variable, body string) {
	sig := siteSignature(s)
	source := filepath.Base(f.Package.Fset.File(s.Pos).Name())
	f.line("// %s is the body of %s, in %s.", body, s.Func.Name(), strings.ToValidUTF8(strings.Join(strings.Fields(source), " "), "?"))
	if f.Linkname {
		// Linking one name straight to the other fails in package main.
		symbol := f.Package.Types.Path() + "." + s.Func.Name() + ".lua"
		f.imports.blank("unsafe")
		f.line("//\n//go:linkname %s %s\n//go:linkname %s %s", s.Func.Name(), symbol, body, symbol)
		f.guard(f.sprintf("var _ func(%s) (%s) = %s", f.params(sig, nil), strings.Join(f.results(sig), ", "), s.Func.Name()))
	}
	f.withParams(s.Func.Signature(), f.results(sig), func(names []string) {
		f.line("func %s(%s) %s {", body, f.params(sig, names), f.callResults(s.Signature))
		f.callBody(f.siteCall(s, variable, names))
		f.line("}")
	})
}

func (f *file) siteCall(s *analysis.Site, variable string, names []string) call {
	c := call{Signature: s.Signature, user: s.Func.Name(), word: title(s.Func.Name()), site: variable, raise: s.Raise}
	for i, index := range s.Indexes {
		if c.args = append(c.args, names[index]); slices.Contains(s.AsJSON, index) {
			c.json = append(c.json, i)
		}
	}
	if c.Context {
		c.ctx = names[0]
	}
	if c.Registry {
		c.registry = names[leading(c.Signature)-1]
	}
	if s.TakesScript() {
		c.fields += ", Script: " + names[s.ModuleParam]
	} else if s.ModuleParam >= 0 {
		c.fields += f.sprintf(", Module: @Name(%s)", names[s.ModuleParam])
	}
	if s.MethodParam >= 0 {
		c.fields += f.sprintf(", Function: @Name(%s)", names[s.MethodParam])
	}
	if s.Kind == analysis.Config {
		c.modes = []string{"@Config"}
	} else if s.Strict {
		c.modes = []string{"@Strict"}
	}
	if s.JSON && slices.ContainsFunc(c.Results, hasJSONForm) {
		c.modes = append(c.modes, "@AsJSON")
	}
	return c
}
