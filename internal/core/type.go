package core

import (
	"reflect"
	"slices"
	"strings"
)

// A Type tells the objects' metamethods how to reach into values of a Go type T.
// Generated code fills it in, or for Reflect, reflection does. Each p is a *T.
// A Type belongs to one VM.
type Type struct {
	Name  string
	Class bool // it is exported, wrapped by Reflect, or one that patches see

	New  func() any
	Make func(c *Call, p any) Value // as a T crosses
	// Read replaces *p, or if it fails leaves it alone. It is nil if a T crosses
	// only to Lua. Stub takes two shallow values, and then one for Read.
	Read func(c *Call, v Value, p any)
	Stub *Stub

	Struct  bool
	Fields  []Field
	Methods []*Function // each takes self first, and has a name that ends in its own

	Elem    Binding
	Deref   func(p any) any // of a pointer that crosses as a copy; nil if *p is
	List    *List
	Map     *Map
	NewElem func() any

	names   Struct // of Fields
	members map[string]int
	store   *Function
}

// A Field is one that Lua sees.
type Field struct {
	Name     string
	Type     Binding
	ReadOnly bool
	// Address returns a pointer to the field, or nil if it is behind a nil
	// embedded pointer. Prepare, if there is one, allocates those.
	Address func(p any) any
	Prepare func(p any)

	typ *Type
}

// A List is a slice or an array. Only a slice has Append and Pop.
type List struct {
	Len    func(p any) int
	Item   func(p any, i int) any
	Append func(p, elem any)
	Pop    func(p any)
}

// A Map's entries are not addressable, so they are copied in and out.
type Map struct {
	Len     func(p any) int
	Keys    func(c *Call, p any) Value // as a list
	ReadKey func(c *Call, v Value) any
	Get     func(p, key any) any   // a pointer to a copy, or nil
	Put     func(p, key, elem any) // a nil elem deletes
}

// A Binding names a Type without making it, since types may be recursive.
type Binding struct {
	Go       reflect.Type
	Describe func() *Type // nil for a class, which is looked up
}

// A typeKey tells apart the descriptions of one Go type: that of scripts, that
// of patches, and that of reflection each come from a function of their own.
type typeKey struct {
	goType    reflect.Type
	describer uintptr
}

func (v *vm) typeOf(b Binding) *Type {
	if b.Describe == nil {
		return v.class(b.Go).typ
	}
	key := typeKey{b.Go, reflect.ValueOf(b.Describe).Pointer()}
	t := v.types[key]
	if t == nil {
		t = b.Describe()
		t.index()
		v.types[key] = t
	}
	return t
}

// index fills in the unexported fields. A member is a field's index, or a
// method's complement.
func (t *Type) index() {
	t.members = map[string]int{}
	for i, m := range t.Methods {
		t.members[methodName(m)] = ^i
	}
	for i, f := range t.Fields {
		t.members[f.Name] = i
		t.names.Names = append(t.names.Names, f.Name)
	}
	stub := t.Stub
	if stub == nil {
		stub = &shallow
	}
	t.store = NewFunction(t.Name, stub, storeMember)
}

func (t *Type) hasMembers() bool { return t.Struct || t.List != nil || t.Map != nil }

func methodName(m *Function) string { return m.name[strings.LastIndexByte(m.name, '.')+1:] }

func (v *vm) fieldType(f *Field) *Type {
	if f.typ == nil {
		f.typ = v.typeOf(f.Type)
	}
	return f.typ
}

// A class is the answer to whether a Go type is one.
type class struct {
	typ *Type
	// foreign says that only a package of another registry exports it. A
	// signature may still name it, but it does not come out of an any.
	foreign bool
}

func (v *vm) class(goType reflect.Type) class {
	found, ok := v.classes[goType]
	if !ok {
		if b, foreign := v.pool.findClass(goType); b.Describe != nil {
			found = class{v.typeOf(b), foreign}
		}
		v.classes[goType] = found
	}
	return found
}

func (p *pool) findClass(goType reflect.Type) (_ Binding, foreign bool) {
	own := p.registry.units()
	if p.patching {
		var found Binding
		for _, u := range own {
			for _, b := range u.PatchTypes() {
				// The type's own package sees the most of it.
				if b.Go == goType && (found.Go == nil || u.pkg.Path == goType.PkgPath()) {
					found = b
				}
			}
		}
		if found.Go != nil {
			return found, false
		}
	}
	for i, u := range slices.Concat(own, allUnits()) {
		for _, e := range u.Exports() {
			if e.Type.Go == goType && e.Variable == nil {
				return e.Type, i >= len(own)
			}
		}
	}
	return Binding{}, false
}

// A typeObject is a Type as Lua holds it.
type typeObject struct{ typ *Type }

func (typeObject) TypeName() string { return "type" }
func (t typeObject) String() string { return t.typ.Name }
