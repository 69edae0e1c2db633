package suite

import (
	"cmp"
	"encoding/json"
	"flag"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/luaweave/luaweave/siteregistry"
)

var modelTime = flag.Duration("model.time", 0, "how long TestObjectsBehaveAsTables goes on past its usual programs")

// testdata/model/shapes.lua has the same types and methods, for plain tables.

type spot struct{ ID, N int }

type part struct {
	ID, N int
	At    spot
	Nums  []int `json:",omitempty"`
}

//lua:export
type crate struct {
	ID, N int
	At    spot
	Parts []part          `json:",omitempty"`
	Marks map[string]spot `json:",omitempty"`
	Home  *spot
}

//lua:export
type depot struct {
	ID, N  int
	Best   crate
	Pair   [2]crate
	Crates []crate           `json:",omitempty"`
	Shared []*crate          `json:",omitempty"`
	Named  map[string]crate  `json:",omitempty"`
	Grid   [][]part          `json:",omitempty"`
	Groups map[string][]part `json:",omitempty"`
	Doc    any
}

func (c *crate) Bump()                { c.N++; c.At.N++ }
func (c *crate) Insert(i int, p part) { c.Parts = slices.Insert(c.Parts, i-1, p) }
func (c *crate) Delete(i int)         { c.Parts = slices.Delete(c.Parts, i-1, i) }
func (c *crate) Update(i int)         { c.Parts[i-1].N++ }
func (c *crate) Sort() {
	slices.SortFunc(c.Parts, func(p, q part) int { return cmp.Compare(q.ID, p.ID) })
}

func (d *depot) Bump()                 { d.N++; d.Best.Bump() }
func (d *depot) Insert(i int, c crate) { d.Crates = slices.Insert(d.Crates, i-1, c) }
func (d *depot) Delete(i int)          { d.Crates = slices.Delete(d.Crates, i-1, i) }
func (d *depot) Update(i int)          { d.Crates[i-1].N++ }
func (d *depot) Sort() {
	slices.SortFunc(d.Crates, func(p, q crate) int { return cmp.Compare(q.ID, p.ID) })
}
func (d *depot) Put(key string, c crate) { d.Named[key] = c }
func (d *depot) Drop(key string)         { delete(d.Named, key) }

//lua:invoke {module} start
func startProgram(module string, seed int) (a, b depot, err error)

//lua:invoke {module} continue
func continueProgram(module string, a, b *depot) error

//lua:invoke {module} finish
func finishProgram(module string) (a, b depot, source string, err error)

func TestObjectsBehaveAsTables(t *testing.T) {
	use(t, siteregistry.Options{Scripts: os.DirFS("testdata/model")})
	programs, end := 40, time.Now().Add(*modelTime)
	if raceDetector {
		programs = 5
	}
	seed := 1
	for ; seed <= programs || time.Now().Before(end); seed++ {
		a, b, err := startProgram("programs", seed)
		succeeds(t, err)
		for calls := 0; calls < 6 && err == nil; calls++ {
			err = continueProgram("programs", &a, &b)
		}
		plainA, plainB, source, finishErr := finishProgram("programs")
		if err = cmp.Or(err, finishErr); err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, source)
		}
		inGo, plain := got(json.Marshal([]depot{a, b})).must(t), got(json.Marshal([]depot{plainA, plainB})).must(t)
		if string(inGo) != string(plain) {
			t.Fatalf("seed %d:\n got %s\nwant %s\n%s", seed, inGo, plain, source)
		}
	}
	t.Logf("ran %d programs", seed-1)
}
