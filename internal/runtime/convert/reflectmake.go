package convert

import (
	"encoding"
	"encoding/json"
	"reflect"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// reflectValue makes a value whose type is known only at run time.
func (c *Cursor) reflectValue(v reflect.Value) Value {
	t := v.Type()
	switch kind := t.Kind(); {
	case (kind == reflect.Pointer || kind == reflect.Interface || kind == reflect.Func) && v.IsNil():
		return c.Nil()
	case t == errorType:
		return c.Error(v.Interface().(error))
	case t == reflectedType:
		return c.Reflected(v.Interface().(Reflected))
	}
	if codec := c.state.types.special(t); codec != nil {
		return codec.Make(c, addressOf(v))
	}
	if object, ok := c.Exported(v); ok {
		return object
	}
	p := planOf(t)
	switch {
	case t == numberType:
		return c.Number(json.Number(v.String()))
	case p.ToJSON:
		return c.JSON(addressOf(v))
	case p.ToText:
		return c.Text(addressOf(v).(encoding.TextMarshaler))
	case v.CanInt():
		return c.Int(v.Int())
	case v.CanUint():
		return c.Uint(v.Uint())
	case v.CanFloat():
		return c.Float(v.Float())
	}
	switch t.Kind() {
	case reflect.Bool:
		return c.Bool(v.Bool())
	case reflect.String:
		return c.String(v.String())
	case reflect.Slice, reflect.Array:
		return c.reflectList(v)
	case reflect.Map:
		return c.reflectMap(v)
	case reflect.Func:
		return c.reflectFunc(v)
	case reflect.Pointer, reflect.Interface:
		return c.reflectIndirect(v)
	case reflect.Struct:
		if !p.opaque {
			return c.reflectStruct(v, p)
		}
	}
	c.Failf("%s cannot cross to Lua", t)
	return c.Nil()
}

// reflectDynamic makes the value in an any, where an error stays an error.
func (c *Cursor) reflectDynamic(v reflect.Value) Value {
	if err, ok := v.Interface().(error); ok && (v.Kind() != reflect.Pointer || !v.IsNil()) {
		if object, ok := c.Exported(v); ok {
			return object
		}
		return c.Error(err)
	}
	return c.reflectValue(v)
}

// Exported makes an object, if v is of an exported struct type or points to any
// exported type.
func (c *Cursor) Exported(v reflect.Value) (object Value, ok bool) {
	t := v.Type()
	byValue := t.Kind() == reflect.Struct
	if !byValue {
		if t.Kind() != reflect.Pointer || v.IsNil() {
			return object, false
		}
		t = t.Elem()
	}
	class := c.class(t)
	if class == nil {
		return object, false
	}
	if byValue {
		v = copyOf(v)
	}
	return c.Opaque(instance{class, v.Convert(reflect.PointerTo(t)).Interface(), byValue}), true
}

// addressOf returns a pointer to v, or to a copy if v has no address.
func addressOf(v reflect.Value) any {
	if v.CanAddr() {
		return v.Addr().Interface()
	}
	return copyOf(v).Interface()
}

func (c *Cursor) reflectIndirect(v reflect.Value) (made Value) {
	c.hop()
	if v.Kind() == reflect.Interface {
		made = c.Any(v.Interface())
	} else {
		made = c.reflectValue(v.Elem())
	}
	c.hops--
	return made
}

// Pointers can form a cycle that has no table in it.
const maxHops = 4 * contract.MaxDepth

// hop follows a pointer.
func (c *Cursor) hop() {
	if c.hops++; c.hops > maxHops {
		c.failWhole(errTooDeep)
	}
}

func (c *Cursor) reflectList(v reflect.Value) Value {
	if isBytes(v.Type()) {
		return c.Bytes(v.Bytes())
	}
	t := c.NewList(v.Len())
	for i := range v.Len() {
		t.Append(c.reflectValue(v.Index(i)))
	}
	return t.Done()
}

func (c *Cursor) reflectMap(v reflect.Value) Value {
	key := reflect.New(v.Type().Key())
	t := c.NewMap(v.Len(), key.Interface())
	for entries := v.MapRange(); entries.Next(); {
		key.Elem().SetIterKey(entries)
		t.Put(c.reflectKey(key.Elem()), c.reflectValue(entries.Value()))
	}
	return t.Done()
}

func (c *Cursor) reflectKey(key reflect.Value) Value {
	switch {
	case key.Kind() == reflect.String:
		return c.String(key.String())
	case planOf(key.Type()).ToText:
		return c.Text(addressOf(key).(encoding.TextMarshaler))
	case key.CanInt():
		return c.Int(key.Int())
	case key.CanUint():
		return c.Uint(key.Uint())
	case key.Kind() == reflect.Interface && !key.IsNil(): // as YAML decoders give
		return c.reflectKey(key.Elem())
	}
	c.Failf("%s cannot be a map key", key.Type())
	return c.Nil()
}

func (c *Cursor) reflectStruct(v reflect.Value, p *plan) Value {
	t := c.NewRecord(&p.names)
	if !v.CanAddr() {
		v = copyOf(v).Elem()
	}
	for _, f := range p.fields {
		if field, ok := fieldOf(v, f.Index); ok && !(f.OmitEmpty && isEmpty(field)) {
			t.Field(f.Name).Set(c.reflectValue(field))
		}
	}
	return t.Done()
}

// fieldOf returns a field of a struct that has an address, unless it is behind a
// nil embedded pointer. It may be an embedded struct of an unexported type, which
// reflection would not otherwise hand over.
func fieldOf(v reflect.Value, index []int) (reflect.Value, bool) {
	field, err := v.FieldByIndexErr(index)
	if err == nil && !field.CanInterface() {
		field = reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
	}
	return field, err == nil
}

// isEmpty is encoding/json's rule for omitempty.
func isEmpty(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Array, reflect.Map, reflect.Slice:
		return v.Len() == 0
	case reflect.Struct:
		return false
	}
	return v.IsZero()
}
