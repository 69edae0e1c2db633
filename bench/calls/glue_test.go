package calls

import (
	"encoding/json"
	"fmt"
	"os"
	"sync"
	"testing"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
)

// glue is gopher-lua as its users drive it by hand.
type glue struct {
	mu    sync.Mutex
	L     *lua.LState
	order lua.LValue
}

func newGlue(b *testing.B) *glue {
	g := &glue{L: lua.NewState()}
	b.Cleanup(g.L.Close)
	if err := g.L.DoFile("work.lua"); err != nil {
		b.Fatal(err)
	}
	g.order = g.L.GetGlobal("order")

	calls, namespaces := g.L.NewTable(), g.L.NewTable()
	calls.RawSetString("Plus", g.L.NewFunction(func(L *lua.LState) int {
		L.Push(lua.LNumber(Plus(L.CheckInt(1), L.CheckInt(2))))
		return 1
	}))
	namespaces.RawSetString("calls", calls)
	g.L.SetGlobal("Go", namespaces)
	return g
}

// call is the usual glue: a lookup by name, and CallByParam. The caller holds the mutex.
func (g *glue) call(name string, args ...lua.LValue) (lua.LValue, error) {
	if err := g.L.CallByParam(lua.P{Fn: g.L.GetGlobal(name), NRet: 1, Protect: true}, args...); err != nil {
		return nil, err
	}
	result := g.L.Get(-1)
	g.L.Pop(1)
	return result, nil
}

func (g *glue) callInt(name string, args ...lua.LValue) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	result, err := g.call(name, args...)
	if err != nil {
		return 0, err
	}
	n, ok := result.(lua.LNumber)
	if !ok {
		return 0, fmt.Errorf("%s returned a %s", name, result.Type())
	}
	return int(n), nil
}

func (g *glue) add(a, b int) (int, error) { return g.callInt("add", lua.LNumber(a), lua.LNumber(b)) }

// orderByJSON converts structs as most programs do: through JSON, to and from any.
func (g *glue) orderByJSON(o Order) (q Quote, err error) {
	var document any
	if err := recode(o, &document); err != nil {
		return q, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	result, err := g.call("order", toLua(g.L, document))
	if err != nil {
		return q, err
	}
	err = recode(fromLua(result), &q)
	return q, err
}

func recode(from, to any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, to)
}

func toLua(L *lua.LState, value any) lua.LValue {
	switch value := value.(type) {
	case bool:
		return lua.LBool(value)
	case float64:
		return lua.LNumber(value)
	case string:
		return lua.LString(value)
	case []any:
		t := L.CreateTable(len(value), 0)
		for _, item := range value {
			t.Append(toLua(L, item))
		}
		return t
	case map[string]any:
		t := L.CreateTable(0, len(value))
		for key, item := range value {
			t.RawSetString(key, toLua(L, item))
		}
		return t
	}
	return lua.LNil
}

// fromLua converts what the scripts return, which has no lists.
func fromLua(value lua.LValue) any {
	switch value := value.(type) {
	case lua.LNumber:
		return float64(value)
	case lua.LString:
		return string(value)
	case *lua.LTable:
		m := map[string]any{}
		value.ForEach(func(key, item lua.LValue) { m[key.String()] = fromLua(item) })
		return m
	}
	return nil
}

// orderByHand is tuned: a cached function, no lock, and tables of the right size.
func (g *glue) orderByHand(o Order) (Quote, error) {
	L := g.L
	items := L.CreateTable(len(o.Items), 0)
	for i, item := range o.Items {
		t := L.CreateTable(0, 3)
		t.RawSetString("sku", lua.LString(item.SKU))
		t.RawSetString("qty", lua.LNumber(item.Qty))
		t.RawSetString("cents", lua.LNumber(item.Cents))
		items.RawSetInt(i+1, t)
	}
	arg := L.CreateTable(0, 2)
	arg.RawSetString("customer", lua.LString(o.Customer))
	arg.RawSetString("items", items)
	L.Push(g.order)
	L.Push(arg)
	if err := L.PCall(1, 1, nil); err != nil {
		return Quote{}, err
	}
	t, ok := L.Get(-1).(*lua.LTable)
	L.Pop(1)
	if !ok {
		return Quote{}, fmt.Errorf("order returned no table")
	}
	field := func(name string) int { return int(lua.LVAsNumber(t.RawGetString(name))) }
	return Quote{field("subtotal"), field("discount"), field("total"), lua.LVAsString(t.RawGetString("note"))}, nil
}

// freshRunner compiles a script once, and returns a function that runs it in a
// new state with the globals that set gives it.
func freshRunner(b *testing.B, path string) func(set func(*lua.LState)) (lua.LValue, error) {
	file, err := os.Open(path)
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	syntax, err := parse.Parse(file, path)
	if err != nil {
		b.Fatal(err)
	}
	compiled, err := lua.Compile(syntax, path)
	if err != nil {
		b.Fatal(err)
	}
	return func(set func(*lua.LState)) (lua.LValue, error) {
		L := lua.NewState()
		defer L.Close()
		set(L)
		L.Push(L.NewFunctionFromProto(compiled))
		err := L.PCall(0, 1, nil)
		return L.Get(-1), err
	}
}
