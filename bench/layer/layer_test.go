package layer

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/luaweave/luaweave/internal/lua51"
	"github.com/luaweave/luaweave/internal/lua51/value"
	lua "github.com/yuin/gopher-lua"
)

// A runner prepares a script, and returns a function that runs it under ctx,
// which costs nothing if it can never end.
type runner func(tb testing.TB, ctx context.Context, path string) func() lua.LValue

func base(tb testing.TB, ctx context.Context, path string) func() lua.LValue {
	L := lua.NewState()
	tb.Cleanup(L.Close)
	if ctx.Done() != nil {
		L.SetContext(ctx)
	}
	fn, err := L.LoadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return func() lua.LValue {
		defer L.SetTop(0)
		L.Push(fn)
		if err := L.PCall(0, 1, nil); err != nil {
			tb.Fatal(err)
		}
		return L.Get(1)
	}
}

func luaweave(tb testing.TB, ctx context.Context, path string) func() lua.LValue {
	source, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	chunk, err := lua51.Compile(source, path)
	if err != nil {
		tb.Fatal(err)
	}
	vm := lua51.New(lua51.Config{})
	tb.Cleanup(vm.Close)
	fn := vm.Load(chunk, vm.Globals())
	return func() lua.LValue {
		vm.Begin(fn, vm.World())
		defer vm.End()
		if err := vm.Call(ctx); err != nil {
			tb.Fatal(err)
		}
		return value.Share(nil, vm.Values[0])
	}
}

// TestSameResults shows that both sides of each benchmark do the same work.
func TestSameResults(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.lua")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no scripts: %v", err)
	}
	for _, path := range paths {
		if got, want := luaweave(t, context.Background(), path)(), base(t, context.Background(), path)(); got != want || got == lua.LNil {
			t.Errorf("%s gives %v, and %v on plain gopher-lua", path, got, want)
		}
	}
}

func compareUnder(ctx context.Context, b *testing.B, script string) {
	measure := func(prepare runner) func(*testing.B) {
		return func(b *testing.B) {
			run := prepare(b, ctx, "testdata/"+script+".lua")
			b.ReportAllocs()
			for b.Loop() {
				run()
			}
		}
	}
	b.Run("impl=base", measure(base))
	b.Run("impl=luaweave", measure(luaweave))
}

func compare(b *testing.B, script string) { compareUnder(context.Background(), b, script) }

func BenchmarkCalls(b *testing.B)           { compare(b, "calls") }
func BenchmarkCallsDeadline(b *testing.B)   { compareUnder(b.Context(), b, "calls") }
func BenchmarkMethods(b *testing.B)         { compare(b, "methods") }
func BenchmarkProtectedCalls(b *testing.B)  { compare(b, "protected") }
func BenchmarkCoroutines(b *testing.B)      { compare(b, "coroutines") }
func BenchmarkFields(b *testing.B)          { compare(b, "fields") }
func BenchmarkAppends(b *testing.B)         { compare(b, "appends") }
func BenchmarkLoops(b *testing.B)           { compare(b, "loops") }
func BenchmarkStores(b *testing.B)          { compare(b, "stores") }
func BenchmarkScatteredStores(b *testing.B) { compare(b, "scattered") }
func BenchmarkConcat(b *testing.B)          { compare(b, "concat") }
func BenchmarkPatterns(b *testing.B)        { compare(b, "patterns") }
func BenchmarkSort(b *testing.B)            { compare(b, "sort") }
