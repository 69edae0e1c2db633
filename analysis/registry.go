package analysis

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/luaweave/luaweave/bridgecatalog"
)

func (c *checker) checkRegistry() {
	var first *ast.Ident
	for _, d := range c.all("registry") {
		for _, name := range d.on.(*ast.ValueSpec).Names {
			v, _ := c.TypesInfo.Defs[name].(*types.Var)
			switch {
			case v == nil || !bridgecatalog.IsRegistry(v.Type()):
				c.errorf(name, "%s: //lua:registry needs a var of type *siteregistry.Registry", name.Name)
			case name.Name == "_":
				c.errorf(name, "//lua:registry needs a var with a name")
			case first != nil:
				c.errorf(name, "%s: duplicate //lua:registry: the package's registry is %s", name.Name, first.Name)
			case c.isTest(d.file) && slices.ContainsFunc(c.directives, func(d *directive) bool { return !c.isTest(d.file) }):
				c.errorf(name, "%s: a package with directives outside its tests needs its //lua:registry there too; a test may assign it", name.Name)
			default:
				first = name
				r := &Registry{Decl: c.decl(d.file, name.Pos()), Var: v}
				r.stamp("registry "+name.Name, nil)
				c.result.Registry = r
			}
		}
	}
}

// wantsRegistry reports whether the package has a //lua:registry, even a faulty
// one, whose absence would then be a second report of the same fault.
func (c *checker) wantsRegistry() bool { return len(c.all("registry")) > 0 }
