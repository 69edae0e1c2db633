package suite

import (
	"cmp"
	"math"
	"strings"
	"testing"
	"time"
)

//lua:export
type vec struct{ X, Y float64 }

func (v vec) Add(w vec) vec     { return vec{v.X + w.X, v.Y + w.Y} }
func (v vec) Sub(w vec) vec     { return v.Add(w.Neg()) }
func (v vec) Mul(k float64) vec { return vec{v.X * k, v.Y * k} }
func (v vec) Div(k float64) vec { return v.Mul(1 / k) }
func (v vec) Neg() vec          { return v.Mul(-1) }

//lua:export
type word struct{ Text string }

func (w word) Equal(other word) bool { return strings.EqualFold(w.Text, other.Text) }
func (w word) Compare(other word) int {
	return cmp.Compare(strings.ToLower(w.Text), strings.ToLower(other.Text))
}

//lua:export
type weather uint8

const (
	sunny weather = iota
	stormy
)

//lua:export
type flight struct {
	At, Speed vec
	Sky       weather
	Skies     map[weather]bool
	Delay     time.Duration
	Leaves    time.Time
}

//lua:invoke m f
func toFlight() (flight, error)

func TestOperatorsOfValueTypes(t *testing.T) {
	for expression, want := range map[string]any{
		`V(1, 2) + V(3, 4)`:   vec{4, 6},
		`V(1, 2) - { X = 1 }`: vec{0, 2},
		`-V(1, 2) * 4 / 2`:    vec{-2, -4},
		`2 * v.Speed`:         vec{2, 2},
		`{ V(1, 1) == v.Speed, V(1, 1) == V { X = 1, Y = 1 }, V(1, 2) == V(2, 1), v.At == v.Speed }`: []any{true, true, false, false},
		`{ W "a" == W "A", W "a" < W "B", W "B" <= W "b", W "a" > W "B", W "a" == V(0, 0) }`:         []any{true, true, true, false, false},
	} {
		evaluates(t, `local V, W = Go.suite.vec, Go.suite.word return `+expression, want, &flight{Speed: vec{1, 1}})
	}
	f := &flight{Speed: vec{1, 2}}
	evaluates(t, `local before = v.At v.At = v.At + v.Speed * 2 return before.X`, 0.0, f)
	equal(t, f.At, vec{2, 4})
	raises(t, `return v.At < v.Speed`, "attempt to compare suite.vec with suite.vec", f)
	raises(t, `return v.At % 2`, "attempt to perform arithmetic on a suite.vec value", f)
	raises(t, `return v.At + 1`, "suite.vec.Add: argument 1 (w): got number, want suite.vec", f)
	raises(t, `return Go.suite.vec(1)`, "suite.vec takes a table, or a value for each of its 2 fields, but got 1")
	raises(t, `return Go.suite.vec(1, "2")`, "suite.vec: Y: got string, want float64")
}

func TestEnumTakesAConstantsName(t *testing.T) {
	function(t, `return { Sky = "stormy", Skies = { sunny = true, [Go.suite.weather.stormy] = false } }`)
	got(toFlight()).is(t, flight{Sky: stormy, Skies: map[weather]bool{sunny: true, stormy: false}})
	evaluates(t, `v.Sky = "stormy" return v.Sky == Go.suite.weather.stormy and v.Sky`, 1.0, &flight{})
	evaluates(t, `return v("stormy")`, true, func(w weather) bool { return w == stormy })
	raises(t, `v.Sky = "stromy"`, `Sky: suite.weather has no constant "stromy"; did you mean "stormy"?`, &flight{})
}

func TestDurationsAndTimes(t *testing.T) {
	for fields, want := range map[string]flight{
		`Delay = "1.5s"`:                  {Delay: 1500 * time.Millisecond},
		`Delay = 1e9 / 3`:                 {Delay: 333333333},
		`Delay = -2.6`:                    {Delay: -3},
		`Leaves = 1700000000`:             {Leaves: time.Unix(1700000000, 0).UTC()},
		`Leaves = -0.25`:                  {Leaves: time.Unix(0, -25e7).UTC()},
		`Leaves = "2026-01-02T00:00:00Z"`: {Leaves: time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)},
	} {
		function(t, `return { `+fields+` }`)
		got(toFlight()).is(t, want)
		evaluates(t, `for key, value in pairs { `+fields+` } do v[key] = value end return v`, &want, &flight{})
	}
	for fields, want := range map[string]string{
		`Delay = "soon"`:         `Delay: "soon" is not a duration; write one such as "1.5s"`,
		`Delay = 0 / 0`:          "Delay: NaN is not a whole number",
		`Leaves = 1700000000000`: "Leaves: 1700000000000 is not a time in Unix seconds",
		`Leaves = true`:          "Leaves: got boolean, want a string for time.Time",
	} {
		function(t, `return { `+fields+` }`)
		got(toFlight()).fails(t, want)
	}
}

func TestIDsPrintInFull(t *testing.T) {
	evaluates(t, `return string.format("%d", v)`, "1234567890123457", 1234567890123457)
	evaluates(t, `return string.format("%d %020d %x %s %%", v, v, v, v)`,
		"9007199254740993 00009007199254740993 20000000000001 9007199254740993 %", 1<<53+1)
	evaluates(t, `return ("%d"):format(v)`, "18446744073709551615", uint64(math.MaxUint64))
	evaluates(t, `return ({ [lw.int64("42")] = true })[v]`, true, 42)
}

func TestIDsHaveExactArithmetic(t *testing.T) {
	const id = uint64(1<<63 + 5) // an object on every engine
	for expression, want := range map[string]any{
		`v + 1`: id + 1, `1 + v`: id + 1, `v - v`: 0.0, `v % 10`: float64(id % 10), `(v - v % 10) / 10`: int64(id / 10),
		`(v - 6) - 1`: int64(id - 7), `v < v + 1`: true, `v + 1 == 1 + v`: true,
	} {
		evaluates(t, `return `+expression, want, id)
	}
	for expression, want := range map[string]string{
		`v * 2`:    "the result 18446744073709551626 overflows luaweave.int64",
		`-v`:       "overflows luaweave.int64",
		`v / 2`:    "is not a whole number",
		`v + 0.5`:  "0.5 is not a whole number",
		`v % 0`:    "attempt to divide a luaweave.int64 by zero",
		`v - 2^60`: "1152921504606846976 may have been rounded",
	} {
		raises(t, `return `+expression, want, id)
	}
}
