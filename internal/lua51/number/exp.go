package number

import "math"

// Go's Pow, Exp and Log10 may be off in the last digits, where the C library's
// round correctly. Scripts notice: math.floor(math.log10(1000)) must be 3, and
// 10^23 must equal 1e23 where C says so. The functions here work with twice
// the precision and round once.

// A wide is the sum of two floats, where lo is below hi's last digit.
type wide struct{ hi, lo float64 }

var (
	ln2    = wide{math.Ln2, math.Ln2 - 0x1.62e42fefa39efp-1}
	log10e = wide{math.Log10E, math.Log10E - 0x1.bcb7b1526e50ep-2}
	sixth  = wide{1.0 / 6, 1.0/6 - 0x1.5555555555555p-3}
)

func sum(a, b float64) wide {
	hi := a + b
	bPart := hi - a
	return wide{hi, (a - (hi - bPart)) + (b - bPart)}
}

func (a wide) add(b wide) wide {
	s := sum(a.hi, b.hi)
	return sum(s.hi, s.lo+a.lo+b.lo)
}

func (a wide) mul(b wide) wide {
	hi := float64(a.hi * b.hi)
	return sum(hi, math.FMA(a.hi, b.hi, -hi)+a.hi*b.lo+a.lo*b.hi)
}

// expm1 returns e^x - 1 for |x| up to about ln(2)/2. It sums the series at x/32
// and doubles the argument five times.
func expm1(x wide) wide {
	x = wide{x.hi / 32, x.lo / 32}
	r := x.hi
	tail := r * (1.0/24 + r*(1.0/120+r*(1.0/720+r*(1.0/5040+r*(1.0/40320+r*(1.0/362880+r/3628800))))))
	y := x.add(x.mul(x).mul(wide{0.5, 0}.add(x.mul(sixth.add(wide{tail, 0})))))
	for range 5 {
		y = y.mul(y.add(wide{2, 0}))
	}
	return y
}

func exp(x wide) float64 {
	k := math.Round(x.hi / math.Ln2)
	y := expm1(x.add(ln2.mul(wide{-k, 0}))).add(wide{1, 0})
	return math.Ldexp(y.hi, int(k))
}

// log refines Go's estimate with one step of Newton's method.
func log(x float64) wide {
	m, k := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, k = 2*m, k-1
	}
	y := math.Log(m)
	residue := expm1(wide{-y, 0}).mul(wide{m, 0}).add(wide{m - 1, 0})
	return sum(y, residue.hi).add(ln2.mul(wide{float64(k), 0}))
}

func positive(x float64) bool { return 0 < x && x <= math.MaxFloat64 }

// Exp returns e^x.
func Exp(x float64) float64 {
	if math.Abs(x) < 750 {
		return exp(wide{x, 0})
	}
	return math.Exp(x)
}

// Sinh is math.Sinh, but does not overflow before its result does.
func Sinh(x float64) float64 {
	if math.Abs(x) > 709 {
		return math.Copysign(Cosh(x), x)
	}
	return math.Sinh(x)
}

// Cosh is like [Sinh].
func Cosh(x float64) float64 {
	if math.Abs(x) > 709 {
		root := Exp(math.Abs(x) / 2)
		return root / 2 * root
	}
	return math.Cosh(x)
}

// Log returns the natural logarithm of x.
func Log(x float64) float64 {
	if positive(x) {
		return log(x).hi
	}
	return math.Log(x)
}

// Log10 returns the decimal logarithm of x.
func Log10(x float64) float64 {
	if positive(x) {
		return log(x).mul(log10e).hi
	}
	return math.Log10(x)
}

// Pow returns x^y.
func Pow(x, y float64) float64 {
	switch {
	case y == 2:
		return x * x
	case y == 0.5 && x > 0:
		return math.Sqrt(x)
	}
	whole := y == math.Trunc(y)
	if whole && y > 0 && y <= 64 && 0x1p-14 < math.Abs(x) && math.Abs(x) < 0x1p14 {
		return wholePow(x, int(y))
	}
	if !positive(math.Abs(x)) || !positive(math.Abs(y)) || x < 0 && !whole || x == 2 && whole {
		return math.Pow(x, y)
	}
	ln := log(math.Abs(x))
	if math.Abs(ln.hi*y) >= 750 {
		return math.Pow(x, y)
	}
	p := exp(ln.mul(wide{y, 0}))
	if x < 0 && math.Mod(y, 2) != 0 {
		return -p
	}
	return p
}

// wholePow returns x^n, which must be far from overflow and underflow.
func wholePow(x float64, n int) float64 {
	p, square := wide{1, 0}, wide{x, 0}
	for ; n > 1; n >>= 1 {
		if n&1 == 1 {
			p = p.mul(square)
		}
		square = square.mul(square)
	}
	return p.mul(square).hi
}
