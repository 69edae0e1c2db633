package convert

import (
	"encoding/json"
	"math"
	"reflect"

	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// Any makes a value by its dynamic type. The types that encoding/json gives need
// no reflection.
func (c *Cursor) Any(value any) Value {
	switch value := value.(type) {
	case nil:
		return c.Nil()
	case bool:
		return c.Bool(value)
	case string:
		return c.String(value)
	case int:
		return c.Int(int64(value))
	case int64:
		return c.Int(value)
	case float64:
		return c.wholeOrFloat(value)
	case json.Number:
		return c.Number(value)
	case []any:
		t := c.NewList(len(value))
		for _, item := range value {
			t.Append(c.Any(item))
		}
		return t.Done()
	case map[string]any:
		var key string
		var item any
		t := c.NewMap(len(value), &key)
		for key, item = range value {
			t.Put(c.String(key), c.Any(item))
		}
		return t.Done()
	}
	return c.reflectDynamic(reflect.ValueOf(value))
}

// wholeOrFloat makes an integer of a whole number, where the engine has both,
// since JSON does not tell 1 from 1.0.
func (c *Cursor) wholeOrFloat(f float64) Value {
	if engine.HasIntegers && f == math.Trunc(f) && math.Abs(f) < exactLimit && (f != 0 || !math.Signbit(f)) {
		return c.lua.Integer(int64(f))
	}
	return c.lua.Float(f)
}

// ReadAny reads a value as encoding/json would give it.
func (c *Cursor) ReadAny(v Value) any {
	switch c.lua.Kind(v) {
	case contract.KindNil:
		return nil
	case contract.KindBool:
		return c.lua.AsBool(v)
	case contract.KindFloat:
		return c.lua.AsFloat(v)
	case contract.KindInteger:
		n := c.lua.AsInteger(v)
		if -exactLimit < n && n < exactLimit {
			return float64(n)
		}
		return n
	case contract.KindString:
		s, _ := c.ReadString(v)
		return s
	case contract.KindTable:
		if c.unread() {
			return c.rereadAny(v)
		}
		return c.readAnyTable(c.contents(v, &anyStub))
	case contract.KindFunction:
		if goFunc := c.originOf(v); goFunc != nil {
			return goFunc
		}
	case contract.KindObject:
		switch o := c.lua.AsObject(v).(type) {
		case null:
			return nil
		case id:
			if o.fitsInt64() {
				return int64(o.bits)
			}
			return o.bits
		case goError:
			if c.Mode&plain != 0 {
				return o.String()
			}
			return o.err()
		case *sequence:
			return o.origin
		case object:
			if c.Mode&plain != 0 {
				c.Abort(errNotPlain)
			}
			return c.goValue(o)
		}
	}
	c.Mismatch(v, "data for an any")
	return nil
}

func (c *Cursor) rereadAny(table Value) any {
	table = c.reread(table, &anyStub)
	c.Mode &^= Unread
	value := c.readAnyTable(table)
	c.Mode |= Unread
	c.closeFrames(c.frames - 1)
	return value
}

func (c *Cursor) readAnyTable(table Value) any {
	if n, ok := c.lua.Items(table); ok && (n > 0 || c.lua.IsArray(table)) {
		t := c.openItems(table, n)
		items := make([]any, n)
		for i := range items {
			items[i] = c.ReadAny(t.Item(i))
		}
		t.Done()
		return items
	}
	t := c.openEntries(table)
	entries := make(map[string]any, t.Len())
	for key, value := range t.Entries() {
		name, ok := c.ReadString(key)
		if !ok {
			_, isInt := c.ReadInt(key)
			if _, isID := ObjectAs[id](c, key); !isInt && !isID {
				c.Mismatch(key, "a string or an integer as the key")
			}
			name = c.Show(key)
		}
		before := len(entries)
		if entries[name] = c.ReadAny(value); len(entries) == before {
			c.Fail(ErrSameKey)
		}
	}
	t.RestoreNulls(entries)
	t.Done()
	return entries
}
