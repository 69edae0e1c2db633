package scripts

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/luaweave/luaweave/internal/lua51"
	lua "github.com/yuin/gopher-lua"
)

type program struct {
	name   string
	rounds int // that take lua5.1 about a fifth of a second
}

var programs = []program{
	{"arrays", 30}, {"classes", 30}, {"closures", 40}, {"events", 30}, {"graph", 30}, {"orbits", 30}, {"parser", 30},
	{"recursion", 25}, {"sorting", 25}, {"strings", 40}, {"trees", 30}, {"vectors", 30}, {"dkjson", 40}, {"penlight", 60},
}

var coroutines = program{"coroutines", 10}

var implementations = []string{"lua5.1", "luaweave", "gopher-lua"}

// driver returns a script that prints the result of a program. The interpreter
// alone has no require, which is the run time's.
func driver(name string, rounds int) string {
	return fmt.Sprintf(`
		package.path = "/usr/share/lua/5.1/?.lua"
		package.loaded = package.loaded or {}
		require = require or function(name)
			package.loaded[name] = package.loaded[name] or _G[name] or assert(loadfile((package.path:gsub("?", (name:gsub("%%.", "/"))))))(name)
			return package.loaded[name]
		end
		print(("%%.0f"):format(assert(loadfile("testdata/%s.lua"))(%d)))`, name, rounds)
}

// TestMain makes the test binary an interpreter, when it is run as one.
func TestMain(m *testing.M) {
	var err error
	switch os.Getenv("SCRIPTS_INTERPRETER") {
	case "luaweave":
		_, err = interpret(os.Args[2])
	case "gopher-lua":
		err = lua.NewState(lua.Options{RegistrySize: lua.RegistrySize, RegistryMaxSize: 1 << 20}).DoString(os.Args[2])
	default:
		m.Run()
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// interpret runs source as a registry would, with its default limit on memory and
// a context that can be cancelled.
func interpret(source string) (*lua51.VM, error) {
	chunk, err := lua51.Compile([]byte(source), "driver")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	vm := lua51.New(lua51.Config{Trusted: true, MaxMemory: 1 << 30})
	vm.Begin(vm.Load(chunk, vm.Globals()), vm.World())
	defer vm.End()
	if err := vm.Call(ctx); err != nil {
		return nil, err
	}
	return vm, nil
}

// run returns what source prints, and the processor time that it takes.
func run(tb testing.TB, implementation, source string) (string, time.Duration) {
	cmd := exec.Command(os.Args[0], "-e", source)
	if implementation == "lua5.1" {
		cmd = exec.Command(implementation, "-e", source)
	}
	cmd.Env = append(os.Environ(), "SCRIPTS_INTERPRETER="+implementation, "GOMAXPROCS=1")
	output, err := cmd.CombinedOutput()
	if err != nil {
		tb.Fatalf("%s: %v\n%s", implementation, err, output)
	}
	return strings.TrimSpace(string(output)), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

// TestSameResults shows that every side of a benchmark does the same work.
func TestSameResults(t *testing.T) {
	for _, p := range append(programs, coroutines) {
		want, _ := run(t, implementations[0], driver(p.name, 1))
		for _, implementation := range implementations[1:] {
			if got, _ := run(t, implementation, driver(p.name, 1)); got != want {
				t.Errorf("%s gives %s on %s, and %s on lua5.1", p.name, got, implementation, want)
			}
		}
	}
}

// measure reports the processor time of the program, divided among so many units.
func (p program) measure(b *testing.B, units int, unit string) {
	for _, implementation := range implementations {
		b.Run("impl="+implementation, func(b *testing.B) {
			var total time.Duration
			for b.Loop() {
				_, spent := run(b, implementation, driver(p.name, p.rounds))
				total += spent
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(total)/float64(b.N*units), unit)
		})
	}
}

func BenchmarkPrograms(b *testing.B) {
	for _, p := range programs {
		b.Run(p.name, func(b *testing.B) { p.measure(b, 1, "ns/op") })
	}
}

// BenchmarkCoroutines has a unit of its own, which keeps it out of the programs' mean.
func BenchmarkCoroutines(b *testing.B) {
	coroutines.measure(b, 10000*coroutines.rounds, "ns/coroutine")
}

func heapInUse() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// BenchmarkPoint measures the bytes that {x = 1, y = 2} keeps, with its slot in a list.
func BenchmarkPoint(b *testing.B) {
	const count = 1 << 17
	source := fmt.Sprintf("points = {} for i = 1, %d do points[i] = {x = 1, y = 2} end", count)
	inGo := func(fill func() (keep func(), err error)) (bytes float64, err error) {
		before := heapInUse()
		keep, err := fill()
		defer keep()
		return heapInUse() - before, err
	}
	measures := map[string]func() (float64, error){
		"lua5.1": func() (float64, error) {
			output, _ := run(b, "lua5.1", source+" collectgarbage() print(collectgarbage('count') * 1024)")
			return strconv.ParseFloat(output, 64)
		},
		"luaweave": func() (float64, error) {
			return inGo(func() (func(), error) {
				vm, err := interpret(source)
				return func() { runtime.KeepAlive(vm) }, err
			})
		},
		"gopher-lua": func() (float64, error) {
			L := lua.NewState()
			return inGo(func() (func(), error) { return L.Close, L.DoString(source) })
		},
	}
	for _, implementation := range implementations {
		b.Run("impl="+implementation, func(b *testing.B) {
			for b.Loop() {
				bytes, err := measures[implementation]()
				if err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(bytes/count, "B/point")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}
