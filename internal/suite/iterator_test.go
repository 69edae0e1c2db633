package suite

import (
	"context"
	"iter"
	"slices"
	"testing"

	"github.com/luaweave/luaweave/siteregistry"
)

//lua:invoke m f
func upTo(n int) iter.Seq[int]

//lua:invoke m f
func lines(ctx context.Context) iter.Seq2[line, error]

//lua:run {name}
func runWords(name, word string) iter.Seq[string]

// drain returns the elements before an iterator's error, and that error.
func drain(t *testing.T, seq iter.Seq2[line, error]) (elements []line, failure error) {
	for element, err := range seq {
		succeeds(t, failure)
		if failure = err; err == nil {
			elements = append(elements, element)
		}
	}
	return elements, failure
}

func TestIteratorYieldsWithTheVMFree(t *testing.T) {
	function(t, `if v < 0 then return -v end for i = 1, v do coroutine.yield(i) end return "dropped"`)
	seq := upTo(3)
	equal(t, slices.Collect(seq), []int{1, 2, 3})
	var seen []int
	for i := range seq {
		inParallel(1, func(int) { seen = append(seen, add(-i, 0)) })
		seen = slices.AppendSeq(seen, upTo(i-1))
	}
	equal(t, seen, []int{1, 2, 1, 3, 1, 2})
}

func TestIteratorFailures(t *testing.T) {
	for rest, want := range map[string]string{
		`error("broke")`:                           "m.f: m.lua:1: broke",
		`coroutine.yield(nil, "why")`:              "m.f: why",
		`coroutine.yield(nil, { msg = "why" })`:    "m.f: why",
		`coroutine.yield(nil, Go.suite.refusal())`: "m.f: refused",
		`coroutine.yield(nil, lw.null)`:            "m.f: result 1: got nil, want suite.line",
		`return nil, "why"`:                        "m.f: why",
		`coroutine.yield({ qty = 300 })`:           "m.f: result 1: qty: 300 overflows uint8",
	} {
		function(t, `coroutine.yield({ qty = 1 }) `+rest)
		elements, err := drain(t, lines(t.Context()))
		equal(t, elements, []line{{1}})
		fails(t, err, want)
	}
	function(t, `while true do end`)
	_, err := drain(t, lines(soon(t)))
	wraps(t, err, context.DeadlineExceeded)

	function(t, "\nerror('broke')")
	e := luaError(t, panics(func() { _ = slices.Collect(upTo(1)) }))
	equal(t, e.Frames, []siteregistry.Frame{{File: "m.lua", Line: 2, Function: "f"}})
	script(t, `return {}`)
	_, err = drain(t, lines(t.Context()))
	wraps(t, err, siteregistry.ErrNotFound)
}

func TestIteratorKeepsItsWorldAndItsVersion(t *testing.T) {
	use(t, siteregistry.Options{Scripts: files{
		"m.lua":     complete(``),
		"words.lua": `function string.loud(s) return s .. "!" end for i = 1, 2 do coroutine.yield(word:loud()) end`,
	}.fs()})
	var words []string
	for word := range runWords("words", "a") {
		succeeds(t, registry.Reload(t.Context()))
		words = append(words, word)
	}
	equal(t, words, []string{"a!", "a!"})
}

func TestBreakReleasesTheCoroutine(t *testing.T) {
	function(t, `local big = ("x"):rep(10000) .. v while big do coroutine.yield(v) end`)
	i := 0
	staysFlat(t, 10_000, func() {
		i++
		for range upTo(i) {
			break
		}
	})
}
