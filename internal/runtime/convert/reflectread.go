package convert

import (
	"encoding"
	"reflect"
)

// Read reads a value into the zero variable that p points to, by reflection.
func (c *Cursor) Read(v Value, p any) { c.reflectRead(v, elemOf(p)) }

// reflectRead reads a value into a zero variable whose type is known only at run time.
func (c *Cursor) reflectRead(v Value, into reflect.Value) {
	t := into.Type()
	if codec := c.state.types.special(t); codec != nil && codec.Read != nil {
		codec.Read(c, v, addressOf(into))
		return
	}
	if t.Kind() == reflect.Struct && c.Mode&AsJSON == 0 {
		if class := c.class(t); class != nil && class.Read != nil {
			class.Read(c, v, addressOf(into))
			return
		}
	}
	switch p := planOf(t); {
	case t == reflectedType:
		into.Set(reflect.ValueOf(c.ReadReflected(v)))
	case t == numberType:
		into.SetString(string(c.ReadNumber(v)))
	case t == durationType:
		into.SetInt(int64(c.ReadDuration(v)))
	case p.FromJSON:
		c.ReadJSON(v, addressOf(into))
	case p.FromText:
		c.ReadText(v, addressOf(into).(encoding.TextUnmarshaler))
	case !c.reflectScalar(v, into) && !c.reflectComposite(v, into, p):
		c.mustCoerce(v, into)
	}
}

// ReadPointer sets the pointer that p points to, if v is an object of what it
// points to, and reports whether it is.
func (c *Cursor) ReadPointer(v Value, p any) bool {
	o, ok := ObjectAs[object](c, v)
	into := elemOf(p)
	if !ok || o.describe().goType != into.Type().Elem() {
		return false
	}
	if _, isView := o.(*view); c.Mode&(Sharing|storing) == 0 && !o.describe().Class && isView {
		return false // a result is a copy
	}
	return c.readObject(o, into)
}

// reflectScalar reports false if into is no scalar, or v does not convert to it.
func (c *Cursor) reflectScalar(v Value, into reflect.Value) bool {
	switch t := into.Type(); {
	case t.Kind() == reflect.Bool:
		b, ok := c.ReadBool(v)
		into.SetBool(b)
		return ok
	case t.Kind() == reflect.String:
		s, ok := c.ReadString(v)
		into.SetString(s)
		return ok
	case into.CanInt():
		n, ok := c.ReadInt(v)
		into.SetInt(n)
		return ok && !into.OverflowInt(n)
	case into.CanUint():
		n, ok := c.ReadUint(v)
		into.SetUint(n)
		return ok && !into.OverflowUint(n)
	case into.CanFloat():
		f, ok := c.ReadFloat(v, t.Bits())
		into.SetFloat(f)
		return ok
	}
	return false
}

// reflectComposite is like reflectScalar, for the other types.
func (c *Cursor) reflectComposite(v Value, into reflect.Value, p *plan) bool {
	t := into.Type()
	switch kind := t.Kind(); {
	case c.IsNil(v):
		return isNilable(t)
	case t == errorType:
		into.Set(reflect.ValueOf(c.ReadError(v)))
	case kind == reflect.Interface && t.NumMethod() > 0 && c.IsObject(v):
		c.ReadAsInterface(v, addressOf(into))
	case kind == reflect.Interface:
		value := reflect.ValueOf(c.ReadAny(v))
		if !value.Type().Implements(t) {
			return false
		}
		into.Set(value)
	case kind == reflect.Pointer && c.ReadPointer(v, addressOf(into)):
	case kind == reflect.Pointer:
		c.hop()
		into.Set(reflect.New(t.Elem()))
		c.reflectRead(v, into.Elem())
		c.hops--
	case kind == reflect.Func:
		c.ReadFunc(v, addressOf(into), func(f *Callback) any { return reflectCaller(t, f).Interface() })
	case isBytes(t):
		b, ok := c.ReadBytes(v)
		if ok && c.Mode&AsJSON != 0 {
			b = c.fromBase64(b)
		}
		into.SetBytes(b)
		return ok
	case !c.IsTable(v):
		return false
	case kind == reflect.Slice || kind == reflect.Array:
		c.reflectReadList(v, into)
	case kind == reflect.Map:
		c.reflectReadMap(v, into)
	case kind == reflect.Struct && c.Mode&AsJSON != 0:
		c.reflectReadStruct(v, into, jsonPlanOf(t))
	case kind == reflect.Struct && !p.opaque:
		c.reflectReadStruct(v, into, p)
	default:
		return false
	}
	return true
}

func (c *Cursor) reflectReadList(v Value, into reflect.Value) {
	var t Table
	if into.Kind() == reflect.Array {
		t = c.OpenArray(v, into.Len())
	} else {
		var n int
		t, n = c.OpenList(v)
		into.Set(reflect.MakeSlice(into.Type(), n, n))
	}
	for i := range into.Len() {
		c.reflectRead(t.Item(i), into.Index(i))
	}
	t.Done()
}

func (c *Cursor) reflectReadMap(v Value, into reflect.Value) {
	t := c.OpenMap(v)
	into.Set(reflect.MakeMapWithSize(into.Type(), t.Len()))
	for key, value := range t.Entries() {
		goKey, elem, before := c.reflectReadKey(key, into.Type().Key()), reflect.New(into.Type().Elem()).Elem(), into.Len()
		c.reflectRead(value, elem)
		if into.SetMapIndex(goKey, elem); into.Len() == before {
			c.Fail(ErrSameKey)
		}
	}
	t.RestoreNulls(into.Interface())
	t.Done()
}

func (c *Cursor) reflectReadKey(v Value, t reflect.Type) reflect.Value {
	key := reflect.New(t)
	if t == reflect.TypeFor[any]() { // as YAML decoders give
		if n, ok := c.ReadInt(v); ok {
			key.Elem().Set(reflect.ValueOf(int(n)))
		} else {
			key.Elem().Set(c.reflectReadKey(v, reflect.TypeFor[string]()))
		}
	} else if planOf(t).FromText {
		c.ReadText(v, key.Interface().(encoding.TextUnmarshaler))
	} else if !c.reflectScalar(v, key.Elem()) && !(c.Mode&AsJSON != 0 && c.readJSONText(v, key.Elem())) {
		c.mustCoerce(v, key.Elem())
	}
	return key.Elem()
}

func (c *Cursor) reflectReadStruct(v Value, into reflect.Value, p *plan) {
	t := c.OpenRecord(v, &p.names)
	for _, f := range p.fields {
		value, ok := t.Field(f.Name)
		if !ok && f.Required {
			c.Fail(errRequired)
		}
		if !ok {
			continue
		}
		allocateEmbedded(into, f.Index)
		field, ok := fieldOf(into, f.Index)
		if !ok {
			c.Failf("the field is behind an unexported nil pointer")
		}
		if c.Mode&AsJSON == 0 || !c.readQuoted(value, into.Type().FieldByIndex(f.Index), field) {
			c.reflectRead(value, field)
		}
	}
	t.Done()
}

// allocateEmbedded fills the nil pointers on the way to a field, where it can.
func allocateEmbedded(v reflect.Value, index []int) {
	for _, i := range index[:len(index)-1] {
		if v = v.Field(i); v.Kind() != reflect.Pointer {
			continue
		}
		if v.IsNil() {
			if !v.CanSet() {
				return
			}
			v.Set(reflect.New(v.Type().Elem()))
		}
		v = v.Elem()
	}
}
