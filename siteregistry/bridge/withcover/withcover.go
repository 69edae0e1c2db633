// Package withcover is what the flag -luacover adds to a program. It counts the
// statements that scripts run, for the luaweave command to report.
package withcover

import (
	"fmt"
	"os"
	"sync"

	"github.com/luaweave/luaweave/internal/coverage"
	"github.com/luaweave/luaweave/internal/outline"
	"github.com/luaweave/luaweave/internal/runtime/inspect"
)

var dir = os.Getenv(coverage.Variable)

func init() {
	if dir != "" {
		inspect.Watch(&inspect.Watcher{
			Called:  func(s *inspect.Script, f *outline.Function) { countersOf(s).Call(f) },
			Reached: func(_ *inspect.VM, at inspect.Frame) { countersOf(at.Script).Reach(at.Line) },
		})
	}
}

// A text is what has one file of counters, however often it is compiled.
type text struct{ name, file, source string }

// maxUnplaced bounds the texts that are counted only in case they are copies of a
// file's, since a program may make any number.
const maxUnplaced = 4096

var (
	creating sync.Mutex
	byText   = map[text]*coverage.Counters{}
	unplaced int
)

func countersOf(s *inspect.Script) *coverage.Counters {
	if counters, ok := s.Counters.Load().(*coverage.Counters); ok {
		return counters
	}
	creating.Lock()
	defer creating.Unlock()
	t := text{s.Path, s.File, string(s.Source)}
	counters := byText[t]
	if counters == nil && s.File == "" && unplaced == maxUnplaced {
		counters = coverage.Unreported(s.Outline)
	} else if counters == nil {
		var err error
		if counters, err = coverage.Create(dir, coverage.Script{Name: s.Path, File: s.File, Source: s.Source}, s.Outline); err != nil {
			// To go on would report as uncovered what has run.
			fmt.Fprintln(os.Stderr, "luaweave: -luacover:", err)
			os.Exit(1)
		}
		if byText[t] = counters; s.File == "" {
			unplaced++
		}
	}
	s.Counters.Store(counters)
	return counters
}
