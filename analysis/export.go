package analysis

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/luaweave/luaweave/bridgecatalog"
	"github.com/luaweave/luaweave/internal/spell"
)

// findExports returns what //lua:export can mark, with no nodes yet.
func (c *checker) findExports() []*Export {
	var found []*Export
	packages := map[string]*types.Package{}
	seen := map[types.Object]bool{}
	classes := map[string]*Export{}
	add := func(d *directive, at analysis.Range, obj types.Object) {
		if obj == nil {
			return
		}
		e := &Export{Decl: c.decl(d.file, at.Pos()), Package: obj.Pkg().Name(), Name: obj.Name(), Object: obj, Flags: d.exportFlags(), at: at}
		if fn, ok := d.on.(*ast.FuncDecl); ok {
			e.syntax = fn.Type
		}
		if why := cmp.Or(e.classify(), e.checkFlags()); why != "" {
			c.errorf(at, "%s: %s", c.nameOf(e), why)
			return
		}
		if other := packages[e.Package]; other != nil && other != obj.Pkg() {
			c.errorf(at, "%s: packages %s and %s would both be Go.%s", c.nameOf(e), other.Path(), obj.Pkg().Path(), e.Package)
			return
		}
		if seen[obj] {
			c.errorf(at, "%s is already exported", c.nameOf(e))
			return
		}
		if e.Kind == ExportType {
			key := markKey(namedType(obj))
			if other := classes[key]; other != nil {
				c.errorf(at, "%s is already exported, as %s", c.nameOf(e), c.nameOf(other))
				return
			}
			classes[key] = e
		}
		packages[e.Package], seen[obj] = obj.Pkg(), true
		found = append(found, e)
	}
	for _, d := range c.all("export") {
		for _, arg := range d.args {
			add(d, arg, c.lookUpExport(d.file, arg))
		}
		for _, name := range declaredNames(d.on) {
			if name.Name != "_" && methodName(d.on) == nil { // methodFlags has those
				add(d, name, c.TypesInfo.Defs[name])
			}
		}
	}
	return found
}

func declaredNames(n ast.Node) []*ast.Ident {
	switch n := n.(type) {
	case *ast.FuncDecl:
		return []*ast.Ident{n.Name}
	case *ast.TypeSpec:
		return []*ast.Ident{n.Name}
	case *ast.ValueSpec:
		return n.Names
	}
	return nil
}

func (c *checker) nameOf(e *Export) string {
	if e.Object.Pkg() == c.Pkg {
		return e.Name
	}
	return e.Package + "." + e.Name
}

// classify sets e.Kind, and returns why such an object cannot be exported, or "".
func (e *Export) classify() string {
	switch obj := e.Object.(type) {
	case *types.Const:
		e.Kind = ExportConst
	case *types.Var:
		e.Kind = ExportVar
	case *types.Func:
		e.Kind = ExportFunc
		switch {
		case isGeneric(obj):
			return "a generic function cannot be exported; export a var that holds an instance"
		case obj.Name() == "init":
			return "nothing can call init"
		}
	case *types.TypeName:
		e.Kind = ExportType
		_, isPointer := obj.Type().Underlying().(*types.Pointer)
		switch named := namedType(obj); {
		case isGeneric(obj):
			return "a generic type cannot be exported; export an alias of an instance"
		case types.IsInterface(obj.Type()):
			return "an interface type cannot be exported; //lua:interface lets a table implement it"
		case isPointer:
			return "a pointer type cannot be exported; export the type that it points to"
		case named == nil:
			return "only a type with a name of its own can be exported"
		}
	default:
		return "a built-in function cannot be exported"
	}
	return ""
}

// checkFlags returns why the export cannot have its flags, or "".
func (e *Export) checkFlags() string {
	switch fn, isFunc := e.Object.(*types.Func); {
	case e.Flags != 0 && !isFunc && e.Kind != ExportType:
		return e.Flags.Words()[0] + " needs a function, a method or a type"
	case isFunc && e.Flags&bridgecatalog.ReturnsErrors != 0 && !returnsError(fn.Signature()):
		return "-return needs an error result"
	}
	return ""
}

// lookUpExport resolves a name of the list form, or reports why it cannot.
func (c *checker) lookUpExport(file *ast.File, arg argument) types.Object {
	dot := strings.LastIndex(arg.text, ".")
	if dot <= 0 {
		c.errorf(arg, "malformed export %q; want package.Name, or //lua:export alone above a declaration", arg.text)
		return nil
	}
	qualifier, name := arg.text[:dot], arg.text[dot+1:]
	matches := c.importsNamed(file, qualifier)
	if len(matches) == 0 {
		c.errorf(arg, "%s: package %s is not imported; a blank import is enough", arg.text, qualifier)
		return nil
	}
	if len(matches) > 1 {
		c.errorf(arg, "%s: %s could be %s or %s; write the import path", arg.text, qualifier, matches[0].Path(), matches[1].Path())
		return nil
	}
	scope := matches[0].Scope()
	if obj := scope.Lookup(name); obj != nil && obj.Exported() {
		return obj
	}
	names := slices.DeleteFunc(scope.Names(), func(name string) bool { return !token.IsExported(name) })
	var fixes []analysis.SuggestedFix
	if near := spell.Nearest(name, names); near != "" {
		fixes = respell(arg, qualifier+"."+near)
	}
	c.report("", arg, fmt.Sprintf("package %s has no exported %q%s", qualifier, name, spell.Hint(name, names)), fixes...)
	return nil
}

// importsNamed returns what a qualifier can mean: the import that the file calls
// so, or else the package's imports with that path or name.
func (c *checker) importsNamed(file *ast.File, qualifier string) []*types.Package {
	for _, spec := range file.Imports {
		if name := c.TypesInfo.PkgNameOf(spec); name != nil && name.Name() == qualifier {
			return []*types.Package{name.Imported()}
		}
	}
	var matches []*types.Package
	for _, imported := range c.Pkg.Imports() {
		if imported.Path() == qualifier {
			return []*types.Package{imported}
		}
		if imported.Name() == qualifier {
			matches = append(matches, imported)
		}
	}
	return matches
}

func (c *checker) checkExports(found []*Export) {
	for _, e := range found {
		var (
			fault   *bridgecatalog.Fault
			details []string
		)
		switch obj := e.Object.(type) {
		case *types.Func:
			var faults []*bridgecatalog.Fault
			if e.Signature, faults = c.catalog.Signature(obj.Signature(), bridgecatalog.FromLua); faults != nil {
				c.reportFaults(c.nameOf(e), obj, e.syntax, e.at, faults)
				continue
			}
			for v := range obj.Signature().Params().Variables() {
				details = append(details, v.Name()) // a wrong argument is reported by its name
			}
		case *types.TypeName:
			e.Class, fault = c.catalog.Class(namedType(obj))
		case *types.Const:
			t := constantType(obj)
			if t == nil {
				c.errorf(e.at, "%s: %s is too large for a number in Lua", c.nameOf(e), obj.Val())
				continue
			}
			e.Type, fault = c.catalog.Type(t, bridgecatalog.ToLua)
			e.ReadOnly = true
		case *types.Var:
			if e.Type, fault = c.catalog.Type(obj.Type(), bridgecatalog.Both); fault != nil {
				e.Type, fault = c.catalog.Type(obj.Type(), bridgecatalog.ToLua)
				e.ReadOnly = true
			}
		}
		if fault != nil {
			c.errorf(e.at, "%s: %s", c.nameOf(e), fault)
			continue
		}
		if e.Object.Pkg() != c.Pkg {
			details = append(details, e.Object.Pkg().Path())
		}
		var graph bridgecatalog.Graph
		graph.AddSignature(e.Signature)
		graph.AddClass(e.Class)
		graph.AddType(e.Type)
		e.stamp("export "+e.Package+"."+e.Name, &graph, append(details, string(e.Kind), fmt.Sprint(e.ReadOnly), e.Flags.String())...)
		c.result.Exports = append(c.result.Exports, e)
	}
}

// constantType returns the type by which a constant crosses, or nil if none holds it.
func constantType(obj *types.Const) types.Type {
	switch obj.Type() {
	case types.Typ[types.UntypedInt], types.Typ[types.UntypedRune]:
		if _, exact := constant.Int64Val(obj.Val()); exact {
			return types.Typ[types.Int64]
		}
		if _, exact := constant.Uint64Val(obj.Val()); exact {
			return types.Typ[types.Uint64]
		}
		return nil
	case types.Typ[types.UntypedFloat]:
		if f, _ := constant.Float64Val(obj.Val()); math.IsInf(f, 0) {
			return nil
		}
	}
	return types.Default(obj.Type())
}
