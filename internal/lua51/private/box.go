package private

import (
	"math"
	"unsafe"

	lua "github.com/yuin/gopher-lua"
)

// small holds boxed whole numbers, which are the usual indexes and counts.
var small = func() (values [1024]lua.LValue) {
	for i := range values {
		values[i] = lua.LNumber(i)
	}
	return values
}()

// Numbers boxes numbers in slabs. Unlike gopher-lua's allocator, it keeps the
// sign of zero.
type Numbers struct {
	slab *[32]float64
	left uint
}

// Box returns f as a Lua value.
func (n *Numbers) Box(f float64) lua.LValue {
	if i := int(f); uint(i) < uint(len(small)) && math.Float64bits(float64(i)) == math.Float64bits(f) {
		return small[i]
	}
	if n.left == 0 {
		n.slab, n.left = new([32]float64), 32
	}
	n.left--
	slot := &n.slab[n.left%32]
	*slot = f
	return boxed(small[0], unsafe.Pointer(slot))
}

// Strings boxes short strings in slabs. A long one is boxed alone, since the
// others in its slab would keep it alive.
type Strings struct {
	slab *[16]string
	left uint
}

// Box returns s as a Lua value.
func (b *Strings) Box(s string) lua.LValue {
	if len(s) > 64 {
		return lua.LString(s)
	}
	if b.left == 0 {
		b.slab, b.left = new([16]string), 16
	}
	b.left--
	slot := &b.slab[b.left%16]
	*slot = s
	return boxed(lua.LString(""), unsafe.Pointer(slot))
}

// boxed returns a value of v's type whose contents are at data.
func boxed(v lua.LValue, data unsafe.Pointer) lua.LValue {
	(*[2]unsafe.Pointer)(unsafe.Pointer(&v))[1] = data
	return v
}
