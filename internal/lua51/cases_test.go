package lua51

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"
)

// call runs source as the chunk "case", and returns its results.
func call(t testing.TB, vm testVM, source string, args ...lua.LValue) ([]lua.LValue, *Error) {
	t.Helper()
	chunk, err := Compile([]byte(source), "case")
	if err != nil {
		t.Fatal(err)
	}
	L := vm.L
	defer Reset(L)
	L.Push(vm.Load(chunk))
	for _, arg := range args {
		L.Push(arg)
	}
	if err := Call(L); err != nil {
		return nil, err
	}
	results := make([]lua.LValue, L.GetTop())
	for i := range results {
		results[i] = L.Get(i + 1)
	}
	return results, nil
}

// eval runs source, and returns its results as text, or "error: " and its error.
func eval(t testing.TB, vm testVM, source string, args ...lua.LValue) string {
	t.Helper()
	results, err := call(t, vm, source, args...)
	if err != nil {
		return "error: " + err.Value.String()
	}
	texts := make([]string, len(results))
	for i, v := range results {
		if texts[i] = v.String(); v.Type() == lua.LTNumber {
			texts[i], _ = toString(v)
		}
	}
	return strings.Join(texts, " ")
}

// A testVM makes all its calls on one thread, so that each test shows whether
// the thread is fit for use again.
type testVM struct {
	*VM
	L *lua.LState
}

func newVM(t testing.TB, config Config) testVM {
	vm := New(config)
	t.Cleanup(vm.Close)
	return testVM{vm, vm.NewThread()}
}

func TestCases(t *testing.T) {
	data, err := os.ReadFile("../../testdata/lua51-cases.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct{ Name, Lua, Want string }
	if err := json.Unmarshal(data, &cases); err != nil || len(cases) == 0 {
		t.Fatalf("read %d cases: %v", len(cases), err)
	}
	for _, c := range cases {
		for _, ctx := range []context.Context{nil, t.Context()} {
			vm := newVM(t, Config{})
			vm.SetContext(ctx)
			if got := eval(t, vm, c.Lua); got != c.Want {
				t.Errorf("%s: %s\ngot  %s\nwant %s", c.Name, c.Lua, got, c.Want)
			}
		}
	}
}
