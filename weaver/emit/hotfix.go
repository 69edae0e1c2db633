package emit

import (
	"go/types"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/analysis"
	"github.com/luaweave/luaweave/bridgecatalog"
)

// hotfixes writes what makes a group's targets known, and what their patches see.
func (f *file) hotfixes(hotfixes []*analysis.Hotfix) {
	fields := []string{"Package: &" + f.pkgVar + ","}
	var functions []*analysis.Export
	if !f.Linkname {
		functions = f.Package.PatchFunctions(hotfixes[0].Test)
	}
	fields = append(fields, f.sprintf("Targets: []*@Hotfix{\n%s,\n},", strings.Join(each(hotfixes, f.hotfix), ",\n")))
	if name := f.patchClasses(hotfixes, functions); name != "" {
		fields = append(fields, "Classes: "+name+",")
	}
	if functions != nil {
		fields = append(fields, "Functions: "+f.exports("PatchFunctions", functions)+",")
	}
	f.line("\nvar _ = @DeclareHotfixes(@Hotfixes{\n%s\n})", strings.Join(fields, "\n"))
}

// hotfix writes what a prologue uses, and returns the entry in the list of targets.
func (f *file) hotfix(h *analysis.Hotfix) string {
	_, word, _ := strings.Cut(h.Target, ".")
	word = title(word)
	guard := f.names.fresh("Hotfix", word)
	f.later(siteSection, func() { f.line("var %s = @Hotfix{Package: &%s, Name: %q}", guard, f.pkgVar, h.Target) })
	if f.Linkname {
		return "&" + guard
	}

	patch, describe, body := f.names.fresh("Patch", word), f.names.fresh("Variables", word), h.Func.Name()
	f.Hotfixes[h] = Prologue{Guard: guard, Call: patch}
	f.later(siteSection, func() { f.writePatch(h, guard, patch) })
	f.later(typeSection, func() { f.describeVariables(h, describe) })
	if recv := h.Func.Signature().Recv(); recv != nil {
		body = "(" + f.typeName(recv.Type()) + ")." + body
	}
	return f.sprintf("%s.Woven(@Body{Func: %s, Types: %s})", guard, body, describe)
}

// writePatch writes the function that the prologue calls. It is never inlined, so
// that only its own copies of the arguments move to the heap.
func (f *file) writePatch(h *analysis.Hotfix, guard, name string) {
	sig := h.Signature.Go
	if recv := h.Func.Signature().Recv(); recv != nil {
		params := slices.Insert(slices.Collect(sig.Params().Variables()), 0, recv)
		sig = types.NewSignatureType(nil, nil, nil, types.NewTuple(params...), sig.Results(), sig.Variadic())
	}
	args, results, declared := f.numbered("arg", sig.Params().Len()), f.numbered("result", sig.Results().Len()), f.results(sig)
	for i := range declared {
		declared[i] = results[i] + " " + declared[i]
	}
	f.line("//go:noinline\nfunc %s(%s) (%s) {", name, f.params(sig, args), strings.Join(declared, ", "))
	f.line("%s.Run(@Variables{%s}, @Variables{%s})", guard, pointers(args), pointers(results))
	if len(results) > 0 {
		f.line("return")
	}
	f.line("}")
}

func pointers(names []string) string {
	return strings.Join(each(names, func(name string) string { return "&" + name }), ", ")
}

// describeVariables writes the function for bridge.Body.Types.
func (f *file) describeVariables(h *analysis.Hotfix, name string) {
	var params []string
	switch recv := h.Func.Signature().Recv(); {
	case recv == nil:
	case types.Identical(recv.Type(), h.Receiver.Go):
		params = append(params, f.binding(h.Receiver))
	default:
		params = append(params, f.sprintf("@Class[%s]()", f.typeName(recv.Type())))
	}
	params = slices.Concat(params, slices.Repeat([]string{"{}"}, leading(h.Signature)), each(h.Signature.Params, f.binding))
	f.line("func %s() (_, _ []@Binding) {", name)
	f.line("return []@Binding{%s}, []@Binding{%s}\n}", strings.Join(params, ", "), strings.Join(each(h.Signature.Results, f.binding), ", "))
}

// patchClasses returns the function that lists the classes that only patches see,
// or "" if there are none.
func (f *file) patchClasses(hotfixes []*analysis.Hotfix, functions []*analysis.Export) string {
	var g bridgecatalog.Graph
	for _, h := range hotfixes {
		g.AddType(h.Receiver)
		g.AddSignature(h.Signature)
	}
	for _, e := range functions {
		g.AddSignature(e.Signature)
	}
	classes := slices.DeleteFunc(g.Classes, func(c *bridgecatalog.Class) bool { return !c.Patch || c.Pointer.Used == 0 })
	if len(classes) == 0 || f.Linkname {
		return ""
	}
	name := f.names.fresh("PatchClasses")
	f.later(exportSection, func() {
		f.line("func %s() []@Binding {\nreturn []@Binding{\n%s,\n}\n}", name, strings.Join(each(classes, f.classBinding), ",\n"))
	})
	return name
}
