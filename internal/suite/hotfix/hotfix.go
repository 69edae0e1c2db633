// Package hotfix is the part of the behaviour suite that patches Go functions.
// Most of it needs the bodies that only luaweave's own commands weave, and so is
// behind the tag "woven".
package hotfix

import (
	"context"
	"fmt"
	"io"
	"math"
	"sync"
	"time"

	"github.com/luaweave/luaweave/siteregistry"
)

//lua:registry
var registry *siteregistry.Registry

//lua:hotfix
func Tax(cents int) int { return cents / 5 }

//lua:export
//lua:hotfix
func Fee(cents int) int { return 1 }

//lua:hotfix
func Depth(n int) int {
	if n == 0 {
		return 0
	}
	return 1 + Depth(n-1)
}

//lua:hotfix
func Await(ctx context.Context, f func()) error {
	f()
	return ctx.Err()
}

//lua:hotfix
func Read(sizes ...int) (n int, err error) {
	defer func() {
		if recover() != nil {
			n, err = 0, io.EOF
		}
	}()
	return sizes[0], nil
}

// Fill writes to each of its arguments, and says what it found in v.
//
//lua:hotfix
func Fill(text []byte, counts map[string]int, n *int, v any, rest ...int) (kind string, none []int, same any) {
	text[0], counts["filled"], *n, rest[0] = '!', 1, 7, 9
	return fmt.Sprintf("%T", v), nil, v
}

//lua:hotfix
func Sum(receipts []Receipt, zero float64) (sum int, negative bool) {
	for i, r := range receipts {
		sum += r.serial
		receipts[i].serial = 0
	}
	return sum, math.Signbit(zero)
}

//lua:hotfix
func Stamp(rest ...any) { rest[0] = "stamped" }

//lua:hotfix
type Set map[string]bool

//lua:hotfix
type Ranks []int

func (s Set) Add(name string) { s[name] = true }

func (r Ranks) Raise() int {
	r[0]++
	return len(r)
}

func (r *Ranks) Join(rank int) { *r = append(*r, rank) }

// Drain fails with results, as a reader does.
//
//lua:hotfix
func Drain(n int) (int, error) { return n, io.EOF }

// Spawn calls f from another goroutine, and waits for it.
//
//lua:hotfix
func Spawn(f func()) {
	var group sync.WaitGroup
	group.Go(f)
	group.Wait()
}

//lua:export io.EOF

var tallies sync.Mutex

// Tally guards the map, which nothing else may read meanwhile.
//
//lua:hotfix
func Tally(counts map[int]int, key int) {
	tallies.Lock()
	defer tallies.Unlock()
	counts[key]++
}

// A Tape is an io.Reader.
type Tape struct {
	text  string
	reads int
}

//lua:hotfix
func (t *Tape) Read(p []byte) (int, error) {
	if t.text == "" {
		return 0, io.EOF
	}
	n := copy(p, t.text)
	t.text = t.text[n:]
	return n, nil
}

//lua:hotfix
func (t *Tape) Advance(by int) int {
	t.reads += by
	return 12 / by
}

//lua:hotfix
func Prices(c *Cart) []int { return c.prices }

func rounded(cents int) int { return (cents + 5) / 10 * 10 }

// Billed is here so that the package itself uses rounded.
func Billed(c *Cart) int { return rounded(c.Total()) }

// A Receipt has a field that a table would lose.
type Receipt struct {
	At     time.Time
	serial int
}

//lua:hotfix
func Serial(r Receipt, _ string) int { return r.serial }

//lua:hotfix
type Cart struct {
	Owner  string
	prices []int
	owed   *Receipt
}

func (c *Cart) Total() (total int) {
	for _, p := range c.prices {
		total += p
	}
	return total
}

func (c Cart) Renamed(ctx context.Context, suffix string) string {
	c.Owner += suffix
	return c.Owner
}

// Wait cannot cross, so it is left out.
func (c *Cart) Wait(chan bool) {}

//lua:export
type Till struct {
	Open   bool
	secret int
}

//lua:hotfix
func (t *Till) Peek() int { return 0 }

//lua:invoke peek secret
func peek(t *Till) (int, error)
