package bridgecatalog

import (
	"go/types"
	"slices"
	"strings"
)

// anyType is the alias, since Go releases print the interface behind it differently.
var anyType = types.Universe.Lookup("any").Type()

// resolve returns t in the one spelling that all identical types share: with no
// parameter names, and no alias but any, those that hide a type with no name
// here, and those that an earlier Go release needs.
func (c *Catalog) resolve(t types.Type) types.Type {
	switch t := t.(type) {
	case *types.Alias:
		if actual := c.resolve(t.Rhs()); c.CanName(actual) || !c.CanName(t) {
			return actual
		}
	case *types.Basic:
		return types.Typ[t.Kind()]
	case *types.Pointer:
		return types.NewPointer(c.resolve(t.Elem()))
	case *types.Slice:
		if types.Identical(t, bytesType) {
			return bytesType
		}
		return types.NewSlice(c.resolve(t.Elem()))
	case *types.Array:
		return types.NewArray(c.resolve(t.Elem()), t.Len())
	case *types.Map:
		return types.NewMap(c.resolve(t.Key()), c.resolve(t.Elem()))
	case *types.Chan:
		return types.NewChan(t.Dir(), c.resolve(t.Elem()))
	case *types.Interface:
		if t.Empty() {
			return anyType
		}
	case *types.Signature:
		return types.NewSignatureType(nil, nil, nil, c.resolveTuple(t.Params()), c.resolveTuple(t.Results()), t.Variadic())
	case *types.Struct:
		vars, tags := slices.Collect(t.Fields()), make([]string, t.NumFields())
		for i, v := range vars {
			if tags[i] = t.Tag(i); !v.Embedded() { // an embedded field is named by its spelling
				vars[i] = types.NewField(v.Pos(), v.Pkg(), v.Name(), c.resolve(v.Type()), false)
			}
		}
		return types.NewStruct(vars, tags)
	case *types.Named:
		if alias := formerName(t); alias != nil {
			return alias
		}
		if args := slices.Collect(t.TypeArgs().Types()); args != nil {
			for i, arg := range args {
				args[i] = c.resolve(arg)
			}
			if instance, err := types.Instantiate(nil, t.Origin(), args, false); err == nil {
				return instance
			}
		}
	}
	return t
}

func (c *Catalog) resolveTuple(t *types.Tuple) *types.Tuple {
	var resolved []types.Type
	for v := range t.Variables() {
		resolved = append(resolved, c.resolve(v.Type()))
	}
	return tuple(resolved...)
}

// CanName reports whether a file of the catalog's package can spell t as it is.
func (c *Catalog) CanName(t types.Type) bool { return c.obstacle(t) == "" }

// obstacle returns why t cannot be spelt in the catalog's package, or "".
func (c *Catalog) obstacle(t types.Type) string {
	var parts []types.Type
	switch t := t.(type) {
	case *types.Basic:
		if t.Kind() == types.Invalid {
			return "its type does not compile, or comes from C"
		}
	case *types.TypeParam:
		return c.format(t) + " is a type parameter"
	case interface {
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}:
		if why := c.nameObstacle(t.Obj()); why != "" {
			return why
		}
		parts = slices.Collect(t.TypeArgs().Types())
	case *types.Map:
		parts = append(parts, t.Key(), t.Elem())
	case interface{ Elem() types.Type }:
		parts = append(parts, t.Elem())
	case *types.Signature:
		parts = append(parts, t.Params(), t.Results())
	case *types.Tuple:
		for v := range t.Variables() {
			parts = append(parts, v.Type())
		}
	case *types.Struct:
		for v := range t.Fields() {
			if !c.canSelect(v) {
				return "generated code cannot name " + c.format(t) + ": it has an unexported field of another package"
			}
			parts = append(parts, v.Type())
		}
	case *types.Interface:
		for m := range t.ExplicitMethods() {
			if !c.canSelect(m) {
				return "generated code cannot name " + c.format(t) + ": it has an unexported method of another package"
			}
			parts = append(parts, m.Type())
		}
		parts = slices.AppendSeq(parts, t.EmbeddedTypes())
	}
	for _, part := range parts {
		if why := c.obstacle(part); why != "" {
			return why
		}
	}
	return ""
}

func (c *Catalog) nameObstacle(obj *types.TypeName) string {
	name, why := obj.Name(), ""
	switch pkg := obj.Pkg(); {
	case pkg == nil:
		return ""
	case strings.HasPrefix(name, "_Ctype_"):
		return "generated code cannot name C." + strings.TrimPrefix(name, "_Ctype_") + ": it is a C type"
	case pkg != c.pkg && !obj.Exported():
		why = "it is unexported"
	case pkg.Scope().Lookup(name) != obj:
		why = "it is declared in a function"
	case pkg != c.pkg && !c.canImport(pkg):
		why = "this package cannot import " + pkg.Path()
	default:
		return ""
	}
	if obj.Pkg() != c.pkg {
		name = obj.Pkg().Name() + "." + name
	}
	return "generated code cannot name " + name + ": " + why
}

func (c *Catalog) canImport(pkg *types.Package) bool {
	if slices.Contains(c.pkg.Imports(), pkg) {
		return true
	}
	path := "/" + pkg.Path() + "/"
	if pkg.Name() == "main" || strings.HasPrefix(path, "/vendor/") {
		return false
	}
	// The last "internal" is the strictest. A leading one is the standard library's.
	i := strings.LastIndex(path, "/internal/")
	return i < 0 || i > 0 && strings.HasPrefix("/"+strings.TrimSuffix(c.pkg.Path(), "_test")+"/", path[:i+1])
}

// canSelect reports whether the catalog's package can name a field or method.
func (c *Catalog) canSelect(member types.Object) bool {
	return member.Exported() || member.Pkg() == c.pkg
}
