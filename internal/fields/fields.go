// Package fields decides what Lua sees of a type: which of its fields and by what
// names, or else what its marshalers make of it. Each rule is applied to go/types at build time and to reflect at run time.
package fields

import (
	"reflect"
	"slices"
	"strings"
)

// Declared is one field as its struct declares it. T identifies a struct type.
type Declared[T comparable] struct {
	Name     string
	Tag      reflect.StructTag
	Exported bool
	Embeds   T // the struct that the field embeds, directly or by pointer; else zero
}

// A Field is one that Lua sees.
type Field struct {
	Name      string // the key in Lua
	Index     []int  // the path through embedded structs, as for reflect.Value.FieldByIndex
	OmitEmpty bool
	Required  bool
	Embedded  bool // it is a struct whose own fields are there too
	tagged    bool
}

// Visible returns the fields of root that Lua sees, in declaration order.
// Embedded structs are flattened and name clashes settled as in encoding/json.
func Visible[T comparable](root T, declared func(T) []Declared[T]) []Field {
	return slices.DeleteFunc(Reachable(root, declared), func(f Field) bool { return f.Embedded })
}

// Reachable is like Visible, for an object. It also has each embedded struct under
// its own name, as Go has, unless a field has that name.
func Reachable[T comparable](root T, declared func(T) []Declared[T]) []Field {
	type embedding struct {
		typ   T
		index []int
	}
	var (
		visible []Field
		structs []Field
		none    T
		taken   = map[string]bool{}
		walked  = map[T]bool{}
	)
	for level := []embedding{{typ: root}}; len(level) > 0; {
		var next []embedding
		rivals := map[string][]Field{}
		for _, e := range level {
			for i, d := range declared(e.typ) {
				f, ok := parse(d.Name, d.Tag)
				f.Index = append(slices.Clip(e.index), i)
				switch {
				case !ok:
				case d.Embeds != none && !f.tagged:
					next = append(next, embedding{d.Embeds, f.Index})
					if f.Embedded = true; d.Exported {
						structs = append(structs, f)
					}
				case (d.Exported || d.Embeds != none) && !taken[f.Name]:
					rivals[f.Name] = append(rivals[f.Name], f)
				}
			}
			walked[e.typ] = true
		}
		for name, fs := range rivals {
			taken[name] = true
			if len(fs) > 1 {
				fs = slices.DeleteFunc(fs, func(f Field) bool { return !f.tagged })
			}
			if len(fs) == 1 {
				visible = append(visible, fs[0])
			}
		}
		level = slices.DeleteFunc(next, func(e embedding) bool { return walked[e.typ] })
	}
	for _, f := range structs { // the shallowest first
		if !taken[f.Name] {
			visible, taken[f.Name] = append(visible, f), true
		}
	}
	slices.SortFunc(visible, func(a, b Field) int { return slices.Compare(a.Index, b.Index) })
	return visible
}

// parse reads a field's tags, and reports false if they hide it.
func parse(goName string, tag reflect.StructTag) (Field, bool) {
	lua, hasLua := tag.Lookup("lua")
	json := tag.Get("json")
	if lua == "-" || !hasLua && json == "-" {
		return Field{}, false
	}
	options := strings.Split(lua, ",")
	f := Field{
		Name:      options[0],
		OmitEmpty: slices.Contains(options[1:], "omitempty"),
		Required:  slices.Contains(options[1:], "required"),
	}
	if f.Name == "" && json != "-" {
		f.Name, _, _ = strings.Cut(json, ",")
	}
	if f.tagged = f.Name != ""; !f.tagged {
		f.Name = goName
	}
	return f, true
}
