package emit

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/analysis"
	"github.com/luaweave/luaweave/bridgecatalog"
)

// hotfix writes what a prologue uses, and returns the entry in the list of hotfixes.
func (f *file) hotfix(h *analysis.Hotfix) string {
	_, word, _ := strings.Cut(h.Target, ".")
	word = title(word)
	guard := f.names.fresh("Hotfix", word)
	f.later(siteSection, func() { f.line("var %s = @Hotfix{Package: &%s, Name: %q}", guard, f.pkgVar, h.Target) })
	if f.Linkname {
		return "&" + guard
	}

	s, patch, orig := withReceiver(h), f.names.fresh("Patch", word), f.names.fresh("Orig", word)
	f.Hotfixes[h] = Prologue{Guard: guard, Call: patch}
	f.later(siteSection, func() {
		f.writePatch(h, s, guard, patch)
		f.writeOrig(h, s, guard, orig)
	})
	return f.sprintf("%s.Woven(@NewFunction(%s))", guard, f.servedAs(origRole, s, h.Target, false, orig))
}

// withReceiver returns the signature by which the patch is called, and calls the
// Go body: a receiver is the first argument, after any context.
func withReceiver(h *analysis.Hotfix) *bridgecatalog.Signature {
	if h.Receiver == nil {
		return h.Signature
	}
	s := *h.Signature
	params := slices.Insert(slices.Collect(s.Go.Params().Variables()), contexts(&s), types.NewParam(token.NoPos, nil, "", h.Receiver.Go))
	s.Go = types.NewSignatureType(nil, nil, nil, types.NewTuple(params...), s.Go.Results(), s.Variadic)
	s.Params = slices.Insert(slices.Clone(s.Params), 0, h.Receiver)
	s.Plain = &s
	return &s
}

// writePatch writes the function that the prologue calls. It is never inlined, so
// that only its own copies of the arguments move to the heap.
func (f *file) writePatch(h *analysis.Hotfix, s *bridgecatalog.Signature, guard, name string) {
	args := f.arguments(s)
	sig, params := s.Go, slices.Clone(args)
	if recv := h.Func.Signature().Recv(); recv != nil {
		i := contexts(s)
		params = slices.Insert(slices.Delete(params, i, i+1), 0, args[i])
		vars := slices.Insert(slices.Collect(h.Signature.Go.Params().Variables()), 0, recv)
		sig = types.NewSignatureType(nil, nil, nil, types.NewTuple(vars...), sig.Results(), sig.Variadic())
		if !types.Identical(recv.Type(), h.Receiver.Go) {
			args[i] = "&" + args[i]
		}
	}
	f.line("//go:noinline\nfunc %s%s {\n%s\n}", name, f.funcType(sig, params), f.forwardAs(patchRole, s, h.Target, "&"+guard, args))
}

func (f *file) writeOrig(h *analysis.Hotfix, s *bridgecatalog.Signature, guard, name string) {
	args := f.arguments(s)
	f.line("\nfunc %s%s {\ndefer %s.Bypass()()", name, f.funcType(s.Go, args), guard)
	callee := h.Func.Name()
	if h.Receiver != nil {
		i := contexts(s)
		callee = args[i] + "." + callee
		args = slices.Delete(args, i, i+1)
	}
	f.line("%s\n}", callStatement(s.Go, callee, args))
}

// patchTypes returns the function that lists the classes that only patches see,
// or "" if there are none.
func (f *file) patchTypes(hotfixes []*analysis.Hotfix) string {
	var g bridgecatalog.Graph
	for _, h := range hotfixes {
		g.AddType(h.Receiver)
		g.AddSignature(h.Signature)
	}
	classes := slices.DeleteFunc(g.Classes, func(c *bridgecatalog.Class) bool { return !c.Patch || c.Pointer.Used == 0 })
	if len(classes) == 0 || f.Linkname {
		return ""
	}
	name := f.names.fresh("PatchTypes")
	f.later(exportSection, func() {
		f.line("func %s() []@Binding {\nreturn []@Binding{\n%s,\n}\n}", name, strings.Join(each(classes, f.classBinding), ",\n"))
	})
	return name
}
