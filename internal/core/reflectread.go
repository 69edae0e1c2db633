package core

import (
	"encoding"
	"encoding/json"
	"reflect"
)

// reflectRead reads a value into a zero variable whose type is known only at run time.
func (c *Call) reflectRead(v Value, into reflect.Value) {
	t := into.Type()
	if pointer, ok := c.Pointer(v); ok && t.Kind() != reflect.Interface {
		if p := reflect.ValueOf(pointer); p.Type() == t {
			into.Set(p)
			return
		} else if p.Type().Elem() == t {
			into.Set(elemOf(c.Source(v)))
			return
		}
	}
	switch p := planOf(t); {
	case t == reflectedType:
		into.Set(reflect.ValueOf(c.ReadReflected(v)))
	case t == numberType:
		into.SetString(string(c.ReadNumber(v)))
	case p.fromJSON:
		c.ReadJSON(v, addressOf(into).(json.Unmarshaler))
	case p.fromText:
		c.ReadText(v, addressOf(into).(encoding.TextUnmarshaler))
	case !c.reflectScalar(v, into) && !c.reflectComposite(v, into, p):
		c.Refuse(v, t)
	}
}

// reflectScalar reports false if into is no scalar, or v does not convert to it.
func (c *Call) reflectScalar(v Value, into reflect.Value) bool {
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
func (c *Call) reflectComposite(v Value, into reflect.Value, p *plan) bool {
	t := into.Type()
	switch kind := t.Kind(); {
	case c.IsNil(v):
		return kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map || kind == reflect.Func || kind == reflect.Interface
	case t == errorType:
		into.Set(reflect.ValueOf(c.ReadError(v)))
	case kind == reflect.Interface:
		value := reflect.ValueOf(c.ReadAny(v))
		if !value.Type().Implements(t) {
			return false
		}
		into.Set(value)
	case kind == reflect.Pointer:
		c.hop()
		into.Set(reflect.New(t.Elem()))
		c.reflectRead(v, into.Elem())
		c.hops--
	case kind == reflect.Func:
		into.Set(reflectCaller(t, c.ReadFunction(v)))
	case kind == reflect.Slice && t.Elem() == byteType:
		b, ok := c.ReadBytes(v)
		into.SetBytes(b)
		return ok
	case !c.IsTable(v):
		return false
	case kind == reflect.Slice || kind == reflect.Array:
		c.reflectReadList(v, into)
	case kind == reflect.Map:
		c.reflectReadMap(v, into)
	case kind == reflect.Struct && !p.opaque:
		c.reflectReadStruct(v, into, p)
	default:
		return false
	}
	return true
}

func (c *Call) reflectReadList(v Value, into reflect.Value) {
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

func (c *Call) reflectReadMap(v Value, into reflect.Value) {
	into.Set(reflect.MakeMap(into.Type()))
	for key, value := range c.Entries(v) {
		goKey, elem, before := c.reflectReadKey(key, into.Type().Key()), reflect.New(into.Type().Elem()).Elem(), into.Len()
		c.reflectRead(value, elem)
		if into.SetMapIndex(goKey, elem); into.Len() == before {
			c.Fail(ErrSameKey)
		}
	}
}

func (c *Call) reflectReadKey(v Value, t reflect.Type) reflect.Value {
	key := reflect.New(t)
	if planOf(t).fromText {
		c.ReadText(v, key.Interface().(encoding.TextUnmarshaler))
	} else if !c.reflectScalar(v, key.Elem()) {
		c.Refuse(v, t)
	}
	return key.Elem()
}

func (c *Call) reflectReadStruct(v Value, into reflect.Value, p *plan) {
	t := c.OpenRecord(v, &p.names)
	for i, f := range p.fields {
		value, ok := t.Field(i)
		if !ok && f.Required {
			c.Fail(errRequired)
		}
		if !ok {
			continue
		}
		allocateEmbedded(into, f.Index)
		field, err := into.FieldByIndexErr(f.Index)
		if err != nil {
			c.failf("the field is behind an unexported nil pointer")
		}
		c.reflectRead(value, field)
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
