package convert

import (
	"reflect"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// A Codec moves values of a Go type T. Each p is a *T.
type Codec struct {
	Make func(c *Cursor, p any) Value // nil if a T crosses only from Lua
	// Read fills a zero T, or overwrites a scalar. It is nil if a T crosses only to Lua.
	Read func(c *Cursor, v Value, p any)
}

// A Type tells the objects' metamethods how to reach into values of a Go type T.
// Generated code fills it in, or for Reflect, reflection does. Every VM shares it.
type Type struct {
	Name  string
	Class bool // it is exported, wrapped by Reflect, or one that patches see
	Codec

	Struct    bool
	Fields    []Field
	Methods   []*Function // each takes self first, and has a name that ends in its own
	Constants []Constant  // of an enum

	// Elem is set for a slice, array or map that Lua can reach into, and for a
	// pointer that crosses as a copy.
	Elem Binding
	Key  Codec // of a map

	goType    reflect.Type
	form      form
	scalar    bool // its Read sets all of it, or else nothing
	copied    bool // Lua may get a table for it, though it has no members
	types     *Types
	names     Struct // of Fields
	members   map[string]int
	elem      atomic.Pointer[Type]
	fields    []atomic.Pointer[Type]
	operators func() map[string]*Function
}

// A form says what members a type has.
type form uint8

const (
	noMembers form = iota
	structForm
	sliceForm
	arrayForm
	mapForm
	pointerForm // its members are those of what it points to
)

// A Field is one that Lua sees.
type Field struct {
	Name     string
	Type     Binding
	ReadOnly bool
	// Embedded says that its own fields are among the struct's too, so that only
	// its name reaches it.
	Embedded bool
	// Address returns a pointer to the field, or nil if it is behind a nil
	// embedded pointer. Prepare, if there is one, allocates those.
	Address func(p any) any
	Prepare func(p any)
}

// A Constant is a name for a value of an enum.
type Constant struct {
	Name  string
	Value any
}

// A Binding names a Type without making it, since types may be recursive.
type Binding struct {
	Go       reflect.Type
	Describe func() *Type // nil for a class, which is looked up
}

// Types holds the descriptions that a set of VMs shares: one for all scripts, and
// one for each patch. It is safe for concurrent use.
type Types struct {
	// Class returns the binding that defines an exported type, or a zero one.
	Class func(reflect.Type) Binding
	// Special returns the codec of a type that only the layers above know, or nil.
	Special func(reflect.Type) *Codec

	described sync.Map // of typeKey to *Type
	classes   sync.Map // of reflect.Type to *Type, which may be nil
	boxes     sync.Map // of boxKey to *Type
	specials  sync.Map // of reflect.Type to *Codec, which may be nil
}

// Refresh follows a change in what Class and Special answer.
func (all *Types) Refresh() {
	all.classes.Clear()
	all.specials.Clear()
}

// A typeKey tells apart the descriptions of one Go type: that of scripts, that
// of patches, and that of reflection each come from a function of their own.
type typeKey struct {
	goType    reflect.Type
	describer uintptr
}

// Of returns the type that a binding names.
func (all *Types) Of(b Binding) *Type {
	if b.Describe == nil {
		return all.class(b.Go)
	}
	key := typeKey{b.Go, reflect.ValueOf(b.Describe).Pointer()}
	t, ok := all.described.Load(key)
	if !ok {
		t, _ = all.described.LoadOrStore(key, all.complete(b.Describe(), b.Go))
	}
	return t.(*Type)
}

func (all *Types) class(goType reflect.Type) *Type {
	found, ok := all.classes.Load(goType)
	if !ok {
		var t *Type
		if b := all.Class(goType); b.Describe != nil {
			t = all.Of(b)
		}
		found, _ = all.classes.LoadOrStore(goType, t)
	}
	return found.(*Type)
}

func (all *Types) special(goType reflect.Type) *Codec {
	found, ok := all.specials.Load(goType)
	if !ok {
		found, _ = all.specials.LoadOrStore(goType, all.Special(goType))
	}
	return found.(*Codec)
}

var formOfKind = map[reflect.Kind]form{reflect.Slice: sliceForm, reflect.Array: arrayForm, reflect.Map: mapForm, reflect.Pointer: pointerForm}

// complete fills in the unexported fields. A member is a field's index, or a
// method's complement.
func (all *Types) complete(t *Type, goType reflect.Type) *Type {
	t.goType, t.types, t.members = goType, all, map[string]int{}
	if t.Struct {
		t.form = structForm
	} else if t.Elem.Go != nil || t.Elem.Describe != nil {
		t.form, t.Elem.Go = formOfKind[goType.Kind()], goType.Elem()
	}
	if goType != nil && isScalarKind(goType.Kind()) {
		p := planOf(goType)
		t.scalar = !p.FromJSON && !p.FromText
	}
	if goType != nil && t.form == noMembers && all.special(goType) == nil {
		t.copied = planOf(goType).ToJSON || goType.Kind() == reflect.Map
	}
	for i, m := range t.Methods {
		t.members[methodName(m)] = ^i
	}
	for i, f := range t.Fields {
		t.members[f.Name] = i
		t.names.Names = append(t.names.Names, f.Name)
	}
	t.fields = make([]atomic.Pointer[Type], len(t.Fields))
	t.operators = sync.OnceValue(t.findOperators)
	return t
}

// IsClass reports whether a type goes by reference.
func (all *Types) IsClass(goType reflect.Type) bool { return all.class(goType) != nil }

// Box makes an object whose one field is the variable that p points to.
func (c *Cursor) Box(name string, p any, f Field) Value {
	all, key := c.state.types, boxKey{p, name, f.Name}
	t, ok := all.boxes.Load(key)
	if !ok {
		f.Address = func(any) any { return p }
		t, _ = all.boxes.LoadOrStore(key, all.complete(&Type{Name: name, Struct: true, Fields: []Field{f}}, nil))
	}
	return c.Opaque(instance{typ: t.(*Type), pointer: p})
}

type boxKey struct {
	variable     any
	owner, field string
}

func methodName(m *Function) string { return m.name[strings.LastIndexByte(m.name, '.')+1:] }

func (t *Type) hasMembers() bool { return t.form != noMembers && t.form != pointerForm }
func (t *Type) isList() bool     { return t.form == sliceForm || t.form == arrayForm }

// memberType returns the type of a field, or of any item or entry.
func (t *Type) memberType(i int) *Type {
	known, b := &t.elem, &t.Elem
	if t.form == structForm {
		known, b = &t.fields[i], &t.Fields[i].Type
	}
	member := known.Load()
	if member == nil {
		member = t.types.Of(*b)
		known.Store(member)
	}
	return member
}

// listedFields returns the indexes of the fields that pairs visits.
func (t *Type) listedFields() (indexes []int) {
	for i, f := range t.Fields {
		if !f.Embedded {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (t *Type) fieldNames() (names []string) {
	for _, i := range t.listedFields() {
		names = append(names, t.Fields[i].Name)
	}
	return names
}

// A typeObject is a Type as Lua holds it.
type typeObject struct{ typ *Type }

func (typeObject) TypeName() string { return "type" }
func (t typeObject) String() string { return t.typ.Name }

// Type makes the value of an exported type.
func (c *Cursor) Type(goType reflect.Type) Value { return c.Opaque(typeObject{c.class(goType)}) }

// Opaque makes the value of something that Lua can only hold.
func (c *Cursor) Opaque(o contract.Object) Value {
	c.PrepareForObjects()
	return c.lua.Object(o)
}

// ObjectAs returns the object that v is, if it is a T.
func ObjectAs[T contract.Object](c *Cursor, v Value) (object T, ok bool) {
	if c.lua.Kind(v) == contract.KindObject {
		object, ok = c.lua.AsObject(v).(T)
	}
	return object, ok
}
