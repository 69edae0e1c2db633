package program

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/spell"
)

// An Export is what Lua reaches as Go.<Package>.<Name>: a function, a constant,
// a variable of a type, or a type alone.
type Export struct {
	Package, Path, Name string

	Function *convert.Function
	Constant func(*convert.Cursor) convert.Value
	Variable any // a pointer to it
	ReadOnly bool
	Type     convert.Binding
}

// Types describes Go's types to all scripts but patches.
var Types convert.Types

func init() { Types.Class = ExportedClass }

// ExportedClass returns the binding of a type that any package exports, or a zero one.
func ExportedClass(goType reflect.Type) (found convert.Binding) {
	for _, f := range allFiles() {
		for _, e := range f.Exports() {
			if e.Type.Go == goType && e.Variable == nil && (found.Go == nil || f.pkg.Path == goType.PkgPath()) {
				found = e.Type
			}
		}
	}
	return found
}

// Exports are what a VM's scripts can reach.
type Exports struct {
	files    []*file // that they were made from
	packages map[string]*namespace
}

type namespace struct {
	path    string
	clash   error // another package has the same name
	members map[string]*Export
}

// lastExports spares the forks of a registry a copy each.
var lastExports atomic.Pointer[Exports]

// ExportsOf returns those of the packages that r serves, with any more.
func ExportsOf(r Registry, more ...Export) *Exports {
	all := &Exports{files: filesOf(r), packages: map[string]*namespace{}}
	if last := lastExports.Load(); more == nil && last != nil && slices.Equal(last.files, all.files) {
		return last
	}
	all.add(more)
	for _, f := range all.files {
		all.add(f.Exports())
	}
	if more == nil {
		lastExports.Store(all)
	}
	return all
}

func (all *Exports) add(exports []Export) {
	for i := range exports {
		e := &exports[i]
		ns := all.packages[e.Package]
		if ns == nil {
			ns = &namespace{path: e.Path, members: map[string]*Export{}}
			all.packages[e.Package] = ns
		}
		if ns.path != e.Path {
			ns.clash = fmt.Errorf("the name Go.%s is ambiguous: packages %s and %s are both exported to one registry", e.Package, ns.path, e.Path)
		}
		ns.members[e.Name] = e
	}
}

// Clashes reports the packages that have the same name.
func (all *Exports) Clashes() error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(all.packages)) {
		errs = append(errs, all.packages[name].clash)
	}
	return errors.Join(errs...)
}

// elsewhere says how to reach a package, or a name in it, that only another
// registry has. It returns "" if there is none.
func elsewhere(pkg, name string) string {
	for _, f := range allFiles() {
		if slices.ContainsFunc(f.Exports(), func(e Export) bool { return e.Package == pkg && (name == "" || e.Name == name) }) {
			return fmt.Sprintf(": %s exports it to another registry; to share one, give both packages a //lua:registry variable, and assign the same registry to both", f.pkg.Path)
		}
	}
	return ""
}

// Find serves Lua. It takes a package's name and checks it. Given a member's name too, it
// returns the member; or for a variable, nil and an object that has it as a field.
func (all *Exports) Find(c *convert.Cursor) {
	pkgValue := c.Next()
	pkg, _ := c.ReadString(pkgValue)
	ns := all.packages[pkg]
	switch {
	case ns == nil:
		c.Complainf("Go has no package %s%s", c.Show(pkgValue), cmp.Or(elsewhere(pkg, ""), spell.Hint(pkg, slices.Collect(maps.Keys(all.packages)))))
	case ns.clash != nil:
		c.Complainf("%w", ns.clash)
	case c.Remaining() == 0:
		return
	}
	nameValue := c.Next()
	name, _ := c.ReadString(nameValue)
	switch e := ns.members[name]; {
	case e == nil:
		advice := spell.Hint(name, slices.Collect(maps.Keys(ns.members)))
		if name != "" {
			advice = cmp.Or(elsewhere(pkg, name), advice)
		}
		c.Complainf("Go.%s has no export %s%s", pkg, c.Show(nameValue), advice)
	case e.Function != nil:
		c.Push(c.Function(e.Function))
	case e.Constant != nil:
		c.Push(e.Constant(c))
	case e.Variable == nil:
		c.Push(c.Type(e.Type.Go))
	default:
		c.Push(c.Nil())
		c.Push(c.Box("Go."+e.Package, e.Variable, convert.Field{Name: e.Name, Type: e.Type, ReadOnly: e.ReadOnly}))
	}
}
