package lua51

import (
	"slices"
	"unsafe"

	"github.com/luaweave/luaweave/internal/lua51/codegen"
	"github.com/luaweave/luaweave/internal/lua51/value"
)

// A Builtin is a library function. It returns the number of its results, which
// are on top of the stack.
type Builtin func(*Thread) int

type builtinFunction struct {
	call  Builtin
	held  Value
	size  int // or 0 if it belongs to no one VM
	epoch uint32
}

func (b *builtinFunction) value() Value { return value.Wrap(value.Builtin, b) }

// Static returns a function that every VM may have.
func Static(call Builtin) Value { return (&builtinFunction{call: call}).value() }

// NewBuiltin returns a function of this VM's. A census finds that it keeps alive
// one value, and so many other bytes.
func (t *Thread) NewBuiltin(call Builtin, held Value, bytes int) Value {
	size := int(unsafe.Sizeof(builtinFunction{})) + bytes
	t.vm.owe(size)
	return (&builtinFunction{call: call, held: held, size: size}).value()
}

// held returns the value that the running builtin was made with.
func (t *Thread) held() Value { return value.Unwrap[builtinFunction](t.function(t.frame())).held }

// Heap returns the account for what a builtin allocates.
func (t *Thread) Heap() *value.Heap { return &t.vm.heap }

// CallRest calls argument n with those after it, and returns as a builtin with its
// results. No yield can cross it.
func (t *Thread) CallRest(n int) int {
	t.checkAny(n)
	slot := int(t.frame().base) + n - 1
	t.invoke(slot, codegen.All)
	return t.top - slot
}

var nameFailed = value.Name("failed")

// CallRestGuarded is CallRest, but an error is first told to the Watcher, even if a pcall around
// it is going to catch that, and to Hooks.failed, which gets the key.
func (t *Thread) CallRestGuarded(n int, key Value) (results int) {
	failure := t.try(func() { results = t.CallRest(n) })
	if failure == nil {
		return results
	}
	t.report(failure)
	if hook := t.vm.Hooks.Get(nameFailed); !hook.IsNil() && !t.vm.bound.stopped() {
		t.handle(hook, key)
	}
	panic(failure)
}

var nameLibrary = value.Name("library")

// divert returns as a builtin with the results of Hooks.library, which gets the
// builtin's name and arguments. It reports false if there is no such hook.
func (t *Thread) divert(name string) (results int, ok bool) {
	hook := t.vm.Hooks.Get(nameLibrary)
	if hook.IsNil() {
		return 0, false
	}
	base := int(t.frame().base)
	t.insert(base, value.String(name))
	t.insert(base, hook)
	return t.CallRest(1), true
}

// onTable returns a builtin whose first argument is a table, or an Object, for
// which it is diverted.
func onTable(name string, body Builtin) Builtin {
	return func(t *Thread) int {
		if t.Arg(1).IsObject() {
			if results, ok := t.divert(name); ok {
				return results
			}
		}
		return body(t)
	}
}

func (t *Thread) pushNumber(f float64) int {
	t.Push(value.Number(f))
	return 1
}

// pushString returns a string that has just been made.
func (t *Thread) pushString(s string) int { return t.Return(t.newString(s)) }

// args returns the arguments of the running builtin. They are valid until it
// pushes or calls.
func (t *Thread) args() []Value { return t.stack[t.frames[t.depth].base:t.top] }

// Arg returns argument n, counting from 1, or nil.
func (t *Thread) Arg(n int) Value {
	if i := int(t.frames[t.depth].base) + n - 1; i < t.top {
		return t.stack[i]
	}
	return Value{}
}

func (t *Thread) lacks(n int) bool { return t.Arg(n).IsNil() }

func (t *Thread) argError(n int, problem string) {
	name := t.calledAs(t.depth)
	if name.Kind == "method" {
		if n--; n == 0 {
			t.errorf("calling '%s' on bad self (%s)", name.Text, problem)
		}
	} else if name.Kind == "" {
		name.Text = "?"
	}
	t.errorf("bad argument #%d to '%s' (%s)", n, name.Text, problem)
}

func (t *Thread) typeError(n int, want string) {
	got := "no value"
	if n <= len(t.args()) {
		got = t.Arg(n).Type().String()
	}
	t.argError(n, want+" expected, got "+got)
}

func (t *Thread) checkAny(n int) Value {
	args := t.args()
	if n > len(args) {
		t.argError(n, "value expected")
	}
	return args[n-1]
}

// checkKeyArg is checkAny for a value that will be hashed or compared.
func (t *Thread) checkKeyArg(n int) Value {
	v := t.checkAny(n)
	t.vm.weigh(v)
	return v
}

// CheckTable returns argument n, which must be a table.
func (t *Thread) CheckTable(n int) *Table {
	v := t.Arg(n)
	if !v.IsTable() {
		t.typeError(n, "table")
	}
	return v.Table()
}

func (t *Thread) checkFunction(n int) Value {
	v := t.Arg(n)
	if !v.IsFunction() {
		t.typeError(n, "function")
	}
	return v
}

// checkString returns a string that the builtin may go on to read all of.
func (t *Thread) checkString(n int) string {
	s := t.checkStringLightly(n)
	t.vm.work(len(s))
	return s
}

// checkStringLightly is for a builtin that reads no more than it returns.
func (t *Thread) checkStringLightly(n int) string {
	v := t.Arg(n)
	if v.IsString() {
		return v.Text()
	}
	s, ok := toString(v)
	if !ok {
		t.typeError(n, "string")
	}
	return s
}

func (t *Thread) checkNumber(n int) float64 {
	v := t.Arg(n)
	if v.IsNumber() {
		return v.Float()
	}
	f, ok := t.toNumber(v)
	if !ok {
		t.typeError(n, "number")
	}
	return f
}

func (t *Thread) checkInt(n int) int { return toInt(t.checkNumber(n)) }

func (t *Thread) optInt(n, otherwise int) int {
	switch v := t.Arg(n); {
	case v.IsNumber():
		return toInt(v.Float())
	case v.IsNil():
		return otherwise
	}
	return t.checkInt(n)
}

func (t *Thread) optString(n int, otherwise string) string {
	if t.lacks(n) {
		return otherwise
	}
	return t.checkString(n)
}

// checkOption returns which of the options argument n is. The first is the
// default.
func (t *Thread) checkOption(n int, options ...string) int {
	option := t.optString(n, options[0])
	i := slices.Index(options, option)
	if i < 0 {
		t.argError(n, "invalid option '"+option+"'")
	}
	return i
}
