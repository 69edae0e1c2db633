//go:build cgo && (luaweave_lua54 || luaweave_luajit)

package native

import (
	"fmt"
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

func TestMissingStub(t *testing.T) {
	l := newLua(t, contract.Config{})
	const want = "the C stub for this signature is missing or out of date; run: luaweave generate -native"
	missing := &contract.Stub{Key: "none"}
	_, failed := l.call(l.run, missing, &thing{})
	equal(t, failed, &failure{value: want})
	equal(t, len(l.handles.objects), 0)
	l.fails(want, `(...)()`, &contract.Function{Stub: missing, Body: echo})
}

func BenchmarkAdd(b *testing.B) {
	l := newLua(b, contract.Config{})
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

func BenchmarkOrder(b *testing.B) {
	l := newLua(b, contract.Config{})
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
