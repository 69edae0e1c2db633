package bridge

import (
	"encoding"
	"encoding/json"

	"github.com/luaweave/luaweave/internal/runtime/call"
	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/siteregistry"
)

// An Encoder makes the Lua value of a T.
type Encoder[T any] = func(*Cursor, *T) Value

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

func EncodeBool[T ~bool](c *Cursor, p *T) Value                 { return c.Bool(bool(*p)) }
func EncodeInt[T signed](c *Cursor, p *T) Value                 { return c.Int(int64(*p)) }
func EncodeUint[T unsigned](c *Cursor, p *T) Value              { return c.Uint(uint64(*p)) }
func EncodeFloat[T float](c *Cursor, p *T) Value                { return c.Float(float64(*p)) }
func EncodeString[T ~string](c *Cursor, p *T) Value             { return c.String(string(*p)) }
func EncodeBytes[T ~[]byte](c *Cursor, p *T) Value              { return c.Bytes(*p) }
func EncodeText[P encoding.TextMarshaler](c *Cursor, p P) Value { return c.Text(p) }
func EncodeJSON[T any](c *Cursor, p *T) Value                   { return c.JSON(p) }
func EncodeNumber(c *Cursor, p *json.Number) Value              { return c.Number(*p) }
func EncodeAny[T any](c *Cursor, p *T) Value                    { return c.Any(*p) }
func EncodeError(c *Cursor, p *error) Value                     { return c.Error(*p) }
func EncodeReflected(c *Cursor, p *convert.Reflected) Value     { return c.Reflected(*p) }
func EncodeHandle(c *Cursor, p *siteregistry.Value) Value       { return call.MakeValue(c, call.Value(*p)) }

// EncodeObject sends a pointer to an exported type by reference.
func EncodeObject[P ~*T, T any](c *Cursor, p *P) Value {
	if *p == nil {
		return c.Nil()
	}
	return c.Object((*T)(*p), false)
}

// EncodeObjectValue sends a copy of an exported struct.
func EncodeObjectValue[T any](c *Cursor, p *T) Value { return c.Object(new(*p), true) }

// EncodePointer sends a copy of what p points to.
func EncodePointer[T any](c *Cursor, p *T, elem Encoder[T]) Value {
	if p == nil {
		return c.Nil()
	}
	return elem(c, p)
}

// EncodeList sends a slice or an array.
func EncodeList[T any](c *Cursor, items []T, elem Encoder[T]) Value {
	t := c.NewList(len(items))
	for i := range items {
		t.Append(elem(c, &items[i]))
	}
	return t.Done()
}

// EncodeMap sends a map.
func EncodeMap[K comparable, V any](c *Cursor, m map[K]V, key Encoder[K], elem Encoder[V]) Value {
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

// EncodeSeq sends an iterator that is not nil.
func EncodeSeq[S ~func(func(T) bool), T any](c *Cursor, seq S, elem Encoder[T]) Value {
	return c.Sequence(seq, func(yield func(convert.Element) bool) {
		seq(func(element T) bool {
			return yield(convert.Element{Push: func(c *Cursor) { c.Push(elem(c, &element)) }})
		})
	})
}

// EncodeSeq2 is like EncodeSeq. If the second type is error, second is nil, and the
// loop raises any that is not nil.
func EncodeSeq2[S ~func(func(K, V) bool), K, V any](c *Cursor, seq S, first Encoder[K], second Encoder[V]) Value {
	return c.Sequence(seq, func(yield func(convert.Element) bool) {
		seq(func(key K, value V) bool {
			if err, failed := any(value).(error); failed && second == nil {
				return yield(convert.Element{Err: err})
			}
			return yield(convert.Element{Push: func(c *Cursor) {
				if c.Push(first(c, &key)); second != nil {
					c.Push(second(c, &value))
				}
			}})
		})
	})
}
