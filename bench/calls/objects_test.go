package calls

import (
	"strconv"
	"testing"

	"github.com/luaweave/luaweave/siteregistry"
)

type position struct{ X, Y int }

//lua:export
type player struct{ Pos position }

//lua:invoke objects walk
func walk(p *player, steps int) (int, error)

//lua:invoke objects walk
func walkCopy(p struct{ Pos position }, steps int) (int, error)

//lua:invoke objects apply
func apply(f func(int) int) (int, error)

//lua:invoke objects constant
func constant(n int) (func() int, error)

//lua:invoke objects same
func sameCounts(counts map[string]int) (map[string]int, error)

// BenchmarkObjectField runs p.Pos.X = p.Pos.X + 1 a thousand times: on tables in the
// baseline, and then on an object.
func BenchmarkObjectField(b *testing.B) {
	p := new(player)
	compare(b, siteregistry.Options{}, 1000,
		func() (int, error) { return walkCopy(*p, 1000) },
		func() (int, error) { return walk(p, 1000) })
}

// BenchmarkFreshClosure gives Lua the same func in each call of the baseline, and then a new one.
func BenchmarkFreshClosure(b *testing.B) {
	adding := func(n int) func(int) int { return func(m int) int { return m + n } }
	same := adding(left)
	compare(b, siteregistry.Options{}, left+1,
		func() (int, error) { return apply(same) },
		func() (int, error) { return apply(adding(left)) })
}

// BenchmarkFreshCallback calls the same Lua function in the baseline, and then takes
// a new one from Lua for each call.
func BenchmarkFreshCallback(b *testing.B) {
	var same func() int
	compare(b, siteregistry.Options{}, left, func() (_ int, err error) {
		if same == nil {
			if same, err = constant(left); err != nil {
				return 0, err
			}
		}
		return same(), nil
	}, func() (int, error) {
		f, err := constant(left)
		if err != nil {
			return 0, err
		}
		return f(), nil
	})
}

// BenchmarkTenfoldMap sends 100,000 entries there and back in the baseline, and then a million.
func BenchmarkTenfoldMap(b *testing.B) {
	echoing := func(n int) func() (bool, error) {
		sent := make(map[string]int, n)
		for i := range n {
			sent["key-"+strconv.Itoa(i)] = i
		}
		return func() (bool, error) {
			back, err := sameCounts(sent)
			return len(back) == n && back["key-7"] == 7, err
		}
	}
	compare(b, siteregistry.Options{}, true, echoing(100_000), echoing(1_000_000))
}
