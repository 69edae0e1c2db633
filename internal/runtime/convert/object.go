package convert

import (
	"reflect"
	"unsafe"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// An object is a Go variable that Lua can reach into: an instance or a view.
type object interface {
	contract.Object
	describe() *Type
	// load returns a pointer to the variable as it is now.
	load(c *Cursor) any
}

// An instance is a variable that stays where it is.
type instance struct {
	typ     *Type
	pointer any
	value   bool // Go gave a T rather than a *T
}

func (o instance) TypeName() string { return o.typ.Name }
func (o instance) describe() *Type  { return o.typ }
func (o instance) load(*Cursor) any { return o.pointer }

func elemOf(p any) reflect.Value { return reflect.ValueOf(p).Elem() }

// copyOf returns a pointer to a copy of v.
func copyOf(v reflect.Value) reflect.Value {
	p := reflect.New(v.Type())
	p.Elem().Set(v)
	return p
}

// bitsOf returns the memory that p points to. Unlike reflect.DeepEqual, it finds
// a NaN or a func the same as itself, and reads nothing behind a pointer.
func bitsOf(p any) []byte {
	v := reflect.ValueOf(p)
	return unsafe.Slice((*byte)(v.UnsafePointer()), v.Type().Elem().Size())
}

// Object makes the object for a non-nil pointer to an exported type. With value
// set, the pointer is to a copy, and an any gets that back rather than a pointer.
func (c *Cursor) Object(pointer any, value bool) Value {
	goType := reflect.TypeOf(pointer).Elem()
	t := c.class(goType)
	if t == nil {
		c.Failf("%s is exported by a package that was built without luaweave", goType)
	}
	return c.Opaque(instance{t, pointer, value})
}

// Portable reports whether an object is the same on any VM.
func Portable(o contract.Object) bool {
	switch o.(type) {
	case *view, *sequence:
		return false
	}
	return true
}

// IsObject reports whether v is an object or a view.
func (c *Cursor) IsObject(v Value) bool {
	_, ok := ObjectAs[object](c, v)
	return ok
}

// Self returns a pointer to the object that a method was called on, which must be
// of the Go type.
func (c *Cursor) Self(want reflect.Type) any {
	v := c.Next()
	o, ok := ObjectAs[object](c, v)
	if !ok || o.describe().goType != want {
		c.Complainf("%s: got %s as self, want %s; call it with a colon", c.call.(contract.Body).Name(), c.TypeName(v), want)
	}
	c.Uncount()
	p := o.load(c)
	if self, ok := o.(*view); ok {
		c.shown, c.around, c.extras = append(c.shown, self.current()), self.current().sizeAround(), true
	}
	return p
}

// readObject sets a variable from an object of its type, or a pointer from an
// object of the type that it points to.
func (c *Cursor) readObject(o object, into reflect.Value) bool {
	p := o.load(c)
	switch from := reflect.ValueOf(p); {
	case from.Type().Elem() == into.Type():
		into.Set(from.Elem())
		c.copied(o, into)
	case into.Kind() == reflect.Pointer && from.Type().Elem() == into.Type().Elem():
		into.Set(reflect.ValueOf(c.pointerTo(o, p)).Convert(into.Type()))
	case isBytes(from.Type().Elem()) && into.Kind() == reflect.String:
		into.SetString(string(from.Elem().Bytes()))
	case from.Type().Elem().AssignableTo(into.Type()) && into.Kind() != reflect.Interface:
		into.Set(from.Elem())
		c.copied(o, into)
	default:
		return false
	}
	return true
}

func isBytes(t reflect.Type) bool { return t.Kind() == reflect.Slice && t.Elem() == byteType }

// copied follows the assignment of an object's value to a variable, which so far
// shares its slices.
func (c *Cursor) copied(from object, into reflect.Value) {
	source, isView := from.(*view)
	switch kind := into.Kind(); {
	case c.Mode&storing != 0 && isView:
		c.noteMove(source.current())
	case c.Mode&storing != 0:
		cloneSlices(from.describe(), into.Addr().Interface())
	case kind != reflect.Slice && kind != reflect.Map || into.IsNil():
	case c.Mode&Sharing == 0:
		into.Set(shallowClone(into))
	case kind == reflect.Slice:
		into.SetCap(into.Len())
	}
}

func shallowClone(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.Slice {
		return reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v)
	}
	clone := reflect.MakeMapWithSize(v.Type(), v.Len())
	for key, value := range v.Seq2() {
		clone.SetMapIndex(key, value)
	}
	return clone
}

// pointerTo returns the pointer that Go gets for an object, which p points to now.
func (c *Cursor) pointerTo(o object, p any) any {
	v, ok := o.(*view)
	if !ok {
		return p
	}
	switch v = v.current(); {
	case v.parent == nil:
		c.adopt(v)
	case c.Mode&storing != 0: // the place may be given another value
		c.noteMove(v)
		return copyOf(elemOf(p)).Interface()
	case !v.isFixed():
		c.shown, c.extras = append(c.shown, v), true
	}
	return p
}

// goValue returns an object as it comes back in an any.
func (c *Cursor) goValue(o object) any {
	p := o.load(c)
	switch o := o.(type) {
	case instance:
		if !o.value {
			return p
		}
	case *view:
		if o = o.current(); c.Mode&storing != 0 {
			c.noteMove(o)
		} else if o.typ.Class && o.parent != nil && o.isFixed() {
			return p
		}
	}
	return elemOf(p).Interface()
}

// ReadAsInterface sets the interface that p points to from an object that
// implements it, or fails the call.
func (c *Cursor) ReadAsInterface(v Value, p any) {
	o, _ := ObjectAs[object](c, v)
	into := elemOf(p)
	if i, isInstance := o.(instance); (!isInstance || i.value) && o.describe().goType.Implements(into.Type()) {
		into.Set(reflect.ValueOf(c.goValue(o)))
		return
	}
	pointer := o.load(c)
	if !reflect.TypeOf(pointer).Implements(into.Type()) {
		c.refuse(v, into.Type())
	}
	// Only its address implements the interface, so a field is not copied.
	if field, ok := o.(*view); !ok || field.current().parent == nil || !field.current().isFixed() {
		pointer = c.pointerTo(o, pointer)
	}
	into.Set(reflect.ValueOf(pointer))
}

// Variable makes the value of a variable of a patched function. It reads nothing
// that is behind a pointer, a slice or a map. The variable is a copy, so if the
// caller is to see the writes to it, it cannot be resized.
func (c *Cursor) Variable(t *Type, p any, callers bool) Value {
	if holder, ok := p.(*any); ok {
		held := c.heldType(*holder, callers)
		if held == nil {
			return t.Make(c, p)
		}
		t, p = held, copyOf(reflect.ValueOf(*holder)).Interface()
	}
	switch variable := elemOf(p); {
	case callers && t.form == pointerForm && !variable.IsNil() && t.memberType(0).form != pointerForm:
		return c.Opaque(instance{typ: t.memberType(0), pointer: variable.Elem().Addr().Interface()})
	case t.form == pointerForm:
		return c.behind(t, p)
	case callers && isBytes(variable.Type()) && !planOf(variable.Type()).ToText:
		t = c.state.types.Of(Binding{variable.Type(), describeBytes})
	case t.hasMembers():
	case !planOf(variable.Type()).ToJSON || variable.Kind() != reflect.Map && variable.Kind() != reflect.Slice && variable.Kind() != reflect.Struct:
		return t.Make(c, p)
	}
	return c.Opaque(&view{typ: t, pointer: p, callers: callers})
}

func describeBytes() *Type {
	t := ReflectedScalar("[]byte")
	t.Elem = Binding{byteType, func() *Type { return ReflectedScalar("byte") }}
	return t
}
