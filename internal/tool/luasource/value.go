package luasource

import (
	"slices"

	"github.com/yuin/gopher-lua/ast"
)

// A value is a *table, a *Function, a builtin, a literal, an inexact, an iterator or unknown.
type value interface{ isValue() }

// A table stands for all the tables that one constructor makes.
type table struct {
	fields  map[string]*values
	metas   values
	open    bool // it may have fields that no statement in sight names
	leaky   bool // code out of sight may get the values of its fields
	escaped bool // code out of sight may get the table itself

	shape   *Shape               // of a table that the host gives
	elems   values               // what any key may hold, if that is a collection
	written map[ast.Expr]Mention // the constant keys that scripts assign, if the host is known
}

// An iterator is what pairs and ipairs make of a collection.
type iterator struct{ *table }

// A builtin is a standard function whose effect on tables is known.
type builtin string

// A literal is the type name of a string, number or boolean.
type literal string

type unknownValue struct{}

// unknown stands for any value at all.
var unknown value = unknownValue{}

func (*table) isValue()       {}
func (*Function) isValue()    {}
func (builtin) isValue()      {}
func (literal) isValue()      {}
func (unknownValue) isValue() {}

// values is a set of what an expression may be. Nil is left out.
type values []value

func newTable() *table { return &table{fields: map[string]*values{}} }

func union(a, b values) values {
	a = slices.Clip(a)
	for _, v := range b {
		if !slices.Contains(a, v) {
			a = append(a, v)
		}
	}
	return a
}

// maxValues bounds a set, so that a data file that passes thousands of tables to
// one function is read quickly.
const maxValues = 16

// add puts more in a set. All that an Outline knows only grows, so reading ends.
func (o *Outline) add(set *values, more values) {
	for _, v := range more {
		if len(*set) >= maxValues && !slices.Contains(*set, v) {
			o.escape(values{v})
			v = unknown
		}
		if !slices.Contains(*set, v) {
			*set, o.changed = append(slices.Clip(*set), v), true
		}
	}
}

// raise sets a flag, and reports whether it was clear.
func (o *Outline) raise(flag *bool) bool {
	if *flag {
		return false
	}
	*flag, o.changed = true, true
	return true
}

// escape records that code out of sight may get the values.
func (o *Outline) escape(vs values) {
	for _, v := range vs {
		switch v := v.(type) {
		case *table:
			if o.raise(&v.escaped) {
				v.open = !v.isFixed()
				o.leak(v)
			}
		case iterator:
			o.leak(v.table)
		case *Function:
			if o.raise(&v.escaped) {
				o.escape(v.results)
			}
		case builtin:
			if v == "require" { // as in pcall(require, name)
				o.raise(&o.hidden)
			}
		}
	}
}

// leak records that code out of sight may get the values of t's fields.
func (o *Outline) leak(t *table) {
	if !o.raise(&t.leaky) {
		return
	}
	for _, field := range t.fields {
		o.escape(*field)
	}
	o.escape(t.elems)
	parents, _ := t.parents()
	for _, parent := range parents {
		o.leak(parent)
	}
}

// parents returns the tables that t inherits from, and whether its metatable
// does nothing else to its fields.
func (t *table) parents() (parents []*table, plain bool) {
	plain = true
	for _, meta := range t.metas {
		meta, ok := meta.(*table)
		plain = plain && ok && !meta.open && meta.fields["__newindex"] == nil
		if !ok || meta.fields["__index"] == nil {
			continue
		}
		for _, index := range *meta.fields["__index"] {
			if parent, ok := index.(*table); ok {
				parents = append(parents, parent)
			} else {
				plain = false
			}
		}
	}
	return parents, plain
}

// lineage returns t and all that it inherits from, and whether they have only
// the fields that are in sight.
func (t *table) lineage() (tables []*table, closed bool) {
	tables, closed = []*table{t}, true
	for i := 0; i < len(tables); i++ {
		parents, plain := tables[i].parents()
		closed = closed && plain && !tables[i].open
		for _, parent := range parents {
			if !slices.Contains(tables, parent) {
				tables = append(tables, parent)
			}
		}
	}
	return tables, closed
}

// get returns what holder[key] may be. An empty key is one that is not known.
func (o *Outline) get(holders values, key string) values {
	var result values
	for _, holder := range holders {
		t, ok := holder.(*table)
		if !ok {
			result = union(result, values{unknown})
			continue
		}
		if t == o.globals && key != "" {
			result = union(result, o.global(key))
		}
		tables, closed := t.lineage()
		if t.isCollection() && closed {
			result = union(result, t.elems)
			continue
		}
		for _, t := range tables {
			if key == "" {
				o.leak(t)
			} else if field := t.fields[key]; field != nil {
				result = union(result, *field)
			}
		}
		if !closed && !(t == o.globals && o.isFixedGlobal(key)) || key == "" {
			result = union(result, values{unknown})
		}
	}
	return result
}

// set records holder[key] = vs. An empty key is one that is not known.
func (o *Outline) set(holders values, key string, vs values) {
	for _, holder := range holders {
		t, ok := holder.(*table)
		if ok && t.isFixed() {
			o.escape(vs)
			continue
		}
		if ok && (key == "" || t.isCollection()) {
			o.raise(&t.open)
			if t.isCollection() {
				o.leak(t)
			}
		}
		// A table that is a __newindex gets the keys that are assigned to another.
		if !ok || key == "" || key == "__newindex" || t.leaky {
			o.escape(vs)
		}
		if !ok || key == "" {
			continue
		}
		if t.fields[key] == nil {
			t.fields[key], o.changed = new(values), true
		}
		o.add(t.fields[key], vs)
		o.offer(vs)
		for _, v := range vs {
			// Go may call a method with its table as self, and no script need.
			if f, ok := v.(*Function); ok && f.IsMethod() && t != o.globals {
				o.add(f.params[0], values{t})
			}
		}
	}
}

// offer records that Go may find the values, and call those that are functions.
func (o *Outline) offer(vs values) {
	for _, v := range vs {
		if f, ok := v.(*Function); ok {
			o.raise(&f.offered)
		}
	}
}
