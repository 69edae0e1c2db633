package lua51

import (
	"math"
	"math/rand/v2"

	"github.com/luaweave/luaweave/internal/lua51/number"
	"github.com/luaweave/luaweave/internal/lua51/table"
	lua "github.com/yuin/gopher-lua"
)

func (vm *VM) openMath() {
	const radiansPerDegree float64 = math.Pi / 180
	unary := func(fn func(float64) float64) builtin {
		return func(t *thread) int { return t.pushNumber(fn(t.checkNumber(1))) }
	}
	binary := func(fn func(x, y float64) float64) builtin {
		return func(t *thread) int { return t.pushNumber(fn(t.checkNumber(1), t.checkNumber(2))) }
	}
	functions := vm.open("math", library{
		"abs":        unary(math.Abs),
		"acos":       unary(number.Acos),
		"asin":       unary(number.Asin),
		"atan":       unary(func(x float64) float64 { return number.Atan2(x, 1) }),
		"atan2":      binary(number.Atan2),
		"ceil":       unary(math.Ceil),
		"cos":        unary(number.Cos),
		"cosh":       unary(number.Cosh),
		"deg":        unary(func(x float64) float64 { return x / radiansPerDegree }),
		"exp":        unary(number.Exp),
		"floor":      unary(math.Floor),
		"fmod":       binary(math.Mod),
		"frexp":      mathFrexp,
		"ldexp":      binary(func(x, exponent float64) float64 { return math.Ldexp(x, toInt(exponent)) }),
		"log":        unary(number.Log),
		"log10":      unary(number.Log10),
		"max":        func(t *thread) int { return t.pushExtreme(1) },
		"min":        func(t *thread) int { return t.pushExtreme(-1) },
		"modf":       mathModf,
		"pow":        binary(number.Pow),
		"rad":        unary(func(x float64) float64 { return x * radiansPerDegree }),
		"random":     mathRandom,
		"randomseed": mathRandomSeed,
		"sin":        unary(number.Sin),
		"sinh":       unary(number.Sinh),
		"sqrt":       unary(math.Sqrt),
		"tan":        unary(number.Tan),
		"tanh":       unary(math.Tanh),
	})
	table.SetString(functions, "mod", functions.RawGetString("fmod"))
	table.SetString(functions, "huge", lua.LNumber(math.Inf(1)))
	table.SetString(functions, "pi", lua.LNumber(math.Pi))
	vm.random = rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))
}

// pushExtreme returns the argument that is largest when multiplied by sign.
func (t *thread) pushExtreme(sign float64) int {
	best := t.checkNumber(1)
	for n := 2; n <= len(t.args()); n++ {
		if x := t.checkNumber(n); sign*x > sign*best {
			best = x
		}
	}
	return t.pushNumber(best)
}

func mathFrexp(t *thread) int {
	fraction, exponent := math.Frexp(t.checkNumber(1))
	return t.push(t.vm.Number(fraction), t.integer(exponent))
}

func mathModf(t *thread) int {
	x := t.checkNumber(1)
	whole, fraction := math.Modf(x)
	if math.IsInf(x, 0) {
		fraction = math.Copysign(0, x)
	}
	return t.push(t.vm.Number(whole), t.vm.Number(fraction))
}

func mathRandom(t *thread) int {
	low, count := int64(1), len(t.args())
	switch count {
	case 0:
		return t.pushNumber(t.vm.random.Float64())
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
	return t.pushNumber(float64(low + int64(t.vm.random.Uint64N(choices))))
}

func mathRandomSeed(t *thread) int {
	t.vm.random = rand.New(rand.NewPCG(uint64(number.Int(t.checkNumber(1))), 0))
	return 0
}
