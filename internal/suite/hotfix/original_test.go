//go:build woven

package hotfix

import (
	"fmt"
	"io"
	"math"
	"testing"
)

func TestWhatAPatchPassesOnIsTheOriginal(t *testing.T) {
	const pass = `function(orig, ...) return orig(...) end`
	patch(t, `["hotfix.Fill"] = `+pass+`, ["hotfix.Drain"] = `+pass+`, ["hotfix.Spawn"] = `+pass+`, ["hotfix.Stamp"] = `+pass)
	type point struct{ X, Y int8 }
	text, counts, n, rest := []byte("ab"), map[string]int{}, 0, []int{1, 2}
	kind, none, same := Fill(text, counts, &n, point{1, 2}, rest...)
	equal(t, fmt.Sprintf("%s %v %d %v", text, counts, n, rest), "!b map[filled:1] 7 [9 2]")
	equal(t, kind, "hotfix.point")
	equal(t, none == nil, true)
	equal[any](t, same, point{1, 2})

	sparse := []any{1, false, nil}
	Stamp(sparse...)
	equal(t, sparse[0], "stamped")

	n, err := Drain(3)
	equal(t, n, 3)
	equal(t, err, io.EOF)

	Spawn(func() { n = 4 }) // a func that went through Lua would wait for the patch's VM
	equal(t, n, 4)
}

func TestWhatAPatchChangesIsACopy(t *testing.T) {
	negativeZero := math.Copysign(0, -1)
	for body, want := range map[string]string{
		`return orig(list, zero)`:                                       "3 true, left 0",
		`return orig(list, 0)`:                                          "3 false, left 0",
		`return orig({ list[1], list[2] }, zero)`:                       "3 true, left 1",
		`list[1].serial = 10 return orig(list, zero)`:                   "12 true, left 1",
		`list[2] = nil return orig(list, zero)`:                         "1 true, left 1",
		`list[3] = list[1] return orig(list, zero)`:                     "4 true, left 1",
		`list[1], list[2] = list[2], list[1] return orig(list, zero)`:   "3 true, left 1",
		`local sum, negative = orig(list, zero) return -sum, negative`:  "-3 true, left 0",
		`local sum = orig(list, zero) orig({}, zero) return sum, false`: "3 false, left 0",
	} {
		patch(t, `["hotfix.Sum"] = function(orig, list, zero) `+body+` end`)
		receipts := []Receipt{{serial: 1}, {serial: 2}}
		sum, negative := Sum(receipts, negativeZero)
		equal(t, fmt.Sprintf("%s: %d %t, left %d", body, sum, negative, receipts[0].serial), body+": "+want)
	}
}

func TestResultsGoOnlyWithOrigsOwnError(t *testing.T) {
	for body, want := range map[string]string{
		`local _, err = pcall(orig, n) return nil, err`:                     "3 true",
		`local _, err = pcall(orig, n) assert(err == Go.io.EOF) error(err)`: "3 true",
		`pcall(orig, n) error("other")`:                                     "0 false",
		`pcall(orig, n) return 5`:                                           "5 false",
	} {
		patch(t, `["hotfix.Drain"] = function(orig, n) `+body+` end`)
		n, err := Drain(3)
		equal(t, fmt.Sprint(body, ": ", n, err == io.EOF), fmt.Sprint(body, ": ", want))
	}
}
