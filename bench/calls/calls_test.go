package calls

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"testing"

	"github.com/luaweave/luaweave/siteregistry"
	lua "github.com/yuin/gopher-lua"
)

func use(b *testing.B, options siteregistry.Options) {
	r := siteregistry.New(options)
	registry = r
	b.Cleanup(func() { r.Close() })
	if err := r.Check(b.Context()); err != nil {
		b.Fatal(err)
	}
}

// measure times work, which must give want every time.
func measure[T comparable](b *testing.B, impl string, want T, work func() (T, error)) {
	b.Run("impl="+impl, func(b *testing.B) {
		b.ReportAllocs()
		if _, err := work(); err != nil { // a warm call is what is measured
			b.Fatal(err)
		}
		for b.Loop() {
			if got, err := work(); err != nil || got != want {
				b.Fatalf("got %v, %v; want %v", got, err, want)
			}
		}
	})
}

func compare[T comparable](b *testing.B, options siteregistry.Options, want T, base, ours func() (T, error)) {
	use(b, options)
	measure(b, "base", want, base)
	measure(b, "luaweave", want, ours)
}

var (
	defaults    siteregistry.Options
	left, right = 1001, 2002
	sampleOrder = Order{Customer: "ada", Items: items(10)}
	sampleQuote = Quote{Subtotal: 20090, Discount: 500, Total: 19590, Note: "ada"}
)

func items(n int) []Item {
	items := make([]Item, n)
	for i := range items {
		items[i] = Item{SKU: fmt.Sprint("sku-", i), Qty: 2, Cents: 1000 + i}
	}
	return items
}

func wovenAdd() (int, error)     { return add(left, right) }
func wovenOrder() (Quote, error) { return order(sampleOrder) }
func wovenRun() (int, error)     { return runSum(left, right) }

func BenchmarkAdd(b *testing.B) {
	g := newGlue(b)
	compare(b, defaults, 3003, func() (int, error) { return g.add(left, right) }, wovenAdd)
}

// BenchmarkAddCancellable has a context that is never done in the baseline.
func BenchmarkAddCancellable(b *testing.B) {
	never, ctx := context.Background(), b.Context()
	compare(b, defaults, 3003,
		func() (int, error) { return addWithin(never, left, right) },
		func() (int, error) { return addWithin(ctx, left, right) })
}

func BenchmarkFibCancellable(b *testing.B) {
	never, ctx := context.Background(), b.Context()
	compare(b, defaults, 75025, func() (int, error) { return fib(never, 25) }, func() (int, error) { return fib(ctx, 25) })
}

// BenchmarkCompileAndRun has a new state run the text in the baseline.
func BenchmarkCompileAndRun(b *testing.B) {
	const source = "return a + b"
	compare(b, defaults, 3003, func() (int, error) {
		L := lua.NewState()
		defer L.Close()
		L.SetGlobal("a", lua.LNumber(left))
		L.SetGlobal("b", lua.LNumber(right))
		err := L.DoString(source)
		return L.ToInt(-1), err
	}, func() (int, error) {
		script, err := registry.Compile("sum", source)
		if err != nil {
			return 0, err
		}
		return runScript(script, left, right)
	})
}

func BenchmarkOrderAgainstJSON(b *testing.B) {
	g := newGlue(b)
	compare(b, defaults, sampleQuote, func() (Quote, error) { return g.orderByJSON(sampleOrder) }, wovenOrder)
}

func BenchmarkOrderAgainstTypedTables(b *testing.B) {
	g := newGlue(b)
	compare(b, defaults, sampleQuote, func() (Quote, error) { return g.orderByHand(sampleOrder) }, wovenOrder)
}

func BenchmarkRunScalars(b *testing.B) {
	fresh := freshRunner(b, "sum.lua")
	compare(b, defaults, 3003, func() (int, error) {
		result, err := fresh(func(L *lua.LState) {
			L.SetGlobal("a", lua.LNumber(left))
			L.SetGlobal("b", lua.LNumber(right))
		})
		return int(lua.LVAsNumber(result)), err
	}, wovenRun)
}

// resource returns a document like a Kubernetes object, of 5 KB as JSON.
func resource() map[string]any {
	labels, status := map[string]any{}, map[string]any{}
	obj := map[string]any{"kind": "Deployment", "metadata": map[string]any{"name": "web", "labels": labels}, "status": status}
	var conditions []any
	for text := []byte{}; len(text) < 5000; text, _ = json.Marshal(obj) {
		n := len(conditions)
		labels[fmt.Sprint("example.com/label-", n)] = "value"
		conditions = append(conditions, map[string]any{
			"type": fmt.Sprint("Ready", n), "status": "True", "message": "all replicas are up", "generation": float64(n),
		})
		status["conditions"] = conditions
	}
	return obj
}

func BenchmarkRunDocument(b *testing.B) {
	fresh, obj := freshRunner(b, "health.lua"), resource()
	compare(b, defaults, "Healthy", func() (string, error) {
		result, err := fresh(func(L *lua.LState) { L.SetGlobal("obj", toLua(L, obj)) })
		return lua.LVAsString(result), err
	}, func() (string, error) { return runHealth(obj) })
}

// measureShared is like measure, but shares the work among goroutines.
func measureShared[T comparable](b *testing.B, impl string, goroutines int, want T, work func() (T, error)) {
	b.Run("impl="+impl, func(b *testing.B) {
		var callers sync.WaitGroup
		for range goroutines {
			callers.Go(func() {
				for range b.N/goroutines + 1 {
					if got, err := work(); err != nil || got != want {
						b.Errorf("got %v, %v; want %v", got, err, want)
						return
					}
				}
			})
		}
		callers.Wait()
	})
}

// BenchmarkAddContended has 16 goroutines share one VM, or one mutex.
func BenchmarkAddContended(b *testing.B) {
	g := newGlue(b)
	use(b, defaults)
	measureShared(b, "base", 16, 3003, func() (int, error) { return g.add(left, right) })
	measureShared(b, "luaweave", 16, 3003, wovenAdd)
}

// BenchmarkTwoVMs has two goroutines share one VM in the baseline.
func BenchmarkTwoVMs(b *testing.B) {
	for i, impl := range []string{"base", "luaweave"} {
		use(b, siteregistry.Options{VMs: i + 1})
		measureShared(b, impl, 2, sampleQuote, wovenOrder)
	}
}

// BenchmarkTenfoldValue sends 10,000 items there and back in the baseline, and
// then ten times as many.
func BenchmarkTenfoldValue(b *testing.B) {
	echoing := func(sent []Item) func() (bool, error) {
		return func() (bool, error) {
			back, err := echo(sent)
			return len(back) == len(sent) && back[len(back)-1] == sent[len(sent)-1], err
		}
	}
	compare(b, defaults, true, echoing(items(10_000)), echoing(items(100_000)))
}

// BenchmarkExport has Lua call a Go function 1,000 times.
func BenchmarkExport(b *testing.B) {
	g := newGlue(b)
	compare(b, defaults, 500500,
		func() (int, error) { return g.callInt("sum_with", lua.LNumber(1000)) },
		func() (int, error) { return sumWithExport(1000) })
}

// BenchmarkHotfixUnpatched measures the prologue, if it is built by luaweave.
func BenchmarkHotfixUnpatched(b *testing.B) {
	item := sampleOrder.Items[0]
	compare(b, defaults, 200,
		func() (int, error) { return plainDiscount(item), nil },
		func() (int, error) { return discount(item), nil })
}
