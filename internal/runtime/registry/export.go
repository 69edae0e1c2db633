package registry

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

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

// namespaces are a registry's exports, by package name.
type namespaces map[string]*namespace

type namespace struct {
	path    string
	clash   error // another package has the same name
	members map[string]*Export
}

func (r *Registry) namespaces() namespaces {
	all := namespaces{}
	if r.patch != nil {
		all.add(r.patch.Exports)
	}
	for _, u := range r.units() {
		all.add(u.Exports())
	}
	return all
}

func (all namespaces) add(exports []Export) {
	for i := range exports {
		e := &exports[i]
		ns := all[e.Package]
		if ns == nil {
			ns = &namespace{path: e.Path, members: map[string]*Export{}}
			all[e.Package] = ns
		}
		if ns.path != e.Path {
			ns.clash = fmt.Errorf("the name Go.%s is ambiguous: packages %s and %s are both exported to one registry", e.Package, ns.path, e.Path)
		}
		ns.members[e.Name] = e
	}
}

func (all namespaces) clashes() error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(all)) {
		errs = append(errs, all[name].clash)
	}
	return errors.Join(errs...)
}

// sharedExports are the namespaces that a family's VMs share, and what they were made from.
type sharedExports struct {
	units      []*unit
	namespaces namespaces
}

// exports returns the namespaces of a VM.
func (v *vm) exports() namespaces {
	if v.namespaces == nil {
		r := v.registry
		if r.patch != nil {
			v.namespaces = r.namespaces()
			return v.namespaces
		}
		units := r.units()
		r.root.mu.Lock()
		defer r.root.mu.Unlock()
		if shared := &r.root.exports; !slices.Equal(shared.units, units) {
			shared.units, shared.namespaces = units, r.namespaces()
		}
		v.namespaces = r.root.exports.namespaces
	}
	return v.namespaces
}

// elsewhere says how to reach a package, or a name in it, that only another
// registry has. It returns "" if there is none.
func elsewhere(pkg, name string) string {
	for _, u := range allUnits() {
		if slices.ContainsFunc(u.Exports(), func(e Export) bool { return e.Package == pkg && (name == "" || e.Name == name) }) {
			return fmt.Sprintf(": %s exports it to another registry; to share one, give both packages a //lua:registry variable, and assign the same registry to both", u.pkg.Path)
		}
	}
	return ""
}

// findExport takes a package's name and checks it. Given a member's name too, it
// returns the member; or for a variable, nil and an object that has it as a field.
func findExport(c *convert.Cursor) {
	on := Of(c).stack.vm
	all, pkgValue := on.exports(), c.Next()
	pkg, _ := c.ReadString(pkgValue)
	ns := all[pkg]
	switch {
	case ns == nil:
		c.Complainf("Go has no package %s%s", c.Show(pkgValue), cmp.Or(elsewhere(pkg, ""), spell.Hint(pkg, slices.Collect(maps.Keys(all)))))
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
		c.Push(on.lua.Nil())
		c.Push(c.Box("Go."+e.Package, e.Variable, convert.Field{Name: e.Name, Type: e.Type, ReadOnly: e.ReadOnly}))
	}
}
