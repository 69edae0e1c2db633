package bridge

import (
	"encoding"
	"encoding/json"

	"github.com/luaweave/luaweave/internal/core"
)

// An Encoder makes the Lua value of a T.
type Encoder[T any] = func(*Call, *T) Value

type (
	signed interface {
		~int | ~int8 | ~int16 | ~int32 | ~int64
	}
	unsigned interface {
		~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
	}
	float interface{ ~float32 | ~float64 }
)

// These are the encoders that need nothing generated.

func EncodeBool[T ~bool](c *Call, p *T) Value                 { return c.Bool(bool(*p)) }
func EncodeInt[T signed](c *Call, p *T) Value                 { return c.Int(int64(*p)) }
func EncodeUint[T unsigned](c *Call, p *T) Value              { return c.Uint(uint64(*p)) }
func EncodeFloat[T float](c *Call, p *T) Value                { return c.Float(float64(*p)) }
func EncodeString[T ~string](c *Call, p *T) Value             { return c.String(string(*p)) }
func EncodeBytes[T ~[]byte](c *Call, p *T) Value              { return c.Bytes(*p) }
func EncodeText[P encoding.TextMarshaler](c *Call, p P) Value { return c.Text(p) }
func EncodeJSON[P json.Marshaler](c *Call, p P) Value         { return c.JSON(p) }
func EncodeNumber(c *Call, p *json.Number) Value              { return c.Number(*p) }
func EncodeAny[T any](c *Call, p *T) Value                    { return c.Any(*p) }
func EncodeError(c *Call, p *error) Value                     { return c.Error(*p) }
func EncodeReflected(c *Call, p *core.Reflected) Value        { return c.Reflected(*p) }

// EncodeObject sends a pointer to an exported type by reference.
func EncodeObject[P ~*T, T any](c *Call, p *P) Value {
	if *p == nil {
		return c.Nil()
	}
	return c.Object((*T)(*p), false)
}

// EncodeObjectValue sends a copy of an exported struct.
func EncodeObjectValue[T any](c *Call, p *T) Value { return c.Object(new(*p), true) }

// EncodePointer sends a copy of what p points to.
func EncodePointer[T any](c *Call, p *T, elem Encoder[T]) Value {
	if p == nil {
		return c.Nil()
	}
	return elem(c, p)
}

// EncodeList sends a slice or an array.
func EncodeList[T any](c *Call, items []T, elem Encoder[T]) Value {
	t := c.NewList(len(items))
	for i := range items {
		t.Append(elem(c, &items[i]))
	}
	return t.Done()
}

// EncodeMap sends a map.
func EncodeMap[K comparable, V any](c *Call, m map[K]V, key Encoder[K], elem Encoder[V]) Value {
	var entry struct {
		key   K
		value V
	}
	t := c.NewMap(len(m), &entry.key)
	for entry.key, entry.value = range m {
		t.Put(key(c, &entry.key), elem(c, &entry.value))
	}
	return t.Done()
}
