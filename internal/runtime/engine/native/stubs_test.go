//go:build cgo && (luaweave_lua54 || luaweave_luajit)

package native

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"github.com/luaweave/luaweave/internal/runtime/engine/native/stubtest"
	"github.com/luaweave/luaweave/stubs"
)

func generated(sig stubs.Signature) *contract.Stub {
	stub := &contract.Stub{Key: sig.Key()}
	shapesOf[stub] = &contract.Stub{Take: sig.Take, Rest: sig.Rest}
	return stub
}

func TestGeneratedStubs(t *testing.T) {
	l := newLua(t, contract.Config{})
	same := l.function(`return function(...) return ... end`)
	add := generated(stubtest.Add)
	equal(t, l.must(l.call(same, add, 1, 2)), list{1, 2})
	id := &thing{}
	equal(t, l.must(l.call(same, add, id, 2)), list{id, 2})

	const tree = `{name = "a", ["GRÖßE"] = 2, kids = {{name = "b"}}}`
	read := list{"a", 2, list{list{"b", nil, nil}}}
	walk := l.function(`return function(...) return ` + tree + `, {given = {...}}, "extra" end`)
	equal(t, l.must(l.call(walk, generated(stubtest.Walk), true, 0.5, "s", list{1}, 2)),
		list{read, dict{"given": list{true, 0.5, "s", list{1}, 2}}, "extra"})

	prune := &contract.Function{Stub: generated(stubtest.Prune), Body: goFunc(func(args list) (list, *contract.Raise) {
		equal(t, args, list{read, list{1}, list{}})
		return list{7, "done"}, nil
	})}
	equal(t, l.do(`return (...)(`+tree+`, {1}, {})`, prune), list{7, "done"})
	prune = &contract.Function{Stub: prune.Stub, Body: goFunc(func(list) (list, *contract.Raise) {
		return nil, &contract.Raise{Object: id}
	})}
	equal(t, l.do(`return pcall(...)`, prune), list{false, id})
}

// A direct stub must give what the run time's own steps do, whatever it meets.
func TestDirectStubs(t *testing.T) {
	l := newLua(t, contract.Config{MaxMemory: 1 << 20})
	object, stop := &thing{}, goFunc(func(list) (list, *contract.Raise) { return nil, &contract.Raise{Stop: true} })
	large := strings.Repeat("x", 1<<16)
	l.do(`object, stop, grow = ...`, object, stop, goFunc(func(list) (list, *contract.Raise) { l.do(`return ...`, large); return nil, nil }))
	arguments := []list{{1, 2}, {true, 0.5}, {false, 2.5}, {object, 2}, {1, "2"}, {1}, {}, {1, 2, 3}, {1.5, 2.5}}
	for _, body := range []string{
		`return ...`, `return (...)`, `return`, `return nil, "why"`, `return "1"`, `return object`, `return 2^53`,
		`error("no")`, `stop()`, `return pcall(stop)`, `grow() return (...)`, `local t = {} for i = 1, 1e9 do t[i] = i end`,
	} {
		f := l.function(`return function(...) ` + body + ` end`)
		for _, stub := range []*contract.Stub{generated(stubtest.Add), generated(stubtest.Check)} {
			for _, args := range arguments {
				want, wantFailure := l.call(f, &shallow, args...)
				got, failed := l.call(f, stub, args...)
				equal(t, list{got, failed}, list{want, wantFailure})
			}
		}
	}
	plus := &contract.Function{Stub: generated(stubtest.Plus), Body: echo}
	for _, args := range arguments {
		equal(t, l.do(`return (...)(select(2, ...))`, append(list{plus}, args...)...), args)
	}
	wantAtRest(t, l)
}

func TestMissingStub(t *testing.T) {
	l := newLua(t, contract.Config{})
	const want = "the C stub for this signature is missing or out of date; run: luaweave generate -native"
	missing := &contract.Stub{Key: "none"}
	_, failed := l.call(l.run, missing, &thing{})
	equal(t, failed, &failure{value: want})
	equal(t, len(l.handles.objects), 0)
	l.fails(want, `(...)()`, &contract.Function{Stub: missing, Body: echo})
}

func BenchmarkAdd(b *testing.B)            { benchmarkAdd(b, nil) }
func BenchmarkAddWithContext(b *testing.B) { benchmarkAdd(b, b.Context()) }

func benchmarkAdd(b *testing.B, ctx context.Context) {
	l := newLua(b, contract.Config{MaxMemory: 1 << 30})
	l.ctx = ctx
	add, stub := l.function(`return function(a, b) return a + b end`), generated(stubtest.Add)
	for b.Loop() {
		l.Begin(add)
		l.Push(l.Integer(1001))
		l.Push(l.Integer(2002))
		if l.Call(l.ctx, stub) != nil {
			b.Fatal("the call failed")
		}
		l.End()
	}
}

func BenchmarkFib(b *testing.B)            { benchmarkFib(b, nil) }
func BenchmarkFibWithContext(b *testing.B) { benchmarkFib(b, b.Context()) }

func benchmarkFib(b *testing.B, ctx context.Context) {
	l := newLua(b, contract.Config{})
	fib := l.function(`local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end return fib`)
	l.ctx = ctx
	for b.Loop() {
		l.must(l.call(fib, &shallow, 25))
	}
}

func BenchmarkExport(b *testing.B) {
	var l *lua
	l = newLua(b, contract.Config{Serve: func(*contract.Function) *contract.Raise {
		l.Push(l.Integer(int64(l.Count())))
		return nil
	}})
	loop := l.function(`return function(f, n) for i = 1, n do f(i, 2) end end`)
	l.must(l.call(loop, &shallow, &contract.Function{Stub: generated(stubtest.Plus), Body: echo}, b.N))
}

func BenchmarkCompile(b *testing.B) {
	for b.Loop() {
		if _, err := Compile([]byte("return a + b"), "sum.lua"); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkMap(b *testing.B) {
	for _, n := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			l := newLua(b, contract.Config{MaxMemory: 1 << 30})
			same, stub := l.function(`return function(...) return ... end`), &contract.Stub{Rest: &contract.Shape{Kind: contract.Map}}
			keys := make([]string, n)
			for i := range keys {
				keys[i] = fmt.Sprint("key-", i)
			}
			for b.Loop() {
				l.Begin(same)
				table := l.Map(n)
				for i, key := range keys {
					l.SetEntry(table, l.String(key), l.Integer(int64(i)))
				}
				l.Push(table)
				if l.Call(l.ctx, stub) != nil {
					b.Fatal("the call failed")
				}
				l.End()
			}
		})
	}
}

func BenchmarkOrder(b *testing.B) {
	l := newLua(b, contract.Config{MaxMemory: 1 << 30})
	price, stub := l.function(`return function(order)
		local subtotal = 0
		for _, item in ipairs(order.items) do subtotal = subtotal + item.qty * item.cents end
		return {subtotal = subtotal, discount = 100, total = subtotal - 100, note = "ok"}
	end`), generated(stubtest.Order)
	orderFields := &contract.Struct{Names: []string{"customer", "items"}}
	itemFields := &contract.Struct{Names: []string{"sku", "qty", "cents"}}
	var skus [10]string
	for i := range skus {
		skus[i] = fmt.Sprint("sku-", i)
	}
	for b.Loop() {
		l.Begin(price)
		order := l.Record(orderFields)
		l.SetField(order, orderFields, 0, l.String("customer"))
		items := l.List(len(skus))
		for i, sku := range skus {
			item := l.Record(itemFields)
			l.SetField(item, itemFields, 0, l.String(sku))
			l.SetField(item, itemFields, 1, l.Integer(2))
			l.SetField(item, itemFields, 2, l.Integer(1500))
			l.SetItem(items, i, item)
		}
		l.SetField(order, orderFields, 1, items)
		l.Push(order)
		if l.Call(l.ctx, stub) != nil {
			b.Fatal("the call failed")
		}
		l.End()
	}
}
