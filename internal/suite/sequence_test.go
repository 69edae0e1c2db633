package suite

import (
	"errors"
	"iter"
	"slices"
	"sync"
	"testing"
)

//lua:export
type herd struct {
	mu    sync.Mutex
	names []string
}

// All holds a lock, as an iterator over shared data does.
func (h *herd) All() iter.Seq[string] {
	return func(yield func(string) bool) {
		h.mu.Lock()
		defer h.mu.Unlock()
		slices.Values(h.names)(yield)
	}
}

func (h *herd) IsFree() bool {
	if !h.mu.TryLock() {
		return false
	}
	h.mu.Unlock()
	return true
}

func (h *herd) Numbered() iter.Seq2[int, string] { return slices.All(h.names) }

func (h *herd) Sparse() iter.Seq[*int] { return slices.Values([]*int{nil, new(1)}) }

var errStampede = errors.New("stampede")

func (h *herd) Counted(panics bool) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		if yield(1, nil) && panics {
			panic("boom")
		} else if !panics {
			yield(0, errStampede)
		}
	}
}

func newHerd() *herd { return &herd{names: []string{"orc", "rat"}} }

func TestLuaRangesOverGoIterators(t *testing.T) {
	for loop, want := range map[string]string{
		`for name in v:All() do s = s .. name end`:                                                                   "orcrat",
		`for i, name in v:Numbered() do s = s .. i .. name end`:                                                      "0orc1rat",
		`local seq = v:Numbered() for i in seq do for j in seq do s = s .. i .. j end end`:                           "00011011",
		`local seq = v:All() for name in seq do s = name break end for name in seq do s = s .. name end`:             "orcorcrat",
		`for n in v:Sparse() do s = s .. tostring(n) end`:                                                            "null1",
		`v:All()(function(name) s = s .. name return true end)`:                                                      "orcrat",
		`local step = v:All() s = step() .. step() .. tostring(step() or nil)`:                                       "orcratnil",
		`for name in coroutine.wrap(function() for n in v:All() do coroutine.yield(n) end end) do s = s .. name end`: "orcrat",
	} {
		evaluates(t, `local s = "" `+loop+` return s`, want, newHerd())
	}
	evaluates(t, `local s = "" for name in v do s = s .. name end return s`, "orcrat", newHerd().All())
}

func TestLeavingALoopReleasesTheIterator(t *testing.T) {
	for _, loop := range []string{
		`for _ in v:All() do break end`,
		`pcall(function() for _ in v:All() do error() end end)`,
		`local function first() for name in v:All() do return name end end first()`,
	} {
		h := newHerd()
		evaluates(t, loop+` return v:IsFree()`, true, h)
		evaluates(t, loop+` `+loop, nil, h)
		equal(t, h.IsFree(), true)
	}
	h := newHerd()
	evaluates(t, `for _ in v:All() do return (v:IsFree()) end`, false, h)
	raises(t, `for _ in v:All() do error("stop") end`, "stop", h)
	equal(t, h.IsFree(), true)

	function(t, `for _ in v:All() do break end`)
	staysFlat(t, 5000, func() { got(call(h)).must(t) })
}

func TestFailureOfAGoIteratorIsRaised(t *testing.T) {
	function(t, `for _ in v:Counted(select(2, ...)) do end`)
	_, err := call(newHerd(), false)
	wraps(t, err, errStampede)
	got(call(newHerd(), true)).fails(t, "panic: boom")
}
