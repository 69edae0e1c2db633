package luasource

import (
	"maps"
	"slices"
)

// Typos are the names and numbers in some scripts that do not fit their host.
type Typos struct {
	Misses  []Miss
	Strays  []Stray
	Rounded []Mention // integers that a double cannot hold, and that are compared for equality
}

// A Miss is a key that a script uses, and that surely is not there.
type Miss struct {
	Mention
	// Shapes are all that the holder may have. It is empty for a global that the
	// host lacks.
	Shapes []*Shape
	// Protected says that the use is inside a pcall, which may expect it to fail.
	Protected bool
	// Raises says that the nil is called or indexed, in code that the host's calls
	// reach, and that no test for a missing name can have led around.
	Raises bool
}

// A Stray is a key that a script puts in a result, and that no script reads.
type Stray struct {
	Mention
	Shapes []*Shape // all that the host reads the table as
	Keys   []string // all that the table may have
}

// FindTypos reads the roots, as [Read] does, knowing what their host gives them.
func FindTypos(host Host, resolve func(module string) *Script, roots ...*Script) Typos {
	o := newOutline(resolve)
	o.host(host)
	o.settle(roots)
	return Typos{o.misses(), o.strays(), o.rounded()}
}

func (o *Outline) misses() []Miss {
	var misses []Miss
	var sites []position
	for e, l := range o.lookups {
		shapes, absent := o.absent(l)
		if !absent {
			continue
		}
		// Reading a name that a library lacks is how a script finds out.
		o.probes = o.probes || !o.needed[e] && (shapes == nil || o.isGlobal(shapes[0]))
		misses, sites = append(misses, Miss{l.Mention, shapes, l.site.protected, o.needed[e]}), append(sites, l.site)
	}
	reached := o.reached()
	for i, site := range sites {
		misses[i].Raises = misses[i].Raises && reached[site.body] && !o.avoidable(site)
	}
	slices.SortFunc(misses, func(a, b Miss) int { return a.compare(b.Mention) })
	return misses
}

// absent reports whether only the host's tables can be the holder, and none has the key.
func (o *Outline) absent(l *lookup) (shapes []*Shape, absent bool) {
	if l.global {
		return nil, o.globals.fields[l.Text] == nil && !o.globals.open && !o.hidden
	}
	for _, holder := range l.holders {
		t, ok := holder.(*table)
		if !ok || t.shape == nil || t.shape.Fields == nil || t.open || len(t.metas) > 0 || t.fields[l.Text] != nil {
			return nil, false
		}
		shapes = append(shapes, t.shape)
	}
	return shapes, len(shapes) > 0
}

func (o *Outline) isGlobal(shape *Shape) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(o.Globals)), func(shapes []*Shape) bool { return slices.Contains(shapes, shape) })
}

// avoidable reports whether a script may mean the code to be skipped or to fail.
func (o *Outline) avoidable(p position) bool { return p.protected || p.guarded && o.probes }

// reached returns the functions and chunks that the host's calls run.
func (o *Outline) reached() map[*values]bool {
	callees := map[*values][]*values{}
	for e := range o.edges {
		if !o.avoidable(e.from) {
			callees[e.from.body] = append(callees[e.from.body], e.to)
		}
	}
	reached := map[*values]bool{}
	var reach func(*values)
	reach = func(body *values) {
		if !reached[body] {
			reached[body] = true
			for _, callee := range callees[body] {
				reach(callee)
			}
		}
	}
	for _, call := range o.Calls {
		reach(&o.chunk(call.Script).results)
		reach(o.results(call))
	}
	return reached
}

func (o *Outline) results(call Call) *values {
	if call.Function != nil {
		if f := o.functions[call.Function.syntax]; f != nil {
			return &f.results
		}
		return new(values)
	}
	return &o.chunk(call.Script).results
}

func (o *Outline) strays() []Stray {
	readAs := map[*table][]*Shape{}
	var take func(values, *Shape)
	take = func(vs values, shape *Shape) {
		for _, v := range vs {
			t, ok := v.(*table)
			if !ok || slices.Contains(readAs[t], shape) {
				continue
			}
			readAs[t] = append(readAs[t], shape)
			for key, field := range t.fields {
				switch {
				case shape == nil:
					take(*field, nil)
				case shape.Collection:
					take(*field, shape.Elem)
				default:
					take(*field, shape.Fields[key])
				}
			}
		}
	}
	for _, call := range o.Calls {
		take(*o.results(call), call.Result)
	}

	var strays []Stray
	for t, shapes := range readAs {
		if t.open || len(t.metas) > 0 || slices.ContainsFunc(shapes, func(s *Shape) bool { return s == nil || s.Fields == nil }) {
			continue
		}
		keys := slices.Sorted(maps.Keys(t.fields))
		for _, mention := range t.written {
			if !o.readKeys[mention.Text] {
				strays = append(strays, Stray{mention, shapes, keys})
			}
		}
	}
	slices.SortFunc(strays, func(a, b Stray) int { return a.compare(b.Mention) })
	return strays
}
