package core

import "slices"

// A view is a place, so `a[i], a[j] = a[j], a[i]` would copy a[j] to a[i] and
// back again, and lose an item. A VM therefore remembers what the last few
// assignments replaced, and a view that is assigned gives that, unless the script
// has since reached the place again, and so means the new value.

// maxDisplaced is the longest rotation that one statement can make.
const maxDisplaced = 32

// A displacement is what a place held before it was assigned.
type displacement struct {
	from place
	old  any // a pointer to a copy
}

type displacements []displacement

// displace notes a member, which p points to, before it is assigned. The result
// is zero if there can be no view of it.
func (v *vm) displace(member part, p any) displacement {
	if member, p = v.unbox(member, p); p == nil || !member.typ.hasMembers() {
		return displacement{}
	}
	return displacement{member.at(p), copyOf(elemOf(p)).Interface()}
}

func (list *displacements) add(d displacement) {
	if d.from != nil && list.index(d.from) < 0 {
		if len(*list) == maxDisplaced {
			*list = slices.Delete(*list, 0, 1)
		}
		*list = append(*list, d)
	}
}

func (list *displacements) forget(o place) {
	if i := list.index(o); i >= 0 {
		*list = slices.Delete(*list, i, i+1)
	}
}

func (list displacements) index(o place) int {
	return slices.IndexFunc(list, func(d displacement) bool { return d.from == o })
}

// source returns a pointer to the value that a place gives when it is converted.
func (c *Call) source(o place) any {
	if c.assigning {
		if i := c.vm.displaced.index(o); i >= 0 {
			return c.vm.displaced[i].old
		}
	}
	return o.load(c)
}
