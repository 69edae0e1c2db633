package inspect

import (
	"context"
	"errors"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/luaweave/luaweave/internal/outline"
	"github.com/luaweave/luaweave/internal/runtime/inspect"
	"github.com/luaweave/luaweave/internal/script"
	"github.com/luaweave/luaweave/siteregistry"
)

type counts struct {
	mu    sync.Mutex
	lines map[int]int
	calls map[string]int
}

// count counts what scripts run, until the test ends.
func count(t *testing.T) *counts {
	c := &counts{lines: map[int]int{}, calls: map[string]int{}}
	t.Cleanup(inspect.Watch(&inspect.Watcher{
		Called: func(_ *inspect.Script, f *outline.Function) {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.calls[f.Name]++
		},
		Reached: func(_ *inspect.VM, at inspect.Frame) {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.lines[at.Line]++
		},
	}))
	return c
}

func (c *counts) of(line int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lines[line]
}

func registryOf(t testing.TB, source string, o siteregistry.Options) *siteregistry.Registry {
	o.Scripts = fstest.MapFS{"m.lua": {Data: []byte(source)}}
	r := siteregistry.New(o)
	t.Cleanup(func() { r.Close() })
	return r
}

func eval(t testing.TB, r *siteregistry.Registry, source string) (result string) {
	t.Helper()
	values, err := r.Eval(t.Context(), source)
	if err == nil && len(values) > 0 {
		err = values[0].Decode(t.Context(), &result)
	}
	if err != nil {
		t.Fatalf("%+v", err)
	}
	return result
}

func TestEachStatementIsCountedOnceARun(t *testing.T) {
	text, err := os.ReadFile("testdata/statements.lua")
	if err != nil {
		t.Fatal(err)
	}
	want := map[int]string{}
	for i, line := range strings.Split(string(text), "\n") {
		if match := regexp.MustCompile(`--> (\d+|\+)$`).FindStringSubmatch(line); match != nil {
			want[i+1] = match[1]
		}
	}
	for name, source := range map[string]string{
		"plain": string(text), "as on Windows": "\uFEFF" + strings.ReplaceAll(string(text), "\n", "\r\n"),
	} {
		t.Run(name, func(t *testing.T) {
			if got, want := outline.Of(script.Source([]byte(source))).Lines, slices.Sorted(maps.Keys(want)); !slices.Equal(got, want) {
				t.Errorf("statements begin on the lines\n%v, want\n%v", got, want)
			}
			c := count(t)
			eval(t, registryOf(t, source, siteregistry.Options{}), `require "m"`)
			for line, times := range want {
				if got := c.of(line); strconv.Itoa(got) != times && (times != "+" || got == 0) {
					t.Errorf("line %d ran %d times, want %s", line, got, times)
				}
			}
			calls := map[string]int{"": 1, "twice": 7, "sum": 2, "M.other": 1, "used": 1, "countdown": 4, "function@65": 1, "function@82": 1}
			if !maps.Equal(c.calls, calls) {
				t.Errorf("got the calls %v, want %v", c.calls, calls)
			}
		})
	}
}

func TestAScriptKeepsItsOwnHook(t *testing.T) {
	const source = `return function(mask, count)
  local seen = {}
  local function work() return 1 end
  debug.sethook(function(event) seen[event] = (seen[event] or 0) + 1 end, mask, count)
  for _ = 1, 50 do
    work()
  end
  local _, kept = debug.gethook()
  debug.sethook()
  work()
  return ("%s %s %s %s %s %s"):format(kept, seen.call or 0, seen["return"] or 0, seen.line or 0, seen.count and "some" or 0, tostring((debug.gethook())))
end`
	for _, args := range []string{`"c", 0`, `"r", 0`, `"l", 0`, `"", 10`, `"crl", 0`} {
		t.Run(args, func(t *testing.T) {
			run := func() string {
				return eval(t, registryOf(t, source, siteregistry.Options{Allow: []string{"debug"}}), `return require "m"(`+args+`)`)
			}
			want := run()
			c := count(t)
			if got := run(); got != want || c.of(6) != 50 || c.of(10) != 1 {
				t.Errorf("the script saw %q, want %q; its lines ran %d and %d times, want 50 and 1", got, want, c.of(6), c.of(10))
			}
		})
	}
}

func TestWatchingBeginsAndEndsInTheMiddleOfACall(t *testing.T) {
	for _, loop := range []string{"spin()", "coroutine.wrap(spin)()"} {
		t.Run(loop, func(t *testing.T) {
			begun := make(chan struct{})
			r := registryOf(t, "local function spin()\n begun()\n local n = 0\n while true do\n n = n + 1\n end\n end\n"+loop,
				siteregistry.Options{Globals: map[string]any{"begun": func() { close(begun) }}})
			ctx, cancel := context.WithCancel(t.Context())
			ended := make(chan error)
			go func() {
				_, err := r.Eval(ctx, `require "m"`)
				ended <- err
			}()
			<-begun
			for range 2 {
				t.Run("watched", func(t *testing.T) {
					for c := count(t); c.of(5) < 100; {
						time.Sleep(time.Millisecond)
					}
				})
			}
			count(t)
			if cancel(); !errors.Is(<-ended, context.Canceled) {
				t.Error("the loop did not end with its context")
			}
		})
	}
}

func TestCompiledLoopsAreCountedToo(t *testing.T) {
	r := registryOf(t, "return function()\n local n = 0\n for i = 1, 1000 do\n n = n + i\n end\n end", siteregistry.Options{JIT: true})
	for _, name := range []string{"first", "again"} {
		t.Run(name, func(t *testing.T) {
			eval(t, r, `for _ = 1, 20 do require "m"() end`)
			c := count(t)
			if eval(t, r, `require "m"()`); c.of(4) != 1000 {
				t.Errorf("the loop's body ran %d times, want 1000", c.of(4))
			}
		})
	}
}

// BenchmarkFollowing gives the time of Lua whose statements are watched, over its time otherwise.
func BenchmarkFollowing(b *testing.B) {
	r := registryOf(b, `local function next_of(n)
  local product = n * 31 + 7
  return product % 1009
end
return function()
  local n = 0
  for _ = 1, 20000 do
    n = next_of(n)
  end
end`, siteregistry.Options{})
	measure := func() float64 {
		began := time.Now()
		eval(b, r, `require "m"()`)
		return float64(time.Since(began))
	}
	var ratios []float64
	for b.Loop() {
		plain := measure()
		stop := inspect.Watch(&inspect.Watcher{Reached: func(*inspect.VM, inspect.Frame) {}})
		ratios = append(ratios, measure()/plain)
		stop()
	}
	slices.Sort(ratios)
	b.ReportMetric(ratios[len(ratios)/2], "watched/plain")
}
