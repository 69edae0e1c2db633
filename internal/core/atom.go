package core

import (
	"cmp"
	"math"
	"strconv"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// This file has the objects that Lua cannot reach into.

// objectAs returns the object that v is, if it is a T.
func objectAs[T contract.Object](c *Call, v Value) (object T, ok bool) {
	if c.lua.Kind(v) == contract.KindObject {
		object, ok = c.lua.AsObject(v).(T)
	}
	return object, ok
}

// null is luaweave.null.
type null struct{}

func (null) TypeName() string { return "nil" }
func (null) String() string   { return "null" }

// An id is a luaweave.int64: any value of int64 or uint64.
type id struct {
	bits     uint64
	negative bool
}

func signedID(n int64) id { return id{uint64(n), n < 0} }

func parseID(text string) (id, bool) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return signedID(n), true
	}
	n, err := strconv.ParseUint(text, 10, 64)
	return id{bits: n}, err == nil
}

func (id) TypeName() string { return "luaweave.int64" }

func (n id) fitsInt64() bool { return n.negative || n.bits <= math.MaxInt64 }

func (n id) String() string {
	if n.negative {
		return strconv.FormatInt(int64(n.bits), 10)
	}
	return strconv.FormatUint(n.bits, 10)
}

func (n id) compare(m id) int {
	switch {
	case n.negative == m.negative:
		return cmp.Compare(n.bits, m.bits)
	case n.negative:
		return -1
	}
	return 1
}
