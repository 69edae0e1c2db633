package weaver

import (
	"go/types"
	"slices"

	"github.com/luaweave/luaweave/analysis"
	"github.com/luaweave/luaweave/bridgecatalog"
	"github.com/luaweave/luaweave/internal/tool/buildtag"
	"github.com/luaweave/luaweave/internal/tool/load"
)

// A part is one of the three sets of files that a folder can hold.
type part int

const (
	plainPart    part = iota // the package as others import it
	testPart                 // its own _test files
	externalPart             // its external test package
)

func partOf(p *load.Package, unit *load.Unit) part {
	switch unit {
	case p.Test:
		return testPart
	case p.External:
		return externalPart
	}
	return plainPart
}

// A group is the declarations whose generated code shares a file.
type group struct {
	unit       *load.Unit // of a build in which they all exist
	part       part
	constraint buildtag.Expr
	name       string // sets it apart from the other groups of its part
	decls      []*analysis.Decl
}

// A declaration is one that a directive makes, and what its code depends on.
type declaration struct {
	*analysis.Decl
	kind string
	// object is nil for a registry or a folder of scripts, which belong to the
	// package as a whole.
	object types.Object
	// reach adds what crosses in committed code. For a hotfix it is nil, since
	// only an overlay has the prologue.
	reach func(*bridgecatalog.Graph)
}

// foreignExport is the kind of a name that //lua:export takes from another package.
const foreignExport = "export of an import"

// declarations returns those of a unit that belong to its part.
func declarations(unit *load.Unit, p part) []declaration {
	var all []declaration
	if unit.Registry != nil {
		all = append(all, declaration{Decl: &unit.Registry.Decl, kind: "registry"})
	}
	for _, s := range unit.Scripts {
		all = append(all, declaration{Decl: &s.Decl, kind: "scripts folder"})
	}
	for _, s := range unit.Sites {
		all = append(all, declaration{&s.Decl, "site", s.Func, func(g *bridgecatalog.Graph) { g.AddSignature(s.Signature) }})
	}
	for _, i := range unit.Interfaces {
		all = append(all, declaration{&i.Decl, "interface", i.Name, func(g *bridgecatalog.Graph) { g.AddType(i.Type) }})
	}
	for _, e := range unit.Exports {
		kind := "export"
		if e.Object.Pkg() != unit.Types {
			kind = foreignExport
		}
		all = append(all, declaration{&e.Decl, kind, e.Object, func(g *bridgecatalog.Graph) {
			g.AddSignature(e.Signature)
			g.AddClass(e.Class)
			g.AddType(e.Type)
		}})
	}
	for _, h := range unit.Hotfixes {
		all = append(all, declaration{&h.Decl, "hotfix", h.Func, nil})
	}
	return slices.DeleteFunc(all, func(d declaration) bool { return p == testPart && !d.Test })
}
