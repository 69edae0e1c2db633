package emit

import (
	"strconv"
	"strings"

	"github.com/luaweave/luaweave/analysis"
)

// writePackage writes the group's declarations, and what makes them known to the
// run time.
func (f *file) writePackage() {
	in := map[*analysis.Decl]bool{}
	for _, d := range f.Decls {
		in[d] = true
	}
	p := f.Package
	first := f.pkgVar == ""
	if first {
		f.pkgVar = f.names.fresh("Package")
	}
	f.line(`var _ @Format3 = "this file is from another version of luaweave: run luaweave generate"`)
	if !f.Native {
		f.line(`var _ @WithoutStubs = "this package has no C stubs: run luaweave generate -native"`)
	}

	var fixed, declared []string // the fields of the package's variable, and of its declarations
	for _, s := range selected(in, p.Scripts, func(s *analysis.Scripts) *analysis.Decl { return &s.Decl }) {
		if len(s.Files) == 0 || !s.Embedded {
			continue
		}
		if folder := f.embed(s); first && len(fixed) == 0 {
			fixed = append(fixed, folder)
		} else {
			declared = append(declared, folder)
		}
	}
	if p.Registry != nil && in[&p.Registry.Decl] {
		if variable := f.registry(p.Registry.Var.Name()); first {
			fixed = append(fixed, variable)
		} else {
			declared = append(declared, variable)
		}
	}
	if first {
		f.line("\nvar %s = @Package{\nPath: %q,\n%s\n}", f.pkgVar, p.Types.Path(), strings.Join(fixed, "\n"))
	}

	list := func(field, elemType string, items []string) {
		if len(items) > 0 {
			declared = append(declared, field+": []"+elemType+"{\n"+strings.Join(items, ",\n")+",\n},")
		}
	}
	sites := selected(in, p.Sites, func(s *analysis.Site) *analysis.Decl { return &s.Decl })
	interfaces := selected(in, p.Interfaces, func(i *analysis.Interface) *analysis.Decl { return &i.Decl })
	hotfixes := selected(in, p.Hotfixes, func(h *analysis.Hotfix) *analysis.Decl { return &h.Decl })
	exports := selected(in, p.Exports, func(e *analysis.Export) *analysis.Decl { return &e.Decl })
	list("Sites", f.sprintf("*@Site"), each(sites, f.site))
	list("Interfaces", f.sprintf("@Loader"), each(interfaces, f.loader))
	if len(exports) > 0 {
		declared = append(declared, "Exports: "+f.exports("Exports", exports)+",")
	}
	f.line("\nvar _ = %s.Declare(@Declarations{\n%s\n})", f.pkgVar, strings.Join(declared, "\n"))
	if len(hotfixes) > 0 {
		f.hotfixes(hotfixes)
	}
}

// registry returns the field that names the registry's variable.
func (f *file) registry(name string) string {
	holder := f.names.fresh("Holder")
	f.later(packageSection, func() {
		f.line("type %s struct{}\n\nfunc (%[1]s) Registry() *@Registry { return (*@Registry)(%[2]s) }", holder, name)
	})
	return f.sprintf("Registry: @Variable{Name: %q, Get: func() @AnyRegistry { return @Holder(%s{}).Registry() }},", name, holder)
}

// globs makes a file's name a go:embed pattern that matches only itself.
var globs = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

// embed embeds a folder's scripts, and returns the field that names them.
func (f *file) embed(s *analysis.Scripts) string {
	name := f.names.fresh("Scripts")
	f.line("")
	for _, file := range s.Files {
		f.line("//go:embed %s", strconv.Quote(globs.Replace(file)))
	}
	f.line("var %s %s.FS", name, f.imports.qualifier(embedPackage))
	return f.sprintf("Scripts: @Folder{Files: &%s, Root: %q},", name, s.Dir)
}

func each[T any](items []T, text func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return texts
}

func quoted(names []string) string { return strings.Join(each(names, strconv.Quote), ", ") }
