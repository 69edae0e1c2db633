package bridge

import (
	"encoding"
	"encoding/json"
	"time"
	"unsafe"

	"github.com/luaweave/luaweave/internal/runtime/call"
	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/siteregistry"
)

// A Decoder reads a Lua value into a zero T, or fails the call. That of a scalar
// may be given any T, which it leaves alone if it fails.
type Decoder[T any] = func(*Cursor, Value, *T)

// These are the decoders that need nothing generated.

func DecodeBool[T ~bool](c *Cursor, v Value, p *T) {
	if b, ok := c.ReadBool(v); ok {
		*p = T(b)
	} else {
		*p = convert.Coerce[T](c, v)
	}
}

func DecodeInt[T signed](c *Cursor, v Value, p *T) {
	if n, ok := c.ReadInt(v); ok && int64(T(n)) == n {
		*p = T(n)
	} else {
		*p = convert.Coerce[T](c, v)
	}
}

func DecodeUint[T unsigned](c *Cursor, v Value, p *T) {
	if n, ok := c.ReadUint(v); ok && uint64(T(n)) == n {
		*p = T(n)
	} else {
		*p = convert.Coerce[T](c, v)
	}
}

func DecodeFloat[T float](c *Cursor, v Value, p *T) {
	if f, ok := c.ReadFloat(v, 8*int(unsafe.Sizeof(*p))); ok {
		*p = T(f)
	} else {
		*p = convert.Coerce[T](c, v)
	}
}

func DecodeString[T ~string](c *Cursor, v Value, p *T) {
	if s, ok := c.ReadString(v); ok {
		*p = T(s)
	} else {
		*p = convert.Coerce[T](c, v)
	}
}

func DecodeBytes[T ~[]byte](c *Cursor, v Value, p *T) {
	if b, ok := c.ReadBytes(v); ok {
		*p = b
	} else {
		*p = convert.Coerce[T](c, v)
	}
}

func DecodeDuration(c *Cursor, v Value, p *time.Duration)            { *p = c.ReadDuration(v) }
func DecodeText[P encoding.TextUnmarshaler](c *Cursor, v Value, p P) { c.ReadText(v, p) }
func DecodeJSON[T any](c *Cursor, v Value, p *T)                     { c.ReadJSON(v, p) }
func DecodeAsJSON[T any](c *Cursor, v Value, p *T)                   { c.Read(v, p) }
func DecodeNumber(c *Cursor, v Value, p *json.Number)                { *p = c.ReadNumber(v) }
func DecodeAny[T any](c *Cursor, v Value, p *T)                      { *p, _ = c.ReadAny(v).(T) }
func DecodeError(c *Cursor, v Value, p *error)                       { *p = c.ReadError(v) }
func DecodeReflected(c *Cursor, v Value, p *convert.Reflected)       { *p = c.ReadReflected(v) }
func DecodeHandle(c *Cursor, v Value, p *siteregistry.Value) {
	*p = siteregistry.Value(call.ReadValue(c, v))
}

// DecodeObject takes back the pointer that an object holds. If there is an elem,
// a plain value can stand in for a new T.
func DecodeObject[P ~*T, T any](c *Cursor, v Value, p *P, elem Decoder[T]) {
	if elem != nil {
		DecodePointer(c, v, p, elem)
	} else if !c.IsNil(v) {
		*p = convert.Coerce[P](c, v)
	}
}

// DecodePointer reads nil, the address of a view, or a value into a new T.
func DecodePointer[P ~*T, T any](c *Cursor, v Value, p *P, elem Decoder[T]) {
	if c.IsNil(v) {
		return
	}
	if c.IsObject(v) {
		if pointer := new(P); c.ReadPointer(v, pointer) {
			*p = *pointer
			return
		}
	}
	*p = new(T)
	elem(c, v, *p)
}

// DecodeSlice reads a list or a view.
func DecodeSlice[S ~[]T, T any](c *Cursor, v Value, p *S, elem Decoder[T]) {
	if !c.IsTable(v) {
		if !c.IsNil(v) {
			*p = convert.Coerce[S](c, v)
		}
		return
	}
	t, n := c.OpenList(v)
	*p = make(S, n)
	decodeItems(c, t, *p, elem)
}

// DecodeArray reads a list into items, which is all of *p; or copies a view.
func DecodeArray[A, T any](c *Cursor, v Value, p *A, items []T, elem Decoder[T]) {
	if c.IsTable(v) {
		decodeItems(c, c.OpenArray(v, len(items)), items, elem)
	} else {
		*p = convert.Coerce[A](c, v)
	}
}

func decodeItems[T any](c *Cursor, t convert.Table, items []T, elem Decoder[T]) {
	for i := range items {
		elem(c, t.Item(i), &items[i])
	}
	t.Done()
}

// DecodeMap reads a table or a view.
func DecodeMap[M ~map[K]V, K comparable, V any](c *Cursor, v Value, p *M, key Decoder[K], elem Decoder[V]) {
	if !c.IsTable(v) {
		if !c.IsNil(v) {
			*p = convert.Coerce[M](c, v)
		}
		return
	}
	type pair struct {
		key   K
		value V
	}
	t := c.OpenMap(v)
	m, entry := make(M, t.Len()), new(pair)
	for luaKey, luaValue := range t.Entries() {
		*entry = pair{}
		key(c, luaKey, &entry.key)
		elem(c, luaValue, &entry.value)
		before := len(m)
		if m[entry.key] = entry.value; len(m) == before {
			c.Fail(convert.ErrSameKey)
		}
	}
	t.RestoreNulls(m)
	t.Done()
	*p = m
}

// DecodeFunc reads a function. For one of Lua's, wrap returns the func that calls it.
func DecodeFunc[F any](c *Cursor, v Value, p *F, wrap func(*Callback) F) {
	c.ReadFunc(v, p, func(f *Callback) any { return wrap(f) })
}

// OpenRecord begins to read a table as a struct. If v is an object instead, it
// copies that, and reports false. No table stands for a struct that hides all of
// its fields.
func OpenRecord[T any](c *Cursor, v Value, p *T, fields *Struct) (convert.Table, bool) {
	if c.IsTable(v) && (len(fields.Names) > 0 || unsafe.Sizeof(*p) == 0) {
		return c.OpenRecord(v, fields), true
	}
	*p = convert.Coerce[T](c, v)
	return convert.Table{}, false
}

// Allocate makes sure that an embedded pointer is not nil.
func Allocate[T any](p **T) {
	if *p == nil {
		*p = new(T)
	}
}
