package convert

import (
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"github.com/luaweave/luaweave/internal/spell"
)

var (
	durationType = reflect.TypeFor[time.Duration]()
	timeType     = reflect.TypeFor[time.Time]()
)

// Coerce reads a value that is not in the usual form for a T, or fails the call.
func Coerce[T any](c *Cursor, v Value) T {
	var value T
	c.mustCoerce(v, elemOf(&value))
	return value
}

func (c *Cursor) mustCoerce(v Value, into reflect.Value) {
	if !c.coerce(v, into) {
		c.refuse(v, into.Type())
	}
}

// coerce reads the other forms that a type has: an object or a view of it, the
// name of an enum's constant, and those of times. It reports whether v is one.
func (c *Cursor) coerce(v Value, into reflect.Value) bool {
	if o, ok := ObjectAs[object](c, v); ok {
		return c.readObject(o, into)
	}
	switch t, kind := into.Type(), c.lua.Kind(v); {
	case t == durationType:
		return c.readDuration(v, into)
	case t == timeType:
		return c.readUnixTime(v, into)
	case kind == contract.KindString && (into.CanInt() || into.CanUint()):
		return c.readConstant(c.lua.AsString(v), into)
	}
	return false
}

// ReadDuration reads a time.Duration.
func (c *Cursor) ReadDuration(v Value) time.Duration {
	if n, ok := c.ReadInt(v); ok && c.Mode&Config == 0 {
		return time.Duration(n)
	}
	return Coerce[time.Duration](c, v)
}

func (c *Cursor) readDuration(v Value, into reflect.Value) bool {
	if text, ok := c.ReadString(v); ok {
		d, err := time.ParseDuration(text)
		if err != nil {
			c.Failf(`%.60q is not a duration; write one such as "1.5s" or "250ms"`, text)
		}
		into.SetInt(int64(d))
		return true
	}
	f, ok := c.ReadFloat(v, 32)
	if ok && c.Mode&Config != 0 {
		c.Failf(`the duration %s has no unit; write it as a string, such as "%[1]ss" or "%[1]sms"`, c.Show(v))
	}
	if !ok || !(math.Abs(f) < exactLimit) {
		return false
	}
	into.SetInt(int64(math.Round(f)))
	return true
}

func (c *Cursor) readUnixTime(v Value, into reflect.Value) bool {
	f, ok := c.ReadFloat(v, 32)
	if !ok {
		return false
	}
	// Milliseconds, taken for seconds, lie beyond the year 9999.
	const first, last = -62135596800, 253402300799
	if !(first <= f && f <= last) {
		c.Failf("%s is not a time in Unix seconds between the years 1 and 9999", c.Show(v))
	}
	seconds, fraction := math.Modf(f)
	into.Set(reflect.ValueOf(time.Unix(int64(seconds), int64(math.Round(fraction*1e6))*1e3).UTC()))
	return true
}

func (c *Cursor) readConstant(name string, into reflect.Value) bool {
	t := c.class(into.Type())
	if t == nil || len(t.Constants) == 0 {
		return false
	}
	into.Set(reflect.ValueOf(c.constant(t, name)))
	return true
}

func (c *Cursor) constant(t *Type, name string) any {
	i := slices.IndexFunc(t.Constants, func(k Constant) bool { return k.Name == name })
	if i < 0 {
		var names []string
		for _, k := range t.Constants {
			names = append(names, k.Name)
		}
		c.Failf("%s has no constant %.60q%s", t.Name, name, spell.Hint(name, names))
	}
	return t.Constants[i].Value
}

// asKey returns a string or an integer as a key of a map, if it is exactly one.
func asKey(key reflect.Value, keyType reflect.Type) (reflect.Value, bool) {
	if key.Kind() == reflect.Interface {
		key = key.Elem()
	}
	isInteger := func(v reflect.Value) bool { return v.CanInt() || v.CanUint() }
	switch zero := reflect.Zero(keyType); {
	case !key.IsValid():
	case key.Type().AssignableTo(keyType):
		return key, true
	case key.Kind() == reflect.String && keyType.Kind() == reflect.String:
		return key.Convert(keyType), true
	case isInteger(key) && isInteger(zero):
		return key.Convert(keyType), key.Convert(keyType).Convert(key.Type()).Equal(key)
	}
	return key, false
}
