package emit

import (
	"go/types"

	"github.com/luaweave/luaweave/bridgecatalog"
)

// A key identifies a declaration that is written once: what it is, and for what.
type key struct {
	role  string
	node  *bridgecatalog.Type
	class *bridgecatalog.Class
}

// A portableKey is the same for every build that the package is loaded in.
type portableKey struct {
	role, graph string
	goType      string // with import paths, which a graph lacks
}

func (k key) portable() portableKey {
	var g bridgecatalog.Graph
	g.AddType(k.node)
	g.AddClass(k.class)
	return portableKey{k.role, g.String(), k.goType().String()}
}

func (k key) goType() types.Type {
	if k.node != nil {
		return k.node.Go
	}
	return k.class.Named
}

// declare returns the name of a declaration. Unless this file or the first has
// it already, write is queued.
func (f *file) declare(k key, word string, s section, write func(name string)) string {
	name, ok := f.declared[k]
	if ok {
		return name
	}
	if name, ok = f.borrow(k); !ok {
		name = f.names.fresh(k.role, word)
		f.later(s, func() { write(name) })
	}
	f.declared[k] = name
	return name
}

func (f *file) borrow(k key) (string, bool) {
	if f == f.base {
		return "", false
	}
	if f.borrowed == nil {
		f.borrowed = map[portableKey]string{}
		for k, name := range f.base.declared {
			if p := k.portable(); f.borrowed[p] == "" || name < f.borrowed[p] {
				f.borrowed[p] = name
			}
		}
	}
	name, ok := f.borrowed[k.portable()]
	return name, ok
}
