package convert

import (
	"math"

	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// exactLimit is the least integer that a double cannot tell from the next.
const exactLimit = 1 << 53

// Bool makes a boolean.
func (c *Cursor) Bool(b bool) Value { return c.lua.Bool(b) }

// Int makes a number, or a luaweave.int64 where a number would be rounded.
func (c *Cursor) Int(n int64) Value {
	if engine.HasIntegers || -exactLimit < n && n < exactLimit {
		return c.lua.Integer(n)
	}
	return c.largeInt(n)
}

func (c *Cursor) largeInt(n int64) Value { return c.Opaque(signedID(n)) }

// Uint is like Int.
func (c *Cursor) Uint(n uint64) Value {
	if n <= math.MaxInt64 {
		return c.Int(int64(n))
	}
	return c.Opaque(id{bits: n})
}

// Float makes a number.
func (c *Cursor) Float(f float64) Value { return c.lua.Float(f) }

// String makes a string.
func (c *Cursor) String(s string) Value { return c.lua.String(s) }

// Bytes makes a string.
func (c *Cursor) Bytes(b []byte) Value { return c.lua.Bytes(b) }

// ReadBool reads a boolean, or nil as false. Like the other Read methods that
// have a second result, it reports whether v converts exactly.
func (c *Cursor) ReadBool(v Value) (b, ok bool) {
	if c.lua.Kind(v) == contract.KindBool {
		return c.lua.AsBool(v), true
	}
	return false, c.IsNil(v)
}

// ReadInt reads a whole number or a luaweave.int64.
func (c *Cursor) ReadInt(v Value) (int64, bool) {
	switch c.lua.Kind(v) {
	case contract.KindInteger:
		return c.lua.AsInteger(v), true
	case contract.KindFloat:
		f := c.lua.AsFloat(v)
		return int64(f), float64(int64(f)) == f && -exactLimit < f && f < exactLimit
	}
	n, ok := ObjectAs[id](c, v)
	return int64(n.bits), ok && n.fitsInt64()
}

// ReadUint is like ReadInt.
func (c *Cursor) ReadUint(v Value) (uint64, bool) {
	if n, ok := c.ReadInt(v); ok {
		return uint64(n), n >= 0
	}
	n, ok := ObjectAs[id](c, v)
	return n.bits, ok
}

// ReadFloat reads a number for a float of so many bits. A float32 rounds, but
// does not overflow.
func (c *Cursor) ReadFloat(v Value, bits int) (float64, bool) {
	switch c.lua.Kind(v) {
	case contract.KindFloat:
		f := c.lua.AsFloat(v)
		return f, bits == 64 || math.IsInf(f, 0) || !math.IsInf(float64(float32(f)), 0)
	case contract.KindInteger:
		n := c.lua.AsInteger(v)
		f := float64(n)
		return f, bits == 32 || f < 1<<63 && int64(f) == n
	}
	return 0, false
}

// ReadString reads a string.
func (c *Cursor) ReadString(v Value) (string, bool) {
	if c.lua.Kind(v) != contract.KindString {
		return "", false
	}
	s := c.lua.AsString(v)
	c.spend(len(s))
	return s, true
}

// ReadBytes reads a string, or nil as a nil slice.
func (c *Cursor) ReadBytes(v Value) ([]byte, bool) {
	if c.lua.Kind(v) != contract.KindString {
		return nil, c.IsNil(v)
	}
	b := c.lua.AsBytes(v)
	c.spend(len(b))
	return b, true
}
