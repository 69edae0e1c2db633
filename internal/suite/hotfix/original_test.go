//go:build woven

package hotfix

import (
	"fmt"
	"io"
	"math"
	"sync"
	"testing"
	"testing/iotest"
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

func TestPatchReadsNothingThatItPassesOn(t *testing.T) {
	patch(t, `["hotfix.Tally"] = function(orig, ...) return orig(...) end`)
	counts := map[int]int{}
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for i := range 2000 {
				Tally(counts, i%20)
			}
		})
	}
	callers.Wait()
	equal(t, counts[0], 400)
}

func TestWritesOfAPatchReachTheCaller(t *testing.T) {
	patch(t, `["hotfix.Fill"] = function(orig, text, counts, n, v, ...)
		text[2], counts.before, v.list[1] = 63, n.value, text:sub(1, 1)
		local kind = orig(text, counts, n, v, ...)
		counts.filled, n.value = counts.filled + 100, n.value + 1
		return kind .. " " .. text, { #text }, v
	end`)
	text, counts, n, doc := []byte("ab"), map[string]int{}, 3, map[string]any{"list": []any{0}}
	kind, sizes, same := Fill(text, counts, &n, doc, 1)
	equal(t, fmt.Sprintf("%s %v %d %v", text, counts, n, doc), "!? map[before:3 filled:101] 8 map[list:[a]]")
	equal(t, fmt.Sprint(kind, sizes, same), "map[string]interface {} !?[2] map[list:[a]]")
}

func TestPatchChangesASlice(t *testing.T) {
	negativeZero := math.Copysign(0, -1)
	for body, want := range map[string]string{
		`return orig(list, zero)`:                                                    "3 true, left 0 0",
		`return orig(list, 0)`:                                                       "3 false, left 0 0",
		`return orig({ list[1], list[2] }, zero)`:                                    "3 true, left 1 2",
		`list[1].serial = 10 return orig(list, zero)`:                                "12 true, left 0 0",
		`table.sort(list, function(a, b) return a.serial > b.serial end) return 0`:   "0 false, left 2 1",
		`list = require "luaweave".copy(list) list[2] = nil return orig(list, zero)`: "1 true, left 1 2",
		`local sum, negative = orig(list, zero) return -sum, negative`:               "-3 true, left 0 0",
		`local sum = orig(list, zero) orig({}, zero) return sum, false`:              "3 false, left 0 0",
	} {
		patch(t, `["hotfix.Sum"] = function(orig, list, zero) `+body+` end`)
		receipts := []Receipt{{serial: 1}, {serial: 2}}
		sum, negative := Sum(receipts, negativeZero)
		equal(t, fmt.Sprintf("%s: %d %t, left %d %d", body, sum, negative, receipts[0].serial, receipts[1].serial), body+": "+want)
	}
	for _, body := range []string{`list[2] = nil`, `list[3] = list[1]`, `table.remove(list, 1)`} {
		patch(t, `["hotfix.Sum"] = function(orig, list) `+body+` return 0 end`)
		sum, _ := Sum([]Receipt{{serial: 1}, {serial: 2}}, 0)
		equal(t, sum, 3)
		fails(t, reported(), "this []hotfix.Receipt is the caller's, which cannot see a change of its length")
	}
}

func TestPatchChangesTheResultOfOrig(t *testing.T) {
	patch(t, `["hotfix.Prices"] = function(orig, cart)
		local prices = orig(cart)
		table.insert(prices, 9)
		return prices
	end`)
	equal(t, fmt.Sprint(Prices(&Cart{prices: []int{1}})), "[1 9]")
}

func TestPatchedReadFillsItsCallersBuffer(t *testing.T) {
	patch(t, `["hotfix.Tape.Read"] = function(orig, tape, p)
		local n = orig(tape, p)
		for i = 1, n do p[i] = string.char(p[i]):upper():byte() end
		return n
	end`)
	text, err := io.ReadAll(iotest.OneByteReader(&Tape{text: "reel"}))
	equal(t, string(text), "REEL")
	equal(t, err, nil)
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
