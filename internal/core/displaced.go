package core

// A view is a place, so `a[i], a[j] = a[j], a[i]` would copy a[j] to a[i] and
// back again, and lose an item. A VM therefore remembers what recent assignments
// replaced, and a view that is assigned gives that, unless the script has since
// reached the place again or written to it, and so means the new value.

// minDisplaced is the longest rotation of fields that a script can make.
const minDisplaced = 32

// A displacement is what a place held before it was assigned.
type displacement struct {
	from place
	old  any // a pointer to a copy
}

// displacements has at least the last limit of them, and at most twice as many,
// so that a long call does not keep every object that it has assigned to.
type displacements struct {
	recent, earlier map[place]any
	limit           int
}

// displace notes a member, which p points to, before it is assigned. The result
// is zero if there can be no view of it.
func (v *vm) displace(member part, p any) displacement {
	if member, p = v.unbox(member, p); p == nil || !member.typ.hasMembers() {
		return displacement{}
	}
	return displacement{member.at(p), copyOf(elemOf(p)).Interface()}
}

// remember keeps a displacement. It makes room for all the items of the list or
// map that it is from, since a script may be putting those in a new order.
func (v *vm) remember(d displacement, items int) {
	if d.from == nil || v.displaced.find(d.from) != nil {
		return
	}
	if v.displaced == nil {
		v.displaced = &displacements{recent: map[place]any{}}
	}
	all := v.displaced
	if all.limit = max(all.limit, minDisplaced+items); len(all.recent) == all.limit {
		all.recent, all.earlier = map[place]any{}, all.recent
	}
	all.recent[d.from] = d.old
}

func (all *displacements) forget(o place) {
	if all != nil {
		delete(all.recent, o)
		delete(all.earlier, o)
	}
}

// find returns what a place held, or nil.
func (all *displacements) find(o place) any {
	if all == nil {
		return nil
	}
	if old := all.recent[o]; old != nil {
		return old
	}
	return all.earlier[o]
}

// source returns a pointer to the value that a place gives when it is converted.
func (c *Call) source(o place) any {
	if c.assigning {
		if old := c.vm.displaced.find(o); old != nil {
			return old
		}
	}
	return o.load(c)
}
