package luasource

import (
	"maps"
	"slices"

	"github.com/yuin/gopher-lua/ast"
)

// An Outline is what is known of some scripts and of those that they require.
type Outline struct {
	resolve func(module string) *Script
	chunks  map[*Script]*chunk
	globals *table

	tables    map[*ast.TableExpr]*table
	functions map[*ast.FunctionExpr]*Function
	locals    map[localKey]*values

	hidden  bool // a script that is out of sight may run
	settled bool // every assignment to a global has been seen
	changed bool
	pass    int

	*hosting // nil unless the host is known
}

// A localKey identifies a local variable by its declaration, and its index there.
type localKey struct {
	declaration ast.PositionHolder
	index       int
}

// A chunk is a script within an Outline.
type chunk struct {
	*Script
	pass           int // the last in which it was read
	results        values
	requires       []Require
	localFunctions map[string]bool
	functionsAt    map[int]*Function // the first that starts on each line
}

// A Require is a call that loads another script.
type Require struct {
	From, To *Script
	Line     int
	// Guarded says that the call is under a condition or in a protected call, so
	// the script may be meant for another engine.
	Guarded bool
}

// Read reads the roots and all that they require by a constant name. The
// function resolve returns the same Script for a module each time, or nil if it
// is not there.
func Read(resolve func(module string) *Script, roots ...*Script) *Outline {
	o := newOutline(resolve)
	o.settle(roots)
	return o
}

func newOutline(resolve func(module string) *Script) *Outline {
	return &Outline{
		resolve:   resolve,
		chunks:    map[*Script]*chunk{},
		globals:   newTable(),
		tables:    map[*ast.TableExpr]*table{},
		functions: map[*ast.FunctionExpr]*Function{},
		locals:    map[localKey]*values{},
	}
}

// settle reads the roots until there is no more to learn.
func (o *Outline) settle(roots []*Script) {
	for o.changed = true; o.changed || o.raise(&o.settled); {
		o.changed = false
		o.pass++
		for _, root := range roots {
			o.read(root)
		}
		if o.hidden {
			o.expose()
		}
	}
}

// read goes through a script, once a pass. To do so where it is required, as Lua
// would, saves a pass for each link in a chain of modules.
func (o *Outline) read(s *Script) *chunk {
	c := o.chunk(s)
	if c.pass < o.pass {
		c.pass = o.pass
		(&reader{Outline: o, chunk: c, results: &c.results}).block(c.block)
	}
	return c
}

// expose records what a script out of sight can reach: the globals, and the
// modules that are loaded before it. A library that is made of parts adds to those.
func (o *Outline) expose() {
	o.leak(o.globals)
	for _, c := range o.chunks {
		for _, r := range c.requires {
			o.escape(o.chunk(r.To).results)
		}
	}
}

func (o *Outline) chunk(s *Script) *chunk {
	if c := o.chunks[s]; c != nil {
		return c
	}
	c := &chunk{Script: s, localFunctions: map[string]bool{}, functionsAt: map[int]*Function{}}
	if s.Err != nil {
		c.results, o.hidden = values{unknown}, true
	}
	o.chunks[s], o.changed = c, true
	return c
}

// Requires returns, for each script that root loads directly or through others,
// the call that does. It is Guarded only if every way there is.
func (o *Outline) Requires(root *Script) []Require {
	var found []Require
	reached := []*Script{root}
	for _, guarded := range []bool{false, true} {
		for i := 0; i < len(reached); i++ {
			for _, r := range o.chunk(reached[i]).requires {
				if (guarded || !r.Guarded) && !slices.Contains(reached, r.To) {
					r.Guarded = guarded
					found, reached = append(found, r), append(reached, r.To)
				}
			}
		}
	}
	return found
}

// A Finding is what an Outline knows of a function that is asked for by its path.
// The zero value says nothing.
type Finding struct {
	// Function is the one definition that the path can lead to, if there is one.
	Function *Function

	// Missing says that the path cannot lead to a function, and Step which of its
	// keys is at fault.
	Missing bool
	Step    int
	Type    string   // of what the key holds instead, or "" if it is absent
	Names   []string // the keys that could have been meant
	// Local and Global say that the script has a function of that name, which its
	// module does not offer.
	Local, Global bool
}

// Global looks for a global function of root, one of the Outline's scripts.
func (o *Outline) Global(root *Script, name string) Finding {
	return o.find(o.chunk(root), values{o.globals}, []string{name})
}

// Method looks for a function in the module that root is: the table that it
// returns, or else its globals.
func (o *Outline) Method(root *Script, path []string) Finding {
	c := o.chunk(root)
	holders := slices.DeleteFunc(slices.Clone(c.results), func(v value) bool { return v != unknown && !isTable(v) })
	var returns bool
	if n := len(c.block); n > 0 {
		_, returns = c.block[n-1].(*ast.ReturnStmt)
	}
	if !returns || len(holders) == 0 || len(holders) < len(c.results) {
		holders = append(holders, o.globals)
	}
	return o.find(c, holders, path)
}

// Assigns reports whether a statement in sight puts a value at the path in a
// table that root returns.
func (o *Outline) Assigns(root *Script, path []string) bool {
	holders := o.chunk(root).results
	for _, key := range path {
		var held values
		for _, holder := range holders {
			if t, ok := holder.(*table); ok && t.fields[key] != nil {
				held = union(held, *t.fields[key])
			}
		}
		holders = held
	}
	return len(holders) > 0 && mismatch(holders, true) == ""
}

func isTable(v value) bool {
	_, ok := v.(*table)
	return ok
}

func (o *Outline) find(c *chunk, holders values, path []string) Finding {
	for step, key := range path {
		var (
			held    values
			present bool
			names   = map[string]bool{}
			last    = step == len(path)-1
		)
		for _, holder := range holders {
			t, ok := holder.(*table)
			if !ok {
				return Finding{}
			}
			tables, closed := t.lineage()
			if !closed || t == o.globals && t.fields[key] == nil && o.hidden {
				return Finding{}
			}
			if t.fields[key] != nil {
				tables = tables[:1]
			}
			for _, t := range tables {
				if field := t.fields[key]; field != nil {
					held, present = union(held, *field), true
					continue
				}
				for name, field := range t.fields {
					if mismatch(*field, last) == "" {
						names[name] = true
					}
				}
			}
		}
		if !present {
			global := o.globals.fields[key]
			return Finding{
				Missing: true, Step: step, Names: slices.Sorted(maps.Keys(names)),
				Local:  last && c.localFunctions[key],
				Global: last && global != nil && mismatch(*global, true) == "",
			}
		}
		if len(held) == 0 {
			return Finding{}
		}
		if actual := mismatch(held, last); actual != "" {
			return Finding{Missing: true, Step: step, Type: actual}
		}
		holders = held
	}
	if f, ok := holders[0].(*Function); ok && len(holders) == 1 {
		return Finding{Function: f}
	}
	return Finding{}
}

// mismatch returns the type of the values, if none of them can be called (or, if
// call is false, indexed).
func mismatch(vs values, call bool) (actual string) {
	for _, v := range vs {
		switch v := v.(type) {
		case literal:
			actual = string(v)
		case *table:
			if actual = "table"; !call || v.open || len(v.metas) > 0 {
				return ""
			}
		case *Function:
			if actual = "function"; call {
				return ""
			}
		default:
			return ""
		}
	}
	return actual
}
