package lua51

import (
	"math"
	"math/rand/v2"

	"github.com/luaweave/luaweave/internal/lua51/number"
	"github.com/luaweave/luaweave/internal/lua51/value"
)

const radiansPerDegree float64 = math.Pi / 180

func unary(fn func(float64) float64) Builtin {
	return func(t *Thread) int { return t.pushNumber(fn(t.checkNumber(1))) }
}

func binary(fn func(x, y float64) float64) Builtin {
	return func(t *Thread) int { return t.pushNumber(fn(t.checkNumber(1), t.checkNumber(2))) }
}

var mathLibrary = library{
	"abs":        func(t *Thread) int { return t.pushNumber(math.Abs(t.checkNumber(1))) },
	"acos":       unary(number.Acos),
	"asin":       unary(number.Asin),
	"atan":       unary(func(x float64) float64 { return number.Atan2(x, 1) }),
	"atan2":      binary(number.Atan2),
	"ceil":       unary(math.Ceil),
	"cos":        unary(number.Cos),
	"cosh":       unary(number.Cosh),
	"deg":        unary(func(x float64) float64 { return x / radiansPerDegree }),
	"exp":        unary(number.Exp),
	"floor":      func(t *Thread) int { return t.pushNumber(math.Floor(t.checkNumber(1))) },
	"frexp":      mathFrexp,
	"ldexp":      binary(func(x, exponent float64) float64 { return math.Ldexp(x, toInt(exponent)) }),
	"log":        unary(number.Log),
	"log10":      unary(number.Log10),
	"max":        func(t *Thread) int { return t.pushExtreme(1) },
	"min":        func(t *Thread) int { return t.pushExtreme(-1) },
	"modf":       mathModf,
	"pow":        binary(number.Pow),
	"rad":        unary(func(x float64) float64 { return x * radiansPerDegree }),
	"random":     mathRandom,
	"randomseed": mathRandomSeed,
	"sin":        unary(number.Sin),
	"sinh":       unary(number.Sinh),
	"sqrt":       func(t *Thread) int { return t.pushNumber(math.Sqrt(t.checkNumber(1))) },
	"tan":        unary(number.Tan),
	"tanh":       unary(math.Tanh),
}

// pushExtreme returns the argument that is largest when multiplied by sign.
func (t *Thread) pushExtreme(sign float64) int {
	best := t.checkNumber(1)
	for n := 2; n <= len(t.args()); n++ {
		if x := t.checkNumber(n); sign*x > sign*best {
			best = x
		}
	}
	return t.pushNumber(best)
}

func mathFrexp(t *Thread) int {
	fraction, exponent := math.Frexp(t.checkNumber(1))
	return t.push(value.Number(fraction), value.Int(exponent))
}

func mathModf(t *Thread) int {
	x := t.checkNumber(1)
	whole, fraction := math.Modf(x)
	if math.IsInf(x, 0) {
		fraction = math.Copysign(0, x)
	}
	return t.push(value.Number(whole), value.Number(fraction))
}

// random returns the current world's generator.
func (vm *VM) random() *rand.Rand {
	state := vm.worldState()
	if state.random == nil {
		state.random = rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))
	}
	return state.random
}

func mathRandom(t *Thread) int {
	low, count := int64(1), len(t.args())
	switch count {
	case 0:
		return t.pushNumber(t.vm.random().Float64())
	case 1:
	case 2:
		low = number.Int(t.checkNumber(1))
	default:
		t.errorf("wrong number of arguments")
	}
	high := number.Int(t.checkNumber(count))
	if low > high {
		t.argError(count, "interval is empty")
	}
	choices := min(uint64(high-low), math.MaxUint64-1) + 1
	return t.pushNumber(float64(low + int64(t.vm.random().Uint64N(choices))))
}

func mathRandomSeed(t *Thread) int {
	t.vm.worldState().random = rand.New(rand.NewPCG(uint64(number.Int(t.checkNumber(1))), 0))
	return 0
}
