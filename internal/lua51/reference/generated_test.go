package reference

import (
	"flag"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/luaweave/luaweave/internal/lua51"
)

var (
	seed     = flag.Uint64("seed", 1, "seed of the generated programs")
	duration = flag.Duration("duration", 0, "keep generating programs for this long")
)

// A source makes the random choices of a generator.
type source struct{ *rand.Rand }

func (s source) pick(options ...string) string { return options[s.IntN(len(options))] }

func (s source) oneIn(n int) bool { return s.IntN(n) == 0 }

func TestGenerated(t *testing.T) {
	generators := []struct {
		generate func(source) string
		perRound int
		more     []lua51.Value
	}{
		{generateProgram, 300, nil},
		{generateProgram, 100, []lua51.Value{share}},
		{generateHooked, 100, nil},
		{generateCall, 6000, nil},
		{generateTableUse, 30, nil},
		{generateSharedTableUse, 30, []lua51.Value{share}},
		{generateGarbage, 100, nil},
		{generateGarbage, 30, []lua51.Value{share}},
		{generateChunkName, 100, nil},
		{generateMangledSource, 1000, nil},
	}
	random, dir := source{rand.New(rand.NewPCG(*seed, 0))}, t.TempDir()
	total := 0
	for end := time.Now().Add(*duration); total == 0 || time.Now().Before(end) && !t.Failed(); {
		for _, g := range generators {
			programs := make([]string, g.perRound)
			for i := range programs {
				programs[i] = g.generate(random)
			}
			comparePrograms(t, dir, programs, g.more...)
			total += len(programs)
		}
	}
	t.Logf("compared %d programs from seed %d", total, *seed)
}
