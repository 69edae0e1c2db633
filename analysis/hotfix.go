package analysis

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/bridgecatalog"
)

func (c *checker) checkHotfixes() {
	directives := c.all("hotfix")
	if len(directives) == 0 {
		return
	}
	if !c.wantsRegistry() {
		c.errorf(directives[0], "//lua:hotfix needs a //lua:registry in its package, to call Patch on")
	}
	marked := map[*ast.FuncDecl]bool{}
	owners := map[*types.TypeName]*directive{}
	for _, d := range directives {
		switch on := d.on.(type) {
		case *ast.FuncDecl:
			marked[on] = true
		case *ast.TypeSpec:
			if owner := c.hotfixType(on); owner != nil {
				owners[owner] = d
			}
		}
	}
	for _, file := range c.result.Files {
		for _, decl := range file.Decls {
			decl, ok := decl.(*ast.FuncDecl)
			if !ok {
				continue
			}
			fn, ok := c.TypesInfo.Defs[decl.Name].(*types.Func)
			if !ok {
				continue
			}
			h := &Hotfix{Decl: c.decl(file, fn.Pos()), Target: c.Pkg.Name() + "." + fn.Name(), Syntax: decl, Func: fn}
			owner := receiverType(fn)
			if owner != nil {
				h.Target = c.Pkg.Name() + "." + owner.Name() + "." + fn.Name()
			}
			// A method that a test adds to a marked type is no part of the program.
			if d := owners[owner]; marked[decl] || d != nil && (!h.Test || c.isTest(d.file)) {
				c.checkHotfix(h, marked[decl])
			}
		}
	}
}

// hotfixType returns the type whose methods spec stands for, or reports why there is none.
func (c *checker) hotfixType(spec *ast.TypeSpec) *types.TypeName {
	obj := c.TypesInfo.Defs[spec.Name]
	if obj == nil {
		return nil
	}
	switch named := namedType(obj); {
	case types.IsInterface(obj.Type()):
		c.errorf(spec.Name, "%s: an interface has no bodies to patch; mark the types that implement it", obj.Name())
	case named == nil || named.Obj().Pkg() != c.Pkg:
		c.errorf(spec.Name, "%s: only a type of this package can be patched", obj.Name())
	case named.TypeParams().Len() > 0:
		c.errorf(spec.Name, "%s: a generic type cannot be patched", obj.Name())
	default:
		if named.NumMethods() == 0 {
			c.report(CategorySuspect, spec.Name, obj.Name()+" declares no methods, so //lua:hotfix does nothing")
		}
		return named.Obj()
	}
	return nil
}

// receiverType returns the type that declares the method fn, or nil for a function.
func receiverType(fn *types.Func) *types.TypeName {
	recv := fn.Signature().Recv()
	if recv == nil {
		return nil
	}
	t := types.Unalias(recv.Type())
	if pointer, ok := t.(*types.Pointer); ok {
		t = types.Unalias(pointer.Elem())
	}
	if named, ok := t.(*types.Named); ok {
		return named.Obj()
	}
	return nil
}

// checkHotfix records h. If it cannot be patched, that is a fault where it has a
// directive of its own, and an omission where only its type has one.
func (c *checker) checkHotfix(h *Hotfix, explicit bool) {
	name, sig := h.Target[len(c.Pkg.Name())+1:], h.Func.Signature()
	refuse := func(reason string) {
		if explicit {
			c.errorf(h.Syntax.Name, "%s: %s", name, reason)
		} else {
			c.result.Unpatchable = append(c.result.Unpatchable, Unpatchable{h.Target, h.Func, reason})
		}
	}
	switch {
	case isGeneric(h.Func):
		refuse("a generic function cannot be patched")
		return
	case h.Syntax.Body == nil:
		refuse("there is no Go body to patch")
		return
	case h.Func.Name() == "_" || name == "init":
		refuse("nothing can call it, so it cannot be patched")
		return
	}

	var faults []*bridgecatalog.Fault
	if h.Signature, faults = c.catalog.Patch().Signature(sig, bridgecatalog.Both); faults != nil {
		if explicit {
			c.reportFaults(name, h.Func, h.Syntax.Type, nil, faults)
		} else {
			refuse(bridgecatalog.Explain(sig, faults...))
		}
		return
	}
	if sig.Recv() != nil {
		var fault *bridgecatalog.Fault
		if h.Receiver, fault = c.catalog.Patch().Receiver(sig.Recv().Type()); fault != nil {
			refuse("receiver: " + fault.Message)
			return
		}
	}
	// Only a woven build has a target's bridges. Generated files hold its name, and
	// must not go stale as the types that it reaches change with the Go version.
	h.stamp("hotfix "+h.Target, nil)
	c.result.Hotfixes = append(c.result.Hotfixes, h)
}

// PatchFunctions returns the package's functions that only patches may call: those
// that Lua does not reach otherwise, and whose signatures cross. It records their
// use, so it is only for a build that has prologues.
func (p *Package) PatchFunctions(test bool) (functions []*Export) {
	scope := p.Types.Scope()
	for _, name := range scope.Names() {
		fn, ok := scope.Lookup(name).(*types.Func)
		if !ok || isGeneric(fn) || name == "main" || !p.declares(fn, test) ||
			slices.ContainsFunc(p.Exports, func(e *Export) bool { return e.Object == fn }) {
			continue
		}
		if sig, faults := p.Catalog.Patch().Signature(fn.Signature(), bridgecatalog.FromLua); faults == nil {
			functions = append(functions, &Export{Package: p.Types.Name(), Name: name, Object: fn, Kind: ExportFunc, Signature: sig})
		}
	}
	return functions
}

// declares reports whether the user wrote fn, outside the tests unless test is set.
func (p *Package) declares(fn *types.Func, test bool) bool {
	return !strings.HasPrefix(fn.Name(), "_C") && !strings.HasPrefix(fn.Name(), "_cgo") &&
		(test || !strings.HasSuffix(p.Fset.Position(fn.Pos()).Filename, "_test.go")) &&
		slices.ContainsFunc(p.Files, func(f *ast.File) bool { return f.FileStart <= fn.Pos() && fn.Pos() < f.FileEnd })
}
