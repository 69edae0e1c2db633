package core

import (
	"reflect"
	"strings"
	"sync"
)

// A Reflected is a value that Lua may reach into by reflection.
type Reflected struct{ value any }

var reflectedType = reflect.TypeFor[Reflected]()

// Reflect wraps a value.
func Reflect(value any) Reflected { return Reflected{value} }

// Value returns the value that is wrapped.
func (r Reflected) Value() any { return r.value }

// ReadReflected wraps any value that Lua gives.
func (c *Call) ReadReflected(v Value) Reflected { return Reflected{c.ReadAny(v)} }

// Reflected makes the object for a wrapped value.
func (c *Call) Reflected(r Reflected) Value {
	v := reflect.ValueOf(r.value)
	if !v.IsValid() || v.Kind() == reflect.Func || v.Kind() == reflect.Pointer && v.IsNil() {
		return c.Any(r.value)
	}
	if object, ok := c.exported(v); ok {
		return object
	}
	byValue := v.Kind() != reflect.Pointer
	if byValue {
		v = copyOf(v)
	}
	goType := v.Type().Elem()
	t := c.vm.typeOf(Binding{goType, func() *Type {
		t := c.vm.describe(goType, true)
		t.Class, t.Methods = true, reflectMethods(goType)
		return t
	}})
	return c.lua.Object(instance{t, v.Interface(), byValue})
}

var methodsByType sync.Map // of reflect.Type to []*Function

func reflectMethods(goType reflect.Type) []*Function {
	if methods, ok := methodsByType.Load(goType); ok {
		return methods.([]*Function)
	}
	var methods []*Function
	zero := reflect.New(goType)
	for m := range zero.Type().Methods() {
		s := signatureOf(zero.Method(m.Index).Type())
		if !s.mayCross() {
			continue
		}
		methods = append(methods, NewFunction(goType.String()+"."+m.Name, s.serveStub(1), func(c *Call) {
			self, _ := c.Pointer(c.Argument(0))
			if reflect.TypeOf(self) != zero.Type() {
				c.RefuseSelf(goType)
			}
			c.SkipSelf()
			c.reflectServe(reflect.ValueOf(self).Method(m.Index))
		}))
	}
	methodsByType.Store(goType, methods)
	return methods
}

// bind names the type of a member. It has no methods, since only the value that
// the program wrapped is open to reflection.
//
//go:noinline
func (v *vm) bind(goType reflect.Type) Binding { // not inlined, so that typeKey sees one describer
	if class := v.class(goType); class.typ != nil && !class.foreign && goType.Kind() == reflect.Struct {
		return Binding{Go: goType}
	}
	return Binding{goType, func() *Type { return v.describe(goType, false) }}
}

func nameOf(t reflect.Type) string { return strings.ReplaceAll(t.String(), "interface {}", "any") }

func elemOf(p any) reflect.Value { return reflect.ValueOf(p).Elem() }

// ReflectedScalar describes any scalar type, for those that generated code
// cannot name.
func ReflectedScalar(name string) *Type {
	return &Type{
		Name: name,
		Make: func(c *Call, p any) Value { return c.reflectValue(elemOf(p)) },
		Read: func(c *Call, v Value, p any) {
			fresh := reflect.New(elemOf(p).Type()).Elem()
			c.reflectRead(v, fresh)
			elemOf(p).Set(fresh)
		},
	}
}

// describe fills in by reflection what generated code would. A marshaler has
// members only if it is the value that was wrapped.
func (v *vm) describe(goType reflect.Type, wrapped bool) *Type {
	p := planOf(goType)
	t := ReflectedScalar(nameOf(goType))
	t.Stub, t.New = p.store(), func() any { return reflect.New(goType).Interface() }
	if !wrapped && (p.toJSON || p.toText || goType == reflectedType) {
		return t
	}
	switch kind := goType.Kind(); {
	case kind == reflect.Struct:
		t.Struct = true
		for _, f := range p.fields {
			if fieldType := goType.FieldByIndex(f.Index).Type; mayCross(fieldType) {
				t.Fields = append(t.Fields, reflectField(f.Name, v.bind(fieldType), f.Index))
			}
		}
		return t
	case kind == reflect.Pointer && v.class(goType.Elem()).typ == nil:
		t.Deref = func(p any) any {
			if elemOf(p).IsNil() {
				return nil
			}
			return elemOf(p).Elem().Addr().Interface()
		}
	case kind == reflect.Array || kind == reflect.Slice && goType.Elem() != byteType:
		t.List = reflectedList(kind == reflect.Slice)
	case kind == reflect.Map:
		t.Map = reflectedMap(goType)
	default:
		return t
	}
	t.Elem, t.NewElem = v.bind(goType.Elem()), func() any { return reflect.New(goType.Elem()).Interface() }
	return t
}

func reflectField(name string, b Binding, index []int) Field {
	return Field{
		Name:    name,
		Type:    b,
		Prepare: func(p any) { allocateEmbedded(elemOf(p), index) },
		Address: func(p any) any {
			if field, err := elemOf(p).FieldByIndexErr(index); err == nil {
				return field.Addr().Interface()
			}
			return nil
		},
	}
}

func reflectedList(resizes bool) *List {
	list := &List{
		Len:  func(p any) int { return elemOf(p).Len() },
		Item: func(p any, i int) any { return elemOf(p).Index(i).Addr().Interface() },
	}
	if resizes {
		list.Append = func(p, elem any) { elemOf(p).Set(reflect.Append(elemOf(p), elemOf(elem))) }
		list.Pop = func(p any) { elemOf(p).SetLen(elemOf(p).Len() - 1) }
	}
	return list
}

func reflectedMap(goType reflect.Type) *Map {
	return &Map{
		Len:     func(p any) int { return elemOf(p).Len() },
		ReadKey: func(c *Call, v Value) any { return c.reflectReadKey(v, goType.Key()).Interface() },
		Keys: func(c *Call, p any) Value {
			t := c.NewList(elemOf(p).Len())
			for key := range elemOf(p).Seq() {
				t.Append(c.reflectKey(key))
			}
			return t.Done()
		},
		Get: func(p, key any) any {
			if elem := elemOf(p).MapIndex(reflect.ValueOf(key)); elem.IsValid() {
				return copyOf(elem).Interface()
			}
			return nil
		},
		Put: func(p, key, elem any) {
			m, value := elemOf(p), reflect.Value{}
			if elem != nil {
				if value = elemOf(elem); m.IsNil() {
					m.Set(reflect.MakeMap(goType))
				}
			}
			m.SetMapIndex(reflect.ValueOf(key), value)
		},
	}
}
