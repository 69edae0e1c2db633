package analysis

import (
	"go/ast"
	"go/types"

	"github.com/luaweave/luaweave/bridgecatalog"
)

// findInterfaces returns the types that //lua:interface can mark, with no nodes yet.
func (c *checker) findInterfaces() []*Interface {
	var found []*Interface
	for _, d := range c.all("interface") {
		spec := d.on.(*ast.TypeSpec)
		obj, ok := c.TypesInfo.Defs[spec.Name].(*types.TypeName)
		if !ok {
			continue
		}
		iface, ok := obj.Type().Underlying().(*types.Interface)
		switch named := namedType(obj); {
		case !ok:
			c.errorf(spec.Name, "%s: //lua:interface needs an interface type", obj.Name())
		case isGeneric(obj):
			c.errorf(spec.Name, "%s: a //lua:interface cannot have type parameters; mark an alias of an instance", obj.Name())
		case !iface.IsMethodSet():
			c.errorf(spec.Name, "%s: a //lua:interface can have only methods", obj.Name())
		case named == nil || named.Obj().Pkg() == nil || bridgecatalog.IsContext(named) || obj.Name() == "_":
			c.errorf(spec.Name, "%s: //lua:interface needs a type with a name of its own", obj.Name())
		default:
			found = append(found, &Interface{Decl: c.decl(d.file, obj.Pos()), Name: obj, syntax: spec})
		}
	}
	return found
}

func (c *checker) checkInterfaces(found []*Interface) {
	for _, i := range found {
		name, sound := i.Name.Name(), true
		for m := range i.Name.Type().Underlying().(*types.Interface).Methods() {
			_, faults := c.catalog.Signature(m.Signature(), bridgecatalog.ToLua)
			c.reportFaults(name+"."+m.Name(), m, methodSyntax(i.syntax, m), i.syntax.Name, faults)
			sound = sound && faults == nil
		}
		if !sound {
			continue
		}
		node, fault := c.catalog.Type(i.Name.Type(), bridgecatalog.Both)
		if fault != nil {
			c.errorf(i.syntax.Name, "%s: %s", name, fault)
			continue
		}
		i.Type = node
		var graph bridgecatalog.Graph
		graph.AddType(node)
		i.stamp("interface "+name, &graph)
		c.result.Interfaces = append(c.result.Interfaces, i)
	}
}

// methodSyntax returns the declaration of m in spec, or nil if m is embedded.
func methodSyntax(spec *ast.TypeSpec, m *types.Func) *ast.FuncType {
	if literal, ok := spec.Type.(*ast.InterfaceType); ok {
		for _, field := range literal.Methods.List {
			if field.Pos() == m.Pos() {
				syntax, _ := field.Type.(*ast.FuncType)
				return syntax
			}
		}
	}
	return nil
}
