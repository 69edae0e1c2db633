package luasource

import (
	"slices"

	"github.com/yuin/gopher-lua/ast"
)

// A Shape says which keys a value has that the host gives or takes. A nil Shape
// stands for any value.
type Shape struct {
	Fields map[string]*Shape
	// Fixed says that no script can add to Fields.
	Fixed bool

	// Collection says that any key may hold an Elem, as in a list or a map.
	Collection bool
	Elem       *Shape

	// Func says that it is a Go function, whose first result is Result.
	Func   bool
	Result *Shape
}

// A Host is what the program around some scripts gives them and asks of them.
type Host struct {
	// Globals holds each shape that a global may start with.
	Globals map[string][]*Shape
	// Lacks holds the standard globals that are surely absent.
	Lacks []string
	Calls []Call
}

// A Call is one that the host makes: it loads Script, and then calls Function if
// that is not nil.
type Call struct {
	Script   *Script
	Function *Function // from any Outline
	Params   []*Shape  // self included
	Result   *Shape    // the first of Function, or else of Script
}

// hosting is what an Outline gathers when it knows the host.
type hosting struct {
	Host
	arguments map[*ast.FunctionExpr][]values
	returned  map[*ast.FuncCallExpr]values // by Go functions

	lookups  map[ast.Expr]*lookup
	needed   map[ast.Expr]bool // called or indexed, so that nil is an error
	readKeys map[string]bool
	compared map[*ast.RelationalOpExpr]*comparison
	edges    map[edge]bool
	probes   bool // a script asks which engine it is on
}

// A lookup is where a script uses a constant key.
type lookup struct {
	Mention
	holders values
	global  bool // it is one that the host lacks, and has no holders
	site    position
}

// A position says when some code runs.
type position struct {
	body      *values // the results of its function or chunk, which identify that
	guarded   bool    // under a condition, or protected
	protected bool    // by pcall
}

// An edge is a call of a function, or the loading of a chunk.
type edge struct {
	from position
	to   *values
}

func (r *reader) position() position { return position{r.results, r.guarded, r.protected} }

func (o *Outline) host(h Host) {
	o.hosting = &hosting{
		Host:      h,
		arguments: map[*ast.FunctionExpr][]values{}, returned: map[*ast.FuncCallExpr]values{},
		lookups: map[ast.Expr]*lookup{}, needed: map[ast.Expr]bool{}, readKeys: map[string]bool{},
		compared: map[*ast.RelationalOpExpr]*comparison{}, edges: map[edge]bool{},
	}
	for name, shapes := range h.Globals {
		o.globals.fields[name] = new(values)
		for _, shape := range shapes {
			o.add(o.globals.fields[name], given(shape))
		}
	}
	for _, call := range h.Calls {
		if f := call.Function; f != nil {
			if o.arguments[f.syntax] == nil {
				o.arguments[f.syntax] = make([]values, len(f.Params))
			}
			for i, shape := range call.Params[:min(len(call.Params), len(f.Params))] {
				o.arguments[f.syntax][i] = union(o.arguments[f.syntax][i], given(shape))
			}
		}
	}
}

// given returns a value of the shape, with tables of its own: what a script does
// to one argument says nothing of another.
func given(shape *Shape) values {
	tables := map[*Shape]*table{}
	var of func(*Shape) values
	of = func(shape *Shape) values {
		if shape == nil {
			return values{unknown}
		}
		if tables[shape] == nil {
			t := newTable()
			t.shape, t.open, tables[shape] = shape, shape.Func, t
			for key, field := range shape.Fields {
				t.fields[key] = new(of(field))
			}
			if shape.Collection {
				t.elems = of(shape.Elem)
			}
		}
		return values{tables[shape]}
	}
	return of(shape)
}

func (t *table) isFixed() bool      { return t.shape != nil && t.shape.Fixed }
func (t *table) isCollection() bool { return t.shape != nil && t.shape.Collection }

// isFixedGlobal reports whether a global is one such as Go, which means the same
// in whatever environment a script makes for itself.
func (o *Outline) isFixedGlobal(name string) bool {
	return o.hosting != nil && slices.ContainsFunc(o.Globals[name], func(s *Shape) bool { return s != nil && s.Fixed })
}

// share records that code out of sight may get one of the host's libraries.
func (o *Outline) share(library string) {
	if o.hosting != nil && o.Globals[library] != nil {
		o.escape(*o.globals.fields[library])
	}
}

// passed returns what code out of sight may pass to a function as parameter i.
func (o *Outline) passed(f *Function, i int) values {
	if o.hosting == nil || f.escaped {
		return values{unknown}
	}
	if arguments, ok := o.arguments[f.syntax]; ok {
		return arguments[i]
	}
	if f.offered {
		return values{unknown}
	}
	return nil
}

// callGo reads a call of a Go function, which gets copies of the host's tables.
func (o *Outline) callGo(callee *Shape, e *ast.FuncCallExpr, args values) values {
	o.escape(slices.DeleteFunc(args, func(v value) bool {
		t, ok := v.(*table)
		return ok && t.shape != nil
	}))
	if o.returned[e] == nil {
		o.returned[e] = given(callee.Result)
	}
	return o.returned[e]
}

// look notes that the expression e uses a key, which is written on the line.
func (r *reader) look(e ast.Expr, holders values, key string, line int) {
	if r.hosting != nil && key != "" {
		r.readKeys[key] = true
		r.lookups[e] = &lookup{Mention{r.chunk.Script, line, key}, holders, false, r.position()}
	}
}

// write notes that a script assigns to a key. In a fixed table that is a lookup.
func (r *reader) write(holders values, key ast.Expr) {
	name, ok := key.(*ast.StringExpr)
	if !ok || r.hosting == nil {
		return
	}
	mention := Mention{r.chunk.Script, key.Line(), name.Value}
	r.lookups[key] = &lookup{Mention: mention, holders: holders, site: r.position()}
	for _, holder := range holders {
		if t, ok := holder.(*table); ok {
			if t.written == nil {
				t.written = map[ast.Expr]Mention{}
			}
			t.written[key] = mention
		}
	}
}

// lacking reports whether e names a global that neither the host nor a script has.
func (r *reader) lacking(e *ast.IdentExpr) bool {
	if r.hosting == nil {
		return false
	}
	r.probes = r.probes || e.Value == "_VERSION"
	if !slices.Contains(r.Lacks, e.Value) || r.globals.fields[e.Value] != nil {
		return false
	}
	r.look(e, nil, e.Value, e.Line())
	r.lookups[e].global = true
	return true
}

// need reads an expression that is called or indexed.
func (r *reader) need(e ast.Expr) values {
	if r.hosting != nil {
		r.needed[e] = true
	}
	return r.expr(e)
}

// runs notes that the code being read runs the function or chunk with these results.
func (r *reader) runs(body *values) {
	if r.hosting != nil {
		r.edges[edge{r.position(), body}] = true
	}
}
