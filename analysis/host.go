package analysis

import (
	"go/ast"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/bridgecatalog"
	"github.com/luaweave/luaweave/internal/tool/luasource"
)

// A host is the package as its scripts see it.
type host struct {
	*library
	luasource.Host
	otherFiles words
	shapes     map[shapeKey]*luasource.Shape
	about      map[*luasource.Shape]description
}

type shapeKey struct {
	node *bridgecatalog.Type
	way  bridgecatalog.Direction
}

// A description has the words for a shape and for one of its keys.
type description struct {
	name, member string
	// mayHave is set where a missing key is an error at run time. It reports
	// whether another package could supply the key.
	mayHave func(key string) bool
}

func (l *library) host() *host {
	h := &host{
		library: l, Host: luasource.Host{Globals: map[string][]*luasource.Shape{}}, otherFiles: l.wordsOfOtherFiles(),
		shapes: map[shapeKey]*luasource.Shape{}, about: map[*luasource.Shape]description{},
	}
	h.addExports()
	if h.isClosed() {
		h.addLibraries()
	}
	for _, s := range l.result.Sites {
		h.addSite(s)
	}
	return h
}

func (h *host) addSite(s *Site) {
	var call luasource.Call
	if s.Path.Self {
		call.Params = append(call.Params, nil)
	}
	for _, n := range s.Signature.Params {
		call.Params = append(call.Params, h.shape(n, bridgecatalog.ToLua))
	}
	if len(s.Signature.Results) > 0 && !s.Signature.Iter && s.Kind != Config { // which has other spellings, and is strict
		call.Result = h.shape(s.Signature.Results[0], bridgecatalog.FromLua)
	}
	if s.isChunk() {
		for i, name := range s.Params {
			h.Globals[name] = append(h.Globals[name], call.Params[i])
		}
	}
	if s.ModuleParam >= 0 {
		return
	}
	if call.Script, call.Function = h.resolve(s.Module), h.functions[s]; call.Script == nil {
		return
	}
	// A site whose function is chosen at run time may call this one with other types.
	shared := slices.ContainsFunc(h.result.Sites, func(other *Site) bool {
		return other.ModuleParam >= 0 && other.Method == s.Method || strings.Contains(other.Method, "{")
	})
	if !s.isChunk() && (shared || call.Function == nil) {
		call = luasource.Call{Script: call.Script}
	}
	if call.Function != nil && s.Signature.Variadic {
		for len(call.Params) < len(call.Function.Params) {
			call.Params = append(call.Params, call.Params[len(call.Params)-1])
		}
	}
	h.Calls = append(h.Calls, call)
}

// addExports adds the global Go. Packages that share a registry add to it.
func (h *host) addExports() {
	shared := h.wantsRegistry()
	root := h.record(description{"Go", "package", func(string) bool { return shared }})
	root.Fixed = true
	for _, e := range h.result.Exports {
		if root.Fields[e.Package] == nil {
			scope := e.Object.Pkg().Scope()
			root.Fields[e.Package] = h.record(description{"Go." + e.Package, "export", func(name string) bool {
				return shared && ast.IsExported(name) && scope.Lookup(name) != nil
			}})
			root.Fields[e.Package].Fixed = true
		}
		var shape *luasource.Shape
		switch e.Kind {
		case ExportFunc:
			shape = &luasource.Shape{Func: true}
			if results := e.Signature.Results; len(results) > 0 {
				shape.Result = h.shape(results[0], bridgecatalog.ToLua)
			}
		case ExportType:
			shape = &luasource.Shape{Func: true, Result: h.shape(e.Class.Pointer, bridgecatalog.ToLua)}
		}
		root.Fields[e.Package].Fields[e.Name] = shape
	}
	h.Globals["Go"] = []*luasource.Shape{root}
}

func (h *host) record(about description) *luasource.Shape {
	shape := &luasource.Shape{Fields: map[string]*luasource.Shape{}}
	h.about[shape] = about
	return shape
}

// shape returns the keys of a type that crosses one way, or nil if it has no known ones.
func (h *host) shape(n *bridgecatalog.Type, way bridgecatalog.Direction) *luasource.Shape {
	key := shapeKey{n, way}
	if shape, ok := h.shapes[key]; ok {
		return shape
	}
	h.shapes[key] = nil
	record := func(t types.Type, member string, fields []*bridgecatalog.Field) *luasource.Shape {
		shape := h.record(description{name: types.TypeString(t, shortNames(h.Pkg)), member: member})
		h.shapes[key] = shape
		for _, f := range fields {
			shape.Fields[f.Name] = h.shape(f.Type, way)
		}
		return shape
	}
	n = n.For(way)
	switch isObject := n.Kind == bridgecatalog.Object || n.Kind == bridgecatalog.ObjectValue; {
	case isObject && way == bridgecatalog.ToLua:
		if _, ok := n.Class.Named.Underlying().(*types.Struct); ok {
			shape := record(n.Class.Named, "field or method", n.Class.Fields)
			shape.Fixed = true
			for _, m := range n.Class.Methods {
				shape.Fields[m.Func.Name()] = &luasource.Shape{Func: true}
			}
		}
	case n.Kind == bridgecatalog.Struct || n.Kind == bridgecatalog.ObjectValue:
		record(n.Go, "field", n.Fields)
	case n.Kind == bridgecatalog.Slice || n.Kind == bridgecatalog.Array || n.Kind == bridgecatalog.Map:
		shape := &luasource.Shape{Collection: true}
		h.shapes[key] = shape
		shape.Elem = h.shape(n.Elem, way)
	case n.Elem != nil && (n.Kind == bridgecatalog.Pointer || n.Kind == bridgecatalog.Object):
		h.shapes[key] = h.shape(n.Elem, way)
	}
	return h.shapes[key]
}

// words is a set of names, in lower case.
type words map[string]bool

func (w words) mention(name string) bool { return w[strings.ToLower(name)] }

var wordPattern = regexp.MustCompile(`[\pL\d_]+`)

// wordsOfOtherFiles returns the words in the folder's Go files that this pass does
// not have. A test, or another platform, may declare what a script asks for.
func (c *checker) wordsOfOtherFiles() words {
	found := words{}
	entries, _ := c.disk.ReadDir(c.result.Dir) // checkFolders has reported a failure
	for name := range entries {
		path := filepath.Join(c.result.Dir, name)
		if filepath.Ext(name) != ".go" || slices.ContainsFunc(c.Files, func(f *ast.File) bool { return filepath.Base(c.filename(f)) == name }) {
			continue
		}
		if text, _ := c.disk.ReadFile(path); !strings.HasPrefix(strings.TrimPrefix(string(text), "\uFEFF"), Header) {
			for _, word := range wordPattern.FindAllString(strings.ToLower(string(text)), -1) {
				found[word] = true
			}
		}
	}
	return found
}
