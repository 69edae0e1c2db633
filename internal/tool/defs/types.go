package defs

import (
	"cmp"
	"fmt"
	"go/types"
	"strings"

	"github.com/luaweave/luaweave/bridgecatalog"
	"github.com/luaweave/luaweave/internal/tool/luasource"
)

// typeOf returns the Lua type of n's values as they cross one way, less nil.
func (w *writer) typeOf(n *bridgecatalog.Type, way bridgecatalog.Direction) string {
	switch n = n.For(way); n.Kind {
	case bridgecatalog.Bool:
		return "boolean"
	case bridgecatalog.Int, bridgecatalog.Uint:
		if constants := w.pkg.Catalog.Constants(n.Go); constants != nil {
			return w.enum(types.Unalias(n.Go).(*types.Named), constants, way)
		}
		if way == bridgecatalog.FromLua && bridgecatalog.IsDuration(n.Go) {
			return "number|string"
		}
		if kind := n.Go.Underlying().(*types.Basic).Kind(); way == bridgecatalog.FromLua && (kind == types.Int64 || kind == types.Uint64) {
			return "integer|luaweave.int64"
		}
		return "integer"
	case bridgecatalog.Float, bridgecatalog.Number:
		return "number"
	case bridgecatalog.String, bridgecatalog.Bytes, bridgecatalog.Text:
		if way == bridgecatalog.FromLua && n.Go.String() == "time.Time" {
			return "string|number"
		}
		return "string"
	case bridgecatalog.Object, bridgecatalog.ObjectValue:
		return w.object(n, way)
	case bridgecatalog.Interface:
		return w.iface(n)
	case bridgecatalog.Struct:
		if named, ok := types.Unalias(n.Go).(*types.Named); ok {
			return w.record(n, named, way)
		}
	}
	if w.open[n] { // a recursive type that has no class
		return "any"
	}
	w.open[n] = true
	defer delete(w.open, n)
	switch n.Kind {
	case bridgecatalog.Pointer:
		return w.typeOf(n.Elem, way)
	case bridgecatalog.Slice, bridgecatalog.Array:
		elem := w.typeOf(n.Elem, way)
		if way == bridgecatalog.FromLua && n.Elem.Kind == bridgecatalog.Pointer {
			elem = union(elem, "luaweave.null")
		}
		if strings.Contains(elem, "|") || strings.HasPrefix(elem, "fun(") {
			elem = "(" + elem + ")"
		}
		return elem + "[]"
	case bridgecatalog.Map:
		return "table<" + w.typeOf(n.Key, way) + ", " + enclose(w.typeOf(n.Elem, way)) + ">"
	case bridgecatalog.Struct:
		var fields []string
		for _, f := range n.Fields {
			fields = append(fields, key(f.Name, isOptional(f, way))+": "+enclose(w.typeOf(f.Type, way)))
		}
		if fields == nil {
			return "table"
		}
		return "{ " + strings.Join(fields, ", ") + " }"
	case bridgecatalog.Func:
		if way == bridgecatalog.FromLua {
			return w.function(n.Signature, fromGo, nil, nil)
		}
		if elements := n.Yields(); elements != nil {
			return w.iterator(elements)
		}
		return w.function(n.Signature.Plain, fromLua, nil, nil)
	}
	return "any"
}

// iterator returns the type of a Go iterator, which a for loop calls.
func (w *writer) iterator(elements []*bridgecatalog.Type) string {
	var results []string
	for i, n := range elements {
		if i == 0 || n.Kind != bridgecatalog.Error {
			results = append(results, enclose(w.typeOf(n, bridgecatalog.ToLua)))
		}
	}
	return "fun(): " + strings.Join(results, ", ")
}

// A calling says which way a function's arguments cross, and how it fails.
type calling struct {
	way     bridgecatalog.Direction
	returns bool // a failure may be returned as nil and why
}

// A Lua function may return its failure, and a Go function raises.
var fromGo, fromLua = calling{bridgecatalog.ToLua, true}, calling{bridgecatalog.FromLua, false}

// served returns how Lua calls an export.
func served(flags bridgecatalog.Flags) calling {
	return calling{bridgecatalog.FromLua, flags&bridgecatalog.ReturnsErrors != 0}
}

// isOptional reports whether a table that crosses one way may lack the field.
func isOptional(f *bridgecatalog.Field, way bridgecatalog.Direction) bool {
	if way == bridgecatalog.FromLua {
		return !f.Required
	}
	return f.OmitEmpty || f.Type.Kind == bridgecatalog.Pointer || f.Type.Kind == bridgecatalog.Func
}

// acceptsNil reports whether Lua may give nil for an n.
func acceptsNil(n *bridgecatalog.Type) bool {
	switch n.For(bridgecatalog.FromLua).Kind {
	case bridgecatalog.Bool, bridgecatalog.Pointer, bridgecatalog.Slice, bridgecatalog.Map, bridgecatalog.Func,
		bridgecatalog.Interface, bridgecatalog.Object:
		return true
	}
	return false
}

// function returns the type of a function. The
// leading parameters are already written, and names, if any, are those of the rest.
func (w *writer) function(s *bridgecatalog.Signature, how calling, leading, names []string) string {
	params, way := leading, how.way
	for i, n := range s.Params {
		name := fmt.Sprintf("arg%d", i+1)
		if names != nil {
			name = paramName(names[i], name)
		}
		if s.Variadic && i == len(s.Params)-1 {
			name = "..."
		} else if way == bridgecatalog.FromLua && acceptsNil(n) {
			name += "?"
		}
		params = append(params, name+": "+enclose(w.typeOf(n, way)))
	}

	mayFail := s.Err && how.returns
	var results []string
	for _, n := range s.Results {
		text := w.typeOf(n, way.Reverse())
		if mayFail || way == bridgecatalog.ToLua && acceptsNil(n) {
			text = union(text, "nil")
		}
		results = append(results, enclose(text))
	}
	first, reason := "any?", "any?"
	if way == bridgecatalog.FromLua {
		first, reason = "true?", "string?"
	}
	if mayFail && results == nil {
		results = append(results, first)
	}
	if mayFail {
		results = append(results, reason)
	}
	text := "fun(" + strings.Join(params, ", ") + ")"
	if results == nil || s.Iter {
		return text
	}
	return text + ": " + strings.Join(results, ", ")
}

// paramNames returns the names of those parameters of fn that are in s.Params.
func paramNames(fn *types.Func, s *bridgecatalog.Signature) []string {
	var names []string
	for v := range fn.Signature().Params().Variables() {
		names = append(names, v.Name())
	}
	return names[len(names)-len(s.Params):]
}

func paramName(name, fallback string) string {
	if name != "" && name != "_" && !luasource.IsName(name) {
		name += "_" // a keyword
	}
	if name == "_" || !luasource.IsName(name) {
		name = ""
	}
	return cmp.Or(name, fallback)
}

// enclose keeps the results of a function type from swallowing what follows it.
func enclose(text string) string {
	if strings.HasPrefix(text, "fun(") {
		return "(" + text + ")"
	}
	return text
}

func union(alternatives ...string) string {
	for i, a := range alternatives {
		alternatives[i] = enclose(a)
	}
	return strings.Join(alternatives, "|")
}
