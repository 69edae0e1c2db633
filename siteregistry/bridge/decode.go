package bridge

import (
	"encoding"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"unsafe"

	"github.com/luaweave/luaweave/internal/core"
)

// A Decoder reads a Lua value into a zero T, or fails the call.
type Decoder[T any] = func(*Call, Value, *T)

func refuse[T any](c *Call, v Value) { c.Refuse(v, reflect.TypeFor[T]()) }

// These are the decoders that need nothing generated. Each also takes an object
// of its type, such as Lua makes of an exported one.

func DecodeBool[T ~bool](c *Call, v Value, p *T) {
	b, ok := c.ReadBool(v)
	if *p = T(b); !ok {
		*p = viewed[T](c, v)
	}
}

func DecodeInt[T signed](c *Call, v Value, p *T) {
	n, ok := c.ReadInt(v)
	if *p = T(n); !ok || int64(*p) != n {
		*p = viewed[T](c, v)
	}
}

func DecodeUint[T unsigned](c *Call, v Value, p *T) {
	n, ok := c.ReadUint(v)
	if *p = T(n); !ok || uint64(*p) != n {
		*p = viewed[T](c, v)
	}
}

func DecodeFloat[T float](c *Call, v Value, p *T) {
	f, ok := c.ReadFloat(v, 8*int(unsafe.Sizeof(*p)))
	if *p = T(f); !ok {
		*p = viewed[T](c, v)
	}
}

func DecodeString[T ~string](c *Call, v Value, p *T) {
	s, ok := c.ReadString(v)
	if *p = T(s); !ok {
		*p = viewed[T](c, v)
	}
}

func DecodeBytes[T ~[]byte](c *Call, v Value, p *T) {
	b, ok := c.ReadBytes(v)
	if *p = b; !ok {
		*p = viewed[T](c, v)
	}
}

func DecodeText[P encoding.TextUnmarshaler](c *Call, v Value, p P) { c.ReadText(v, p) }
func DecodeJSON[P json.Unmarshaler](c *Call, v Value, p P)         { c.ReadJSON(v, p) }
func DecodeNumber(c *Call, v Value, p *json.Number)                { *p = c.ReadNumber(v) }
func DecodeAny[T any](c *Call, v Value, p *T)                      { *p, _ = c.ReadAny(v).(T) }
func DecodeError(c *Call, v Value, p *error)                       { *p = c.ReadError(v) }
func DecodeReflected(c *Call, v Value, p *core.Reflected)          { *p = c.ReadReflected(v) }

// viewed returns the T that v is an object or a view of, and fails the call if
// it is neither.
func viewed[T any](c *Call, v Value) T { return *pointerTo[T](c, v, c.Source(v)) }

func pointerTo[T any](c *Call, v Value, pointer any) *T {
	p, ok := pointer.(*T)
	if !ok {
		refuse[T](c, v)
	}
	return p
}

// DecodeObject takes back the pointer that an object holds. If there is an elem,
// a plain value can stand in for a new T.
func DecodeObject[P ~*T, T any](c *Call, v Value, p *P, elem Decoder[T]) {
	switch pointer, isObject := c.Pointer(v); {
	case c.IsNil(v):
	case isObject || elem == nil:
		*p = pointerTo[T](c, v, pointer)
	default:
		DecodePointer(c, v, p, elem)
	}
}

// DecodePointer reads nil, or a value into a new T.
func DecodePointer[P ~*T, T any](c *Call, v Value, p *P, elem Decoder[T]) {
	if !c.IsNil(v) {
		*p = new(T)
		elem(c, v, *p)
	}
}

// DecodeSlice reads a list, or copies a view.
func DecodeSlice[S ~[]T, T any](c *Call, v Value, p *S, elem Decoder[T]) {
	if !c.IsTable(v) {
		if !c.IsNil(v) {
			*p = slices.Clone(viewed[S](c, v))
		}
		return
	}
	t, n := c.OpenList(v)
	*p = make(S, n)
	decodeItems(c, t, *p, elem)
}

// DecodeArray reads a list into items, which is all of *p; or copies a view.
func DecodeArray[A, T any](c *Call, v Value, p *A, items []T, elem Decoder[T]) {
	if c.IsTable(v) {
		decodeItems(c, c.OpenArray(v, len(items)), items, elem)
	} else {
		*p = viewed[A](c, v)
	}
}

func decodeItems[T any](c *Call, t core.Table, items []T, elem Decoder[T]) {
	for i := range items {
		elem(c, t.Item(i), &items[i])
	}
	t.Done()
}

// DecodeMap reads a table, or copies a view.
func DecodeMap[M ~map[K]V, K comparable, V any](c *Call, v Value, p *M, key Decoder[K], elem Decoder[V]) {
	if !c.IsTable(v) {
		if !c.IsNil(v) {
			*p = maps.Clone(viewed[M](c, v))
		}
		return
	}
	type pair struct {
		key   K
		value V
	}
	m, entry := M{}, new(pair)
	for luaKey, luaValue := range c.Entries(v) {
		*entry = pair{}
		key(c, luaKey, &entry.key)
		elem(c, luaValue, &entry.value)
		before := len(m)
		if m[entry.key] = entry.value; len(m) == before {
			c.Fail(core.ErrSameKey)
		}
	}
	*p = m
}

// OpenRecord begins to read a table as a struct. If v is an object instead, it
// copies that, and reports false. No table stands for a struct that hides all of
// its fields.
func OpenRecord[T any](c *Call, v Value, p *T, fields *Struct) (core.Table, bool) {
	if c.IsTable(v) && (len(fields.Names) > 0 || unsafe.Sizeof(*p) == 0) {
		return c.OpenRecord(v, fields), true
	}
	*p = viewed[T](c, v)
	return core.Table{}, false
}

// Allocate makes sure that an embedded pointer is not nil.
func Allocate[T any](p **T) {
	if *p == nil {
		*p = new(T)
	}
}
