package luaprof_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/pprof/profile"

	"github.com/luaweave/luaweave/internal/suite/shop"
	"github.com/luaweave/luaweave/siteregistry"
	"github.com/luaweave/luaweave/siteregistry/luaprof"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// function returns one of work.lua's, in a new registry.
func function(t testing.TB, name string) siteregistry.Value {
	r := siteregistry.New(siteregistry.Options{Scripts: os.DirFS("testdata")})
	shop.Registry = r
	t.Cleanup(func() { r.Close() })
	values, err := r.Eval(t.Context(), `return require("work").`+name)
	must(t, err)
	return values[0]
}

func call(t testing.TB, f siteregistry.Value, args ...any) {
	_, err := f.Call(context.Background(), args...)
	must(t, err)
}

// A tally has the samples of each stack, whose names are innermost first.
type tally map[string]int64

func (c tally) add(p *profile.Profile) {
	for _, s := range p.Sample {
		var names []string
		for _, l := range s.Location {
			names = append(names, l.Line[0].Function.Name)
		}
		c[strings.Join(names, " ")] += s.Value[0]
		c["all"] += s.Value[0]
	}
}

// take repeats work under profiles until they have enough samples, however busy the machine is.
func take(t *testing.T, work func()) (tally, *profile.Profile) {
	t.Helper()
	var all []*profile.Profile
	counts := tally{}
	for counts["all"] < 50 {
		var out bytes.Buffer
		must(t, luaprof.Start(&out))
		for began := time.Now(); time.Since(began) < 100*time.Millisecond; {
			work()
		}
		must(t, luaprof.Stop())
		p, err := profile.Parse(&out)
		must(t, err)
		counts.add(p)
		all = append(all, p)
	}
	merged, err := profile.Merge(all)
	must(t, err)
	return counts, merged
}

func (c tally) mostly(t *testing.T, stack string) {
	t.Helper()
	if 2*c[stack] <= c["all"] {
		t.Errorf("most samples are not in %q: %v", stack, c)
	}
}

func TestTimeGoesToTheFunctionAndLinesThatTookIt(t *testing.T) {
	compute := function(t, "compute")
	counts, p := take(t, func() { call(t, compute, 10000) })
	counts.mostly(t, "work.heavy work.compute")
	file, err := filepath.Abs("testdata/work.lua")
	must(t, err)
	var lines []int64
	for _, l := range p.Location {
		if at := l.Line[0]; at.Function.Name == "work.heavy" {
			if lines = append(lines, at.Line); at.Function.Filename != file || at.Function.StartLine != 3 {
				t.Fatalf("got %+v, want line 3 of %s", at.Function, file)
			}
		}
	}
	if slices.Sort(lines); len(lines) < 2 || lines[0] < 3 || lines[len(lines)-1] > 7 {
		t.Errorf("heavy has samples on the lines %v", lines)
	}
}

func TestABuiltinCountsForItsCaller(t *testing.T) {
	builtin := function(t, "builtin")
	counts, _ := take(t, func() { call(t, builtin) })
	counts.mostly(t, "work.search work.builtin")
}

func TestExportsAreLeaves(t *testing.T) {
	export := function(t, "export")
	counts, _ := take(t, func() { call(t, export, 1000) })
	if counts["Go.shop.Tax work.export"] == 0 {
		t.Errorf("no sample is in the export: %v", counts)
	}
}

func TestAGoFunctionThatWaitsHasItsTime(t *testing.T) {
	const pause = 10 * time.Millisecond
	for name, f := range map[string]any{
		"and returns":   func(func(int)) { time.Sleep(pause) },
		"and fails":     func(func(int)) error { time.Sleep(pause); return io.EOF },
		"and calls Lua": func(next func(int)) { time.Sleep(pause); next(100) },
	} {
		t.Run(name, func(t *testing.T) {
			wait := function(t, "wait")
			counts, _ := take(t, func() {
				if _, err := wait.Call(t.Context(), f); err != nil && !errors.Is(err, io.EOF) {
					t.Fatal(err)
				}
			})
			counts.mostly(t, fmt.Sprintf("Go.%T work.wait", f))
		})
	}
}

func TestAVMThatWasIdleIsSampledAgain(t *testing.T) {
	compute := function(t, "compute")
	counts, _ := take(t, func() {
		time.Sleep(20 * time.Millisecond)
		call(t, compute, 50000)
	})
	counts.mostly(t, "work.heavy work.compute")
}

// spin has a call under way until the test ends.
func spin(t *testing.T) {
	forever, begun, ended := function(t, "forever"), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = forever.Call(t.Context(), func() { close(begun) })
	}()
	t.Cleanup(func() { <-ended })
	<-begun
}

func TestAProfileMayBeginInACoroutineThatNeverEnds(t *testing.T) {
	spin(t)
	counts, _ := take(t, func() { time.Sleep(10 * time.Millisecond) })
	counts.mostly(t, "work.heavy work.compute work.function@24 work.forever")
}

func TestHandler(t *testing.T) {
	spin(t)
	server := httptest.NewUnstartedServer(luaprof.Handler())
	server.Config.WriteTimeout = 250 * time.Millisecond
	server.Start()
	defer server.Close()
	get := func(query string, status int) []byte {
		t.Helper()
		response, err := server.Client().Get(server.URL + query)
		must(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if must(t, err); response.StatusCode != status {
			t.Fatalf("%s: got %s: %s", query, response.Status, body)
		}
		return body
	}
	p, err := profile.ParseData(get("?seconds=0.3", http.StatusOK))
	if must(t, err); len(p.Sample) == 0 || p.DurationNanos < 3e8 {
		t.Errorf("got the profile\n%v", p)
	}
	for _, seconds := range []string{"soon", "0", "-1", "NaN", "1e99"} {
		get("?seconds="+seconds, http.StatusBadRequest)
	}
	must(t, luaprof.Start(io.Discard))
	get("", http.StatusConflict)
	must(t, luaprof.Stop())

	// A client that hangs up leaves the profiler free.
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	luaprof.Handler().ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, "GET", "/", nil))
	get("?seconds=0.001", http.StatusOK)
}

func TestMisuse(t *testing.T) {
	if luaprof.Stop() == nil || luaprof.Start(nil) == nil {
		t.Error("Stop without Start, or Start without a writer, succeeded")
	}
	closed, err := os.Create(filepath.Join(t.TempDir(), "lua.pprof"))
	must(t, err)
	must(t, luaprof.Start(closed))
	if luaprof.Start(io.Discard) == nil {
		t.Error("a second profile began")
	}
	if closed.Close(); !errors.Is(luaprof.Stop(), os.ErrClosed) {
		t.Error("Stop did not report that the file was closed")
	}
}

// BenchmarkOverhead gives the time of work while it is sampled, over its time when it is
// not. The two take turns, so that both meet the same machine.
func BenchmarkOverhead(b *testing.B) {
	for _, work := range []struct {
		name, function string
		times, calls   int
	}{{"long calls", "compute", 200000, 1}, {"short calls", "compute", 1, 30000}, {"exports", "export", 300000, 1}} {
		b.Run(work.name, func(b *testing.B) {
			f := function(b, work.function)
			measure := func() float64 {
				began := time.Now()
				for range work.calls {
					call(b, f, work.times)
				}
				return float64(time.Since(began))
			}
			var ratios []float64
			for b.Loop() {
				plain := measure()
				must(b, luaprof.Start(io.Discard))
				ratios = append(ratios, measure()/plain)
				must(b, luaprof.Stop())
			}
			slices.Sort(ratios)
			b.ReportMetric(ratios[len(ratios)/2], "sampled/plain")
		})
	}
}
