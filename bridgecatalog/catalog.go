package bridgecatalog

import (
	"go/token"
	"go/types"

	"golang.org/x/tools/go/types/typeutil"
)

// A Mark is what a directive says of a named type.
type Mark uint8

const (
	Unmarked    Mark = iota
	Exported         // by //lua:export
	Implemented      // by //lua:interface
)

// A Catalog holds the nodes of one package. It is not safe for concurrent use.
type Catalog struct {
	// Flags, if it is set, gives those of a type's method. It must always give the same answer.
	Flags func(owner *types.Named, method *types.Func) Flags

	pkg  *types.Package
	fset *token.FileSet
	mark func(*types.Named) Mark

	base  *Catalog // set in a catalog for patches
	patch *Catalog

	nodes      typeutil.Map // of *Type
	keys       typeutil.Map // of *Type
	signatures typeutil.Map // of *Signature
	classes    typeutil.Map // of *Class
}

// New returns an empty catalog for pkg. The function mark must always give the
// same answer for a type.
func New(fset *token.FileSet, pkg *types.Package, mark func(*types.Named) Mark) *Catalog {
	return &Catalog{pkg: pkg, fset: fset, mark: mark}
}

// Patch returns the sibling catalog by which patches see values. There a pointer
// to a named struct is an Object, and a struct that would lose something in a
// table is an ObjectValue. What comes out the same in both is the same pointer.
func (c *Catalog) Patch() *Catalog {
	if c.patch == nil {
		c.patch = &Catalog{Flags: c.Flags, pkg: c.pkg, fset: c.fset, mark: c.mark, base: c}
		c.patch.patch = c.patch
	}
	return c.patch
}

// Peek returns the node of t, which may be Invalid, and records no use of it.
func (c *Catalog) Peek(t types.Type) *Type { return c.node(t) }

func (c *Catalog) method(owner *types.Named, fn *types.Func, s *Signature) *Method {
	m := &Method{Func: fn, Signature: s}
	if c.Flags != nil {
		m.Flags = c.Flags(owner, fn)
	}
	return m
}

// Type returns the node of t and records that it is used in the directions d.
func (c *Catalog) Type(t types.Type, d Direction) (*Type, *Fault) {
	n := c.node(t)
	if message := c.check(n, d); message != "" {
		return nil, &Fault{Param: -1, Result: -1, Message: message}
	}
	use(n, d)
	return n, nil
}

// Signature returns the node of sig, whose receiver is ignored, and records that
// its arguments go in the directions d: ToLua if Go calls Lua by it. It returns
// a fault for each parameter or result that cannot cross.
func (c *Catalog) Signature(sig *types.Signature, d Direction) (*Signature, []*Fault) {
	s := c.signature(sig)
	if d != ToLua {
		s = s.Plain
	}
	if faults := c.checkSignature(s, d); faults != nil {
		return nil, faults
	}
	useSignature(s, d)
	return s, nil
}

// Class returns the class of an exported type, and records that it is used.
func (c *Catalog) Class(named *types.Named) (*Class, *Fault) {
	fault := func(message string) (*Class, *Fault) {
		return nil, &Fault{Param: -1, Result: -1, Message: message}
	}
	if !c.CanName(named) {
		return fault(c.obstacle(named))
	}
	class := c.class(named)
	class.fill()
	crosses := c.directions(class.Value)
	if crosses == 0 {
		return fault(c.check(class.Value, ToLua))
	}
	use(class.Pointer, Both)
	use(class.Value, crosses)
	return class, nil
}

// Receiver returns the node by which the receiver t of a method reaches a patch,
// and records that it is used in both directions. That is the Object of the
// named type, except for a value receiver that is no struct, slice or map.
func (c *Catalog) Receiver(t types.Type) (*Type, *Fault) {
	pointer, byPointer := types.Unalias(t).(*types.Pointer)
	if byPointer {
		t = pointer.Elem()
	}
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || !c.CanName(named) || !byPointer && !isStruct(named) && c.node(t).Kind != Slice && c.node(t).Kind != Map {
		return c.Type(t, Both)
	}
	class := c.class(named)
	use(class.Pointer, Both)
	if !isStruct(named) { // its items are reached through its value
		class.fill()
		use(class.Value, c.directions(class.Value))
	}
	return class.Pointer, nil
}

// format writes t as its user would in the catalog's package.
func (c *Catalog) format(t types.Type) string {
	return types.TypeString(t, func(p *types.Package) string {
		if p == c.pkg {
			return ""
		}
		return p.Name()
	})
}

// is reports whether t is the named type path.name, or an instance of it.
func is(t types.Type, path, name string) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Name() == name && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == path
}

func isStruct(t types.Type) bool {
	_, ok := t.Underlying().(*types.Struct)
	return ok
}

var errorType = types.Universe.Lookup("error").Type()

func isError(t types.Type) bool { return types.Identical(t, errorType) }

const (
	publicPath  = "github.com/luaweave/luaweave/siteregistry"
	runtimePath = "github.com/luaweave/luaweave/internal/runtime/"
)

// These report whether t is siteregistry.Object, or Value.
func isReflected(t types.Type) bool { return is(t, runtimePath+"convert", "Reflected") }
func isHandle(t types.Type) bool    { return is(t, publicPath, "Value") }

func pointsTo(t types.Type, path, name string) bool {
	pointer, ok := types.Unalias(t).(*types.Pointer)
	return ok && is(pointer.Elem(), path, name)
}

// IsRegistry reports whether t is *siteregistry.Registry.
func IsRegistry(t types.Type) bool { return pointsTo(t, publicPath, "Registry") }

// IsScript reports whether t is *siteregistry.Script.
func IsScript(t types.Type) bool { return pointsTo(t, runtimePath+"call", "Script") }

// IsDuration reports whether t is time.Duration.
func IsDuration(t types.Type) bool { return is(t, "time", "Duration") }

// IsSequence reports whether t is an iter.Seq or an iter.Seq2.
func IsSequence(t types.Type) bool { return is(t, "iter", "Seq") || is(t, "iter", "Seq2") }

// IsContext reports whether t is context.Context.
func IsContext(t types.Type) bool { return is(t, "context", "Context") }
