package analysis

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/bridgecatalog"
	"github.com/luaweave/luaweave/internal/spell"
)

// takeFlags moves the flags from a directive's arguments, and reports whether they
// are all sound.
func (c *checker) takeFlags(d *directive, form form) bool {
	sound, args := true, d.args
	d.args = nil
	for _, arg := range args {
		if !strings.HasPrefix(arg.text, "-") {
			d.args = append(d.args, arg)
			continue
		}
		switch near := spell.Nearest(arg.text, form.flags); {
		case form.flags == nil:
			c.errorf(arg, "%s%s takes no flags", prefix, d.name)
		case !slices.Contains(slices.Concat(siteFlags, forms["export"].flags), arg.text) && near != "":
			c.report("", arg, fmt.Sprintf("%s%s has no flag %s; did you mean %s?", prefix, d.name, arg.text, near), respell(arg, near)...)
		case !slices.Contains(form.flags, arg.text):
			c.errorf(arg, "%s%s has no flag %s; want one of %s", prefix, d.name, arg.text, strings.Join(form.flags, ", "))
		case d.args != nil:
			c.errorf(arg, "the flag %s must come before %s", arg.text, d.args[0].text)
		case d.has(arg.text):
			c.errorf(arg, "duplicate flag %s", arg.text)
		default:
			d.flags = append(d.flags, arg.text)
			continue
		}
		sound = false
	}
	return sound
}

func (d *directive) has(flag string) bool { return slices.Contains(d.flags, flag) }

// exportFlags returns the flags of an export's directive.
func (d *directive) exportFlags() (flags bridgecatalog.Flags) {
	if d.has("-async") {
		flags |= bridgecatalog.Async
	}
	if d.has("-return") {
		flags |= bridgecatalog.ReturnsErrors
	}
	return flags
}

// A flagsFact holds the flags that a method's own declaration gives it.
type flagsFact struct{ Flags bridgecatalog.Flags }

func (*flagsFact) AFact() {}

func (f *flagsFact) String() string { return "lua:" + f.Flags.String() }

// methodFlags publishes the flags of the package's methods as facts, and returns
// the function that gives those of a method of any type.
func (c *checker) methodFlags(exports []*Export, interfaces []*Interface) func(*types.Named, *types.Func) bridgecatalog.Flags {
	own, ofType := map[*types.Func]bridgecatalog.Flags{}, map[string]bridgecatalog.Flags{}
	var exported []*types.Named
	for _, e := range exports {
		if e.Kind == ExportType {
			exported, ofType[markKey(namedType(e.Object))] = append(exported, namedType(e.Object)), e.Flags
		}
	}
	var implemented []*types.Named
	for _, i := range interfaces {
		implemented = append(implemented, namedType(i.Name))
	}
	isMethodOf := func(owners []*types.Named, fn *types.Func) bool {
		return slices.ContainsFunc(owners, func(owner *types.Named) bool {
			found, _, _ := types.LookupFieldOrMethod(owner, true, c.Pkg, fn.Name())
			method, ok := found.(*types.Func)
			return ok && method.Origin() == fn
		})
	}
	for _, d := range c.all("export", "optional") {
		name, flags := methodName(d.on), d.exportFlags()
		fn, ok := c.TypesInfo.Defs[name].(*types.Func)
		switch {
		case !ok:
			continue
		case d.name == "optional" && !isMethodOf(implemented, fn):
			c.errorf(name, "%s: //lua:optional needs //lua:interface on the interface", fn.Name())
		case d.name == "optional":
			flags = bridgecatalog.Optional
		case flags == 0:
			c.errorf(name, "%s: a method cannot be exported by itself; put //lua:export on its type", fn.Name())
		case !isMethodOf(exported, fn) || !fn.Exported():
			c.errorf(name, "%s: Lua cannot call this method, so %s does nothing; it needs a capital, and //lua:export on its type", fn.Name(), d.flags[0])
		case flags&bridgecatalog.ReturnsErrors != 0 && !returnsError(fn.Signature()):
			c.errorf(name, "%s: -return needs an error result", fn.Name())
		}
		if own[fn] = flags; flags != 0 {
			c.ExportObjectFact(fn, &flagsFact{flags})
		}
	}
	return func(owner *types.Named, method *types.Func) bridgecatalog.Flags {
		fact := flagsFact{own[method.Origin()]}
		if pkg := method.Pkg(); pkg != nil && pkg != c.Pkg {
			c.ImportObjectFact(method.Origin(), &fact)
		}
		flags := fact.Flags | ofType[markKey(owner)]
		if !returnsError(method.Signature()) {
			flags &^= bridgecatalog.ReturnsErrors
		}
		return flags
	}
}

// methodName returns the name that a node declares, if it is a method, or else nil.
func methodName(n ast.Node) *ast.Ident {
	switch n := n.(type) {
	case *ast.FuncDecl:
		if n.Recv != nil {
			return n.Name
		}
	case *ast.Field:
		return n.Names[0]
	}
	return nil
}

func returnsError(sig *types.Signature) bool {
	n := sig.Results().Len()
	return n > 0 && types.Identical(sig.Results().At(n-1).Type(), types.Universe.Lookup("error").Type())
}
