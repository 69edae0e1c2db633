package convert

import (
	"reflect"
	"strings"

	"github.com/luaweave/luaweave/internal/fields"
)

// A Reflected is a value that Lua may reach into by reflection.
type Reflected struct{ value any }

var reflectedType = reflect.TypeFor[Reflected]()

// Reflect wraps a value.
func Reflect(value any) Reflected { return Reflected{value} }

// Value returns the value that is wrapped.
func (r Reflected) Value() any { return r.value }

// ReadReflected wraps any value that Lua gives.
func (c *Cursor) ReadReflected(v Value) Reflected { return Reflected{c.ReadAny(v)} }

// Reflected makes the object for a wrapped value.
func (c *Cursor) Reflected(r Reflected) Value {
	v := reflect.ValueOf(r.value)
	if !v.IsValid() || v.Kind() == reflect.Func || v.Kind() == reflect.Pointer && v.IsNil() {
		return c.Any(r.value)
	}
	if object, ok := c.Exported(v); ok {
		return object
	}
	byValue := v.Kind() != reflect.Pointer
	if byValue {
		v = copyOf(v)
	}
	goType := v.Type().Elem()
	all := c.state.types
	t := all.Of(Binding{goType, func() *Type {
		t := all.describe(goType, true)
		t.Class, t.Methods = true, reflectMethods(goType)
		return t
	}})
	return c.Opaque(instance{t, v.Interface(), byValue})
}

func reflectMethods(goType reflect.Type) []*Function {
	var methods []*Function
	zero := reflect.New(goType)
	for m := range zero.Type().Methods() {
		if signatureOf(zero.Method(m.Index).Type()).mayCross() {
			methods = append(methods, NewFunction(goType.String()+"."+m.Name, nil, func(c *Cursor) {
				c.reflectServe(reflect.ValueOf(c.Self(goType)).Method(m.Index))
			}))
		}
	}
	return methods
}

// bind names the type of a member. It has no methods, since only the value that
// the program wrapped is open to reflection.
//
//go:noinline
func (all *Types) bind(goType reflect.Type) Binding { // not inlined, so that typeKey sees one describer
	if goType.Kind() == reflect.Struct && all.class(goType) != nil {
		return Binding{Go: goType}
	}
	return Binding{goType, func() *Type { return all.describe(goType, false) }}
}

func nameOf(t reflect.Type) string { return strings.ReplaceAll(t.String(), "interface {}", "any") }

// ReflectedScalar describes any scalar type, for those that generated code
// cannot name.
func ReflectedScalar(name string) *Type {
	return &Type{Name: name, Codec: Codec{
		Make: func(c *Cursor, p any) Value { return c.reflectValue(elemOf(p)) },
		Read: func(c *Cursor, v Value, p any) {
			fresh := reflect.New(elemOf(p).Type()).Elem()
			c.reflectRead(v, fresh)
			elemOf(p).Set(fresh)
		},
	}}
}

// describe fills in by reflection what generated code would. A marshaler has
// members only if it is the value that was wrapped.
func (all *Types) describe(goType reflect.Type, wrapped bool) *Type {
	p, t := planOf(goType), ReflectedScalar(nameOf(goType))
	if !wrapped && (p.ToJSON || p.ToText || goType == reflectedType) || all.special(goType) != nil {
		return t
	}
	switch kind := goType.Kind(); {
	case kind == reflect.Struct:
		t.Struct = true
		for _, f := range fields.Reachable(goType, declaredFields) {
			if fieldType := goType.FieldByIndex(f.Index).Type; mayCross(fieldType) {
				t.Fields = append(t.Fields, reflectField(goType, f, all.bind(fieldType)))
			}
		}
	case kind == reflect.Pointer && all.class(goType.Elem()) == nil, kind == reflect.Array, kind == reflect.Slice && !isBytes(goType):
		t.Elem = all.bind(goType.Elem())
	case kind == reflect.Map:
		t.Elem, t.Key = all.bind(goType.Elem()), Codec{
			Make: func(c *Cursor, p any) Value { return c.reflectKey(elemOf(p)) },
			Read: func(c *Cursor, v Value, p any) { elemOf(p).Set(c.reflectReadKey(v, goType.Key())) },
		}
	}
	return t
}

func reflectField(owner reflect.Type, f fields.Field, b Binding) Field {
	field := Field{Name: f.Name, Type: b, Embedded: f.Embedded, Address: func(p any) any {
		if field, ok := fieldOf(elemOf(p), f.Index); ok {
			return field.Addr().Interface()
		}
		return nil
	}}
	for i := 1; i < len(f.Index); i++ {
		if owner.FieldByIndex(f.Index[:i]).Type.Kind() == reflect.Pointer {
			field.Prepare = func(p any) { allocateEmbedded(elemOf(p), f.Index) }
		}
	}
	return field
}
