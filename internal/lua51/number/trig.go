package number

import "math"

// Go's sine loses digits near its zeros, where the fault shows even in print:
// math.sin(math.pi) must be 1.2246467991474e-16, and math.sin(math.rad(30))
// must be the float that C gives. These reduce the angle in wide precision.

const (
	halfPiHi  = 0x1.921fb54442d18p0
	halfPiMid = 0x1.1a62633145c07p-54
	halfPiLo  = -0x1.f1976b7ed8fbcp-110

	// maxAngle is the largest angle that three parts of pi can reduce.
	maxAngle = 1e15
)

func (a wide) div(b wide) wide {
	q := a.hi / b.hi
	return sum(q, a.add(b.mul(wide{-q, 0})).hi/b.hi)
}

// sinCos returns the sine and the cosine of x.
func sinCos(x float64) (sin, cos wide) {
	quarters := math.Round(x / halfPiHi)
	r := wide{x, 0}
	for _, part := range [...]float64{halfPiHi, halfPiMid, halfPiLo} {
		product := wide{-quarters, 0}.mul(wide{part, 0})
		r = r.add(wide{product.hi, 0}).add(wide{product.lo, 0})
	}
	// Sum the series of sin and of cos-1 at r/16, and double the angle four times.
	r = wide{r.hi / 16, r.lo / 16}
	square := r.mul(r)
	s := square.hi
	sinTail := s * (1.0/120 - s*(1.0/5040-s*(1.0/362880-s/39916800)))
	cosTail := s * (1.0/720 - s*(1.0/40320-s*(1.0/3628800-s/479001600)))
	sin = r.add(r.mul(square).mul(wide{-sixth.hi, -sixth.lo}.add(wide{sinTail, 0})))
	cos = square.mul(wide{-0.5, 0}.add(square.mul(wide{sixth.hi / 4, sixth.lo / 4}.add(wide{-cosTail, 0}))))
	for range 4 {
		sin, cos = wide{2 * sin.hi, 2 * sin.lo}.mul(cos.add(wide{1, 0})), wide{-2 * sin.hi, -2 * sin.lo}.mul(sin)
	}
	cos = cos.add(wide{1, 0})
	for range int64(quarters) & 3 {
		sin, cos = cos, wide{-sin.hi, -sin.lo}
	}
	return sin, cos
}

// reducible reports whether x is an angle for sinCos. Go is exact on tiny ones.
func reducible(x float64) bool { return 0x1p-30 < math.Abs(x) && math.Abs(x) < maxAngle }

// Sin returns the sine of x.
func Sin(x float64) float64 {
	if !reducible(x) {
		return math.Sin(x)
	}
	sin, _ := sinCos(x)
	return sin.hi
}

// Cos returns the cosine of x.
func Cos(x float64) float64 {
	if !reducible(x) {
		return math.Cos(x)
	}
	_, cos := sinCos(x)
	return cos.hi
}

// Tan returns the tangent of x.
func Tan(x float64) float64 {
	if !reducible(x) {
		return math.Tan(x)
	}
	sin, cos := sinCos(x)
	return sin.div(cos).hi
}

// Atan2 returns the angle of the point (x, y). It refines Go's estimate by the
// angle that is left after turning the point back.
func Atan2(y, x float64) float64 {
	angle := math.Atan2(y, x)
	if size := math.Abs(x) + math.Abs(y); !reducible(angle) || size < 0x1p-500 || size > 0x1p500 {
		return angle
	}
	return refineAngle(angle, wide{y, 0}, wide{x, 0})
}

func refineAngle(angle float64, y, x wide) float64 {
	sin, cos := sinCos(angle)
	across := y.mul(cos).add(x.mul(wide{-sin.hi, -sin.lo}))
	return angle + across.hi/(x.hi*cos.hi+y.hi*sin.hi)
}

// otherLeg returns the square root of 1 - x*x.
func otherLeg(x float64) wide {
	square := sum(1, -x).mul(sum(1, x))
	root := wide{math.Sqrt(square.hi), 0}
	return sum(root.hi, square.add(root.mul(wide{-root.hi, 0})).hi/(2*root.hi))
}

// Asin returns the arcsine of x.
func Asin(x float64) float64 {
	if !reducible(x) || math.Abs(x) >= 1 {
		return math.Asin(x)
	}
	return refineAngle(math.Asin(x), wide{x, 0}, otherLeg(x))
}

// Acos returns the arccosine of x.
func Acos(x float64) float64 {
	if math.Abs(x) < 1 {
		return refineAngle(math.Acos(x), otherLeg(x), wide{x, 0})
	}
	return math.Acos(x)
}
