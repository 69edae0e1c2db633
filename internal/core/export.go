package core

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/luaweave/luaweave/internal/spell"
)

// An Export is what Lua reaches as Go.<Package>.<Name>: a function, a constant,
// a variable of a type, or a type alone.
type Export struct {
	Package, Path, Name string

	Function *Function
	Constant func(*Call) Value
	Variable any // a pointer to it
	ReadOnly bool
	Type     Binding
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
	for _, u := range r.units() {
		exports := u.Exports()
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
	return all
}

func (all namespaces) clashes() error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(all)) {
		errs = append(errs, all[name].clash)
	}
	return errors.Join(errs...)
}

// findExport takes a package's name and checks it. Given a member's name too, it
// returns the member; or for a variable, nil and an object that has it as a field.
func findExport(c *Call) {
	if c.vm.exports == nil {
		c.vm.exports = c.vm.pool.registry.namespaces()
	}
	pkg, _ := c.ReadString(c.Argument(0))
	ns := c.vm.exports[pkg]
	switch {
	case ns == nil:
		c.complainf("Go has no package %s%s", c.show(c.Argument(0)), spell.Hint(pkg, slices.Collect(maps.Keys(c.vm.exports))))
	case ns.clash != nil:
		c.abort(complaint{ns.clash})
	case c.Arguments() == 1:
		return
	}
	name, _ := c.ReadString(c.Argument(1))
	switch e := ns.members[name]; {
	case e == nil:
		c.complainf("Go.%s has no export %s%s", pkg, c.show(c.Argument(1)), spell.Hint(name, slices.Collect(maps.Keys(ns.members))))
	case e.Function != nil:
		c.Push(c.Function(e.Function))
	case e.Constant != nil:
		c.Push(e.Constant(c))
	case e.Variable == nil:
		c.Push(c.lua.Object(typeObject{c.vm.class(e.Type.Go).typ}))
	default:
		c.Push(c.lua.Nil())
		c.Push(c.lua.Object(instance{typ: c.vm.variableBox(e), pointer: e}))
	}
}

// variableBox describes a struct whose one field is an exported variable.
func (v *vm) variableBox(e *Export) *Type {
	t := v.boxes[e]
	if t == nil {
		t = &Type{Name: "Go." + e.Package, Struct: true, Fields: []Field{
			{Name: e.Name, Type: e.Type, ReadOnly: e.ReadOnly, Address: func(any) any { return e.Variable }},
		}}
		t.index()
		v.boxes[e] = t
	}
	return t
}
