package lua51

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"
)

// A testVM makes its calls one after another, so that each test shows whether the
// VM is fit for use again.
type testVM struct {
	*VM
	ctx context.Context
}

func newVM(t testing.TB, config Config) testVM {
	config.MaxMemory = cmp.Or(config.MaxMemory, 1<<30)
	vm := New(config)
	t.Cleanup(vm.Close)
	return testVM{VM: vm}
}

func (vm testVM) under(ctx context.Context) testVM { return testVM{vm.VM, ctx} }

// apply calls a function, and returns its results.
func (vm testVM) apply(function Value, args ...Value) ([]Value, *Error) {
	vm.Begin(function, vm.World())
	defer vm.End()
	for _, arg := range args {
		vm.Current.Push(arg)
	}
	err := vm.Call(vm.ctx)
	return slices.Clone(vm.Values), err
}

// call runs source as the chunk "case", and returns its results.
func call(t testing.TB, vm testVM, source string, args ...Value) ([]Value, *Error) {
	t.Helper()
	chunk, err := Compile([]byte(source), "case")
	if err != nil {
		t.Fatal(err)
	}
	return vm.apply(vm.Load(chunk, vm.Globals()), args...)
}

func show(v Value) string {
	if text, ok := toString(v); ok {
		return text
	}
	if v.Type() == lua.LTBool {
		return strconv.FormatBool(v.Truth())
	}
	return v.Type().String()
}

// eval runs source, and returns its results as text, or "error: " and its error.
func eval(t testing.TB, vm testVM, source string, args ...Value) string {
	t.Helper()
	results, err := call(t, vm, source, args...)
	if err != nil {
		return "error: " + show(err.Value)
	}
	texts := make([]string, len(results))
	for i, v := range results {
		texts[i] = show(v)
	}
	return strings.Join(texts, " ")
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
			vm := newVM(t, Config{}).under(ctx)
			if got := eval(t, vm, c.Lua); got != c.Want {
				t.Errorf("%s: %s\ngot  %s\nwant %s", c.Name, c.Lua, got, c.Want)
			}
		}
	}
}
