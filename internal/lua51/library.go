package lua51

import (
	"maps"
	"slices"

	"github.com/luaweave/luaweave/internal/lua51/table"
	lua "github.com/yuin/gopher-lua"
)

// A builtin is a library function. It returns the number of its results, which
// are on top of the stack.
type builtin func(*thread) int

type library map[string]builtin

func (vm *VM) function(fn builtin) *lua.LFunction {
	return &lua.LFunction{IsG: true, Env: vm.root.Env, GFunction: func(L *lua.LState) int { return fn(threadOf(L)) }}
}

// fill adds functions to t, in a fixed order so that pairs has one too.
func (vm *VM) fill(t *lua.LTable, functions library) *lua.LTable {
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		table.SetString(t, name, vm.function(functions[name]))
	}
	return t
}

// open adds functions to the global table of a library, which it returns.
func (vm *VM) open(name string, functions library) *lua.LTable {
	t, ok := vm.globals.RawGetString(name).(*lua.LTable)
	if !ok {
		t = table.New(0, len(functions))
		table.SetString(vm.globals, name, t)
	}
	return vm.fill(t, functions)
}

func (vm *VM) openLibraries(trusted bool) {
	vm.openBase()
	vm.openString()
	vm.openTable()
	vm.openMath()
	vm.openCoroutine()
	vm.openTime()
	vm.open("debug", library{"traceback": debugTraceback})
	if trusted {
		vm.openFiles()
		vm.openIO()
		vm.openOS()
		vm.openDebug()
	}
}

func (t *thread) integer(n int) lua.LValue { return t.vm.Number(float64(n)) }

func (t *thread) pushNumber(f float64) int {
	t.L.Push(t.vm.Number(f))
	return 1
}

func (t *thread) pushString(s string) int {
	t.L.Push(lua.LString(s))
	return 1
}

// args returns the arguments of the running builtin. They are valid until it
// pushes or calls.
func (t *thread) args() []lua.LValue {
	return t.Registers.Array[t.frame().LocalBase:t.Registers.Top]
}

// arg returns argument n, counting from 1, or lua.LNil.
func (t *thread) arg(n int) lua.LValue {
	if args := t.args(); n <= len(args) {
		return args[n-1]
	}
	return lua.LNil
}

func (t *thread) lacks(n int) bool { return table.IsNil(t.arg(n)) }

func (t *thread) argError(n int, problem string) {
	name := calledAs(t.frame())
	if name.Kind == "method" {
		if n--; n == 0 {
			t.errorf("calling '%s' on bad self (%s)", name.Text, problem)
		}
	} else if name.Kind == "" {
		name.Text = "?"
	}
	t.errorf("bad argument #%d to '%s' (%s)", n, name.Text, problem)
}

func (t *thread) typeError(n int, want string) {
	got := "no value"
	if n <= len(t.args()) {
		got = t.arg(n).Type().String()
	}
	t.argError(n, want+" expected, got "+got)
}

func (t *thread) checkAny(n int) lua.LValue {
	if n > len(t.args()) {
		t.argError(n, "value expected")
	}
	return t.arg(n)
}

func (t *thread) checkTable(n int) *lua.LTable {
	v, ok := t.arg(n).(*lua.LTable)
	if !ok {
		t.typeError(n, "table")
	}
	return v
}

func (t *thread) checkFunction(n int) *lua.LFunction {
	v, ok := t.arg(n).(*lua.LFunction)
	if !ok {
		t.typeError(n, "function")
	}
	return v
}

func (t *thread) checkString(n int) string {
	v, ok := toString(t.arg(n))
	if !ok {
		t.typeError(n, "string")
	}
	return v
}

func (t *thread) checkNumber(n int) float64 {
	v, ok := toNumber(t.arg(n))
	if !ok {
		t.typeError(n, "number")
	}
	return v
}

func (t *thread) checkInt(n int) int { return toInt(t.checkNumber(n)) }

func (t *thread) optInt(n, otherwise int) int {
	if t.lacks(n) {
		return otherwise
	}
	return t.checkInt(n)
}

func (t *thread) optString(n int, otherwise string) string {
	if t.lacks(n) {
		return otherwise
	}
	return t.checkString(n)
}

// checkOption returns which of the options argument n is. The first is the
// default.
func (t *thread) checkOption(n int, options ...string) int {
	option := t.optString(n, options[0])
	i := slices.Index(options, option)
	if i < 0 {
		t.argError(n, "invalid option '"+option+"'")
	}
	return i
}
