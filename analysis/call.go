package analysis

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/luaweave/luaweave/bridgecatalog"
	"github.com/luaweave/luaweave/internal/script"
	"github.com/luaweave/luaweave/internal/tool/luasource"
)

// checkCall compares a site with the one Lua function that it can call.
func (c *checker) checkCall(s *Site, f *luasource.Function) {
	arg, name, passed := s.directive.args[1], s.Func.Name(), len(s.Signature.Params)
	where := fmt.Sprintf("%s:%d", f.Script.Name, f.Line)
	other := formatMethod(script.Method{Path: s.Path.Path, Self: !s.Path.Self})
	params := f.Params
	switch {
	// Self may be passed by hand, or be called something else, so the counts decide.
	case s.Kind == Invoke && !s.Path.Self && f.IsMethod() && passed < len(params) && slices.Index(s.Params, "self") != 0:
		c.report(CategorySuspect, arg, fmt.Sprintf("%s: %s takes self, which %q does not pass; did you mean %q?", name, where, s.Method, other), respell(arg, other)...)
		return
	case s.Path.Self && !f.IsMethod() && !f.Vararg && passed >= len(params) && (passed == 0 || passed == len(params)):
		c.report(CategorySuspect, arg, fmt.Sprintf("%s: %s takes no self, which %q passes; did you mean %q?", name, where, s.Method, other), respell(arg, other)...)
		return
	case s.Path.Self && len(params) > 0:
		params = params[1:]
	}
	if passed > len(params) && !f.Vararg {
		c.report(CategorySuspect, fieldAt(s.Syntax.Type.Params, s.Indexes[len(params)]),
			fmt.Sprintf("%s passes %s, but %s takes %d", name, count(passed, "argument"), where, len(params)))
	}
	c.checkAnnotations(s, f, params)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// checkAnnotations compares the Go types with those that f's comments give to
// its results and to params, which get the site's arguments.
func (c *checker) checkAnnotations(s *Site, f *luasource.Function, params []string) {
	annotations, sig := f.Annotations(), s.Signature
	contradicts := func(n *bridgecatalog.Type, way bridgecatalog.Direction, a luasource.Annotation) string {
		m := matcher{way, c.catalog, map[match]bool{}}
		if m.agrees(n, a.Type) {
			return ""
		}
		return fmt.Sprintf("%s contradicts %s:%d:", types.TypeString(n.Go, shortNames(c.Pkg)), f.Script.Name, a.Line)
	}
	for i, n := range sig.Params {
		param := "..."
		if i < len(params) {
			param = params[i]
		}
		a := annotations.Params[param]
		if clash := contradicts(n, bridgecatalog.ToLua, a); clash != "" {
			fault := &bridgecatalog.Fault{Param: s.Indexes[i], Result: -1, Message: fmt.Sprintf("%s ---@param %s %s", clash, param, a.Text)}
			c.reportFaults(s.Func.Name(), s.Func, s.Syntax.Type, nil, []*bridgecatalog.Fault{fault})
		}
	}
	if sig.Iter { // the elements are yielded, not returned
		return
	}
	for i, n := range sig.Results[:min(len(sig.Results), len(annotations.Returns))] {
		a := annotations.Returns[i]
		if sig.Err && !s.Raise && isOnlyNil(a.Type) { // a function that always fails
			continue
		}
		if clash := contradicts(n, bridgecatalog.FromLua, a); clash != "" {
			fault := &bridgecatalog.Fault{Param: -1, Result: i, Message: fmt.Sprintf("%s ---@return %s", clash, a.Text)}
			c.reportFaults(s.Func.Name(), s.Func, s.Syntax.Type, nil, []*bridgecatalog.Fault{fault})
		}
	}
}

func shortNames(own *types.Package) types.Qualifier {
	return func(p *types.Package) string {
		if p == own {
			return ""
		}
		return p.Name()
	}
}

func isOnlyNil(t luasource.Type) bool {
	return !slices.ContainsFunc(t, func(a *luasource.Alternative) bool { return a.Kind != luasource.Nil })
}

// A matcher tells whether any value that crosses one way has both a Go type and
// an annotated one. Nil and empty tables, which have nearly every type, do not count.
type matcher struct {
	way     bridgecatalog.Direction
	catalog *bridgecatalog.Catalog
	assumed map[match]bool // the comparisons in progress, which recursive types come back to
}

type match struct {
	node        *bridgecatalog.Type
	alternative *luasource.Alternative
}

func (m matcher) agrees(n *bridgecatalog.Type, t luasource.Type) bool {
	n = n.For(m.way)
	if isOnlyNil(t) {
		return t == nil || !(n.Kind.Scalar() && n.Kind != bridgecatalog.Bool || n.Kind == bridgecatalog.Struct)
	}
	return slices.ContainsFunc(t, func(a *luasource.Alternative) bool {
		key := match{n, a}
		if _, known := m.assumed[key]; !known {
			m.assumed[key] = true
			m.assumed[key] = a.Kind != luasource.Nil && m.allows(n, a)
		}
		return m.assumed[key]
	})
}

func (m matcher) allows(n *bridgecatalog.Type, a *luasource.Alternative) bool {
	isTable := a.Kind == luasource.Table || a.Kind == luasource.Class
	keyed := func(kind luasource.Kind) bool {
		return a.Key == nil || slices.ContainsFunc(a.Key, func(key *luasource.Alternative) bool { return key.Kind == kind })
	}
	switch n.Kind {
	case bridgecatalog.Bool:
		return a.Kind == luasource.Boolean
	case bridgecatalog.Int, bridgecatalog.Uint, bridgecatalog.Number:
		// A large integer is a luaweave.int64, which is a userdata. A duration or an enum may be a string.
		named := bridgecatalog.IsDuration(n.Go) || m.catalog.Constants(n.Go) != nil
		return a.Kind == luasource.Number || a.Kind == luasource.Userdata || a.Kind == luasource.String && named && m.way == bridgecatalog.FromLua
	case bridgecatalog.Float:
		return a.Kind == luasource.Number
	case bridgecatalog.String, bridgecatalog.Bytes, bridgecatalog.Text:
		return a.Kind == luasource.String || a.Kind == luasource.Number && m.way == bridgecatalog.FromLua && n.Go.String() == "time.Time"
	case bridgecatalog.Pointer:
		return m.agrees(n.Elem, luasource.Type{a})
	case bridgecatalog.Slice, bridgecatalog.Array:
		return isTable && keyed(luasource.Number) && m.agrees(n.Elem, a.Elem)
	case bridgecatalog.Map:
		return isTable && m.agrees(n.Key, a.Key) && m.agrees(n.Elem, a.Elem)
	case bridgecatalog.Struct:
		return isTable && keyed(luasource.String) &&
			!slices.ContainsFunc(n.Fields, func(f *bridgecatalog.Field) bool { return !m.agrees(f.Type, a.Fields[f.Name]) })
	case bridgecatalog.Func:
		return a.Kind == luasource.Func || isTable && m.way == bridgecatalog.FromLua
	case bridgecatalog.Object, bridgecatalog.ObjectValue, bridgecatalog.Interface:
		// Lua may give the value that a pointer is to point to.
		return isTable || a.Kind == luasource.Userdata || m.way == bridgecatalog.FromLua && n.Elem != nil && m.agrees(n.Elem, luasource.Type{a})
	}
	return true
}
