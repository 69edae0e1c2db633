// Package number reads, prints and computes numbers as Lua 5.1 does on top of
// the C library.
package number

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// Space holds the bytes that C's isspace accepts.
const Space = " \t\n\v\f\r"

// Format returns f as tostring prints it: C's "%.14g", except that a whole number
// below 2^53 has all its digits, so that two IDs never print alike.
func Format(f float64) string {
	var buf [32]byte
	return string(Append(buf[:0], f))
}

// Append appends Format(f) to dst.
func Append(dst []byte, f float64) []byte {
	if i := int64(f); float64(i) == f && i != 0 && -1<<53 < i && i < 1<<53 {
		return strconv.AppendInt(dst, i, 10)
	}
	if math.IsNaN(f) || math.IsInf(f, 0) {
		if math.Signbit(f) {
			dst = append(dst, '-')
		}
		if math.IsNaN(f) {
			return append(dst, "nan"...)
		}
		return append(dst, "inf"...)
	}
	return strconv.AppendFloat(dst, f, 'g', 14, 64)
}

// Parse reads s as tonumber does: what C's strtod accepts, between optional
// spaces.
func Parse(s string) (float64, bool) {
	s = strings.Trim(s, Space)
	digits, sign := cutSign(s)
	switch {
	case digits == "" || strings.Contains(digits, "_"):
		return 0, false
	case strings.EqualFold(digits, "nan"):
		return math.Copysign(math.NaN(), sign), true
	case hasHexPrefix(digits) && !strings.ContainsAny(digits, "pP"):
		s += "p0" // Go demands the exponent
	}
	f, err := strconv.ParseFloat(s, 64)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

// ParseBase reads s as tonumber does in a base other than 10: what C's strtoul
// accepts, so a negative number wraps around and a large one saturates.
func ParseBase(s string, base int) (float64, bool) {
	digits, sign := cutSign(strings.Trim(s, Space))
	if base == 16 && hasHexPrefix(digits) {
		digits = digits[2:]
	}
	// ParseUint stops looking at the first digit that overflows.
	for _, c := range []byte(digits) {
		if _, err := strconv.ParseUint(string(c), base, 8); err != nil {
			return 0, false
		}
	}
	n, err := strconv.ParseUint(digits, base, 64)
	if err == nil && sign < 0 {
		n = -n
	}
	return float64(n), digits != ""
}

func cutSign(s string) (rest string, sign float64) {
	if rest, ok := strings.CutPrefix(s, "-"); ok {
		return rest, -1
	}
	return strings.TrimPrefix(s, "+"), 1
}

func hasHexPrefix(s string) bool {
	return strings.HasPrefix(s, "0x") || strings.HasPrefix(s, "0X")
}

// Int truncates f towards zero. Go leaves the conversion of a number out of
// range to the processor; Int saturates, and takes NaN for the least integer.
func Int(f float64) int64 {
	switch {
	case f >= 1<<63:
		return math.MaxInt64
	case f >= -1<<63:
		return int64(f)
	}
	return math.MinInt64
}

// Mod returns a % b.
func Mod(a, b float64) float64 {
	// The conversion stops the compiler from fusing the two roundings.
	return a - float64(math.Floor(a/b)*b)
}
