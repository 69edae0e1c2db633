package lua51

import (
	"fmt"
	"math"
	"math/bits"
	"sync"
)

// Bit holds LuaJIT's bit operations, which are no global.
var Bit = sync.OnceValue(func() Template {
	return NewTemplate(library{
		"arshift": shift(func(x uint32, n int) uint32 { return uint32(int32(x) >> n) }),
		"band":    fold(func(x, y uint32) uint32 { return x & y }),
		"bnot":    func(t *Thread) int { return t.pushBits(^t.checkBits(1)) },
		"bor":     fold(func(x, y uint32) uint32 { return x | y }),
		"bswap":   func(t *Thread) int { return t.pushBits(bits.ReverseBytes32(t.checkBits(1))) },
		"bxor":    fold(func(x, y uint32) uint32 { return x ^ y }),
		"lshift":  shift(func(x uint32, n int) uint32 { return x << n }),
		"rol":     shift(bits.RotateLeft32),
		"ror":     shift(func(x uint32, n int) uint32 { return bits.RotateLeft32(x, -n) }),
		"rshift":  shift(func(x uint32, n int) uint32 { return x >> n }),
		"tobit":   func(t *Thread) int { return t.pushBits(t.checkBits(1)) },
		"tohex":   bitToHex,
	}, nil)
})

// checkBits rounds an argument and wraps it to 32 bits. Adding 2^52 + 2^51 leaves
// those at the end of the float, and gives LuaJIT's answers for a larger number too.
func (t *Thread) checkBits(n int) uint32 {
	return uint32(math.Float64bits(t.checkNumber(n) + (1<<52 + 1<<51)))
}

func (t *Thread) pushBits(x uint32) int { return t.pushNumber(float64(int32(x))) }

func fold(combine func(x, y uint32) uint32) Builtin {
	return func(t *Thread) int {
		x := t.checkBits(1)
		for n := 2; n <= len(t.args()); n++ {
			x = combine(x, t.checkBits(n))
		}
		return t.pushBits(x)
	}
}

func shift(move func(x uint32, n int) uint32) Builtin {
	return func(t *Thread) int { return t.pushBits(move(t.checkBits(1), int(t.checkBits(2)&31))) }
}

func bitToHex(t *Thread) int {
	const maxDigits = 254
	x, digits, verb := t.checkBits(1), int64(8), "%0*x"
	if len(t.args()) > 1 {
		digits = int64(int32(t.checkBits(2)))
	}
	if digits < 0 {
		digits, verb = -digits, "%0*X"
	}
	n := int(min(digits, maxDigits))
	text := fmt.Sprintf(verb, n, x)
	return t.pushString(text[len(text)-n:])
}
