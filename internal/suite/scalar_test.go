package suite

import (
	"math"
	"testing"
)

//lua:invoke m f
func toInt(v int) (int, error)

//lua:invoke m f
func toInt64(v int64) (int64, error)

//lua:invoke m f
func toUint64(v uint64) (uint64, error)

//lua:invoke m f
func toUint8() (uint8, error)

//lua:invoke m f
func toFloat32() (float32, error)

//lua:invoke m f
func toFloat64(v float64) (float64, error)

//lua:invoke m f
func toBool(v bool) (bool, error)

//lua:invoke m f
func toString(v string) (string, error)

//lua:invoke m f
func toBytes(v []byte) ([]byte, error)

func TestBooleans(t *testing.T) {
	function(t, `return not v`)
	got(toBool(false)).is(t, true)
	function(t, `return nil`)
	got(toBool(true)).is(t, false)
	function(t, `return 1`)
	got(toBool(true)).fails(t, "m.f: result 1: got number, want bool")
}

func TestIntegersAreWholeAndInRange(t *testing.T) {
	for result, want := range map[string]string{
		`300`: "result 1: 300 overflows uint8", `-1`: "-1 overflows uint8", `1.5`: "1.5 is not a whole number",
		`0/0`: "NaN is not a whole number", `1/0`: "+Inf is not a whole number", `"7"`: "got string, want uint8",
		`nil`: "got nil, want uint8", `lw.null`: "got nil, want uint8", `lw.int64("256")`: "256 overflows uint8",
	} {
		function(t, "return "+result)
		got(toUint8()).fails(t, want)
	}
	function(t, `return 510 / 2`)
	got(toUint8()).is(t, 255)
}

func TestLargeIntegersAreNeverRounded(t *testing.T) {
	function(t, `return v`)
	for _, n := range []int64{1<<53 - 1, 1 << 53, 1<<53 + 1, -1 << 53, math.MaxInt64, math.MinInt64} {
		got(toInt64(n)).is(t, n)
	}
	got(toUint64(math.MaxUint64)).is(t, math.MaxUint64)
	function(t, `return 2^53`)
	got(toInt64(0)).fails(t, "9007199254740992 may have been rounded")
	function(t, `return lw.int64("18446744073709551615")`)
	got(toInt64(0)).fails(t, "18446744073709551615 overflows int64")
	function(t, `return lw.int64("-9007199254740993")`)
	got(toUint64(0)).fails(t, "-9007199254740993 overflows uint64")
}

func TestInt64IsAnExactID(t *testing.T) {
	const big = int64(1<<53 + 1)
	evaluates(t, `return tostring(v) .. " " .. v`, "9007199254740993 9007199254740993", big)
	evaluates(t, `local a, b = ... return a == b and a == lw.int64("9007199254740993")`, true, big, big)
	evaluates(t, `local a, b = ... return a < b and a <= b and b > a and a ~= b`, true, -big, uint64(math.MaxUint64))
	evaluates(t, `local a, b = ... return ({ [a] = "found" })[b]`, "found", big, big)
	evaluates(t, `return lw.int64("9007199254740992") < v`, true, big)
	evaluates(t, `return lw.typeof(lw.int64("123"))`, "number")
	evaluates(t, `return v`, big, big)
	raises(t, `return v + 1`, "m.lua:1: the result 18446744073709551616 overflows luaweave.int64", uint64(math.MaxUint64))
	raises(t, `local id = lw.int64("12x") return id`, `"12x" is not a 64-bit integer`)
}

func TestFloats(t *testing.T) {
	function(t, `return v`)
	for _, f := range []float64{0.1, 1e300, math.Inf(-1), math.SmallestNonzeroFloat64} {
		got(toFloat64(f)).is(t, f)
	}
	equal(t, math.IsNaN(got(toFloat64(math.NaN())).must(t)), true)
	equal(t, math.Signbit(got(toFloat64(math.Copysign(0, -1))).must(t)), true)
	function(t, `return 0.1`)
	got(toFloat32()).is(t, 0.1)
	function(t, `return 1e39`)
	got(toFloat32()).fails(t, "1e+39 overflows float32")
}

func TestStringsAreAnyBytes(t *testing.T) {
	function(t, `return v .. #v`)
	got(toString("a\x00\xffé")).is(t, "a\x00\xffé5")
	got(toBytes([]byte{0, 255})).is(t, []byte{0, 255, '2'})
	got(toBytes(nil)).is(t, []byte("0"))
	function(t, `return 7`)
	got(toString("")).fails(t, "got number, want string")
	function(t, `return nil`)
	got(toString("")).fails(t, "got nil, want string")
	got(toBytes(nil)).is(t, nil)
}
