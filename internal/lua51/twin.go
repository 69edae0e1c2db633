package lua51

import (
	"maps"

	"github.com/luaweave/luaweave/internal/lua51/codegen"
	"github.com/luaweave/luaweave/internal/lua51/value"
	lua "github.com/yuin/gopher-lua"
)

// twinSize is about what a twin takes.
const twinSize = 200

// forgetTwins drops the twins of functions that a census has not reached.
func (m *modules) forgetTwins(c *value.Census) {
	maps.DeleteFunc(m.twins, func(_ uintptr, twin *lua.LFunction) bool { return !c.Reached(value.Of(twin)) })
}

// An original is a function of ours that a twin stands for.
type original struct {
	function Value
	vm       *VM
}

func (*original) String() string       { return "original" }
func (*original) Type() lua.LValueType { return lua.LTUserData }

// Function also takes up an environment that a module has given the twin.
func (o *original) Function() Value {
	if c := scriptOf(o.function); c != nil && c.Twin.Env != nil {
		c.env = value.TableOf(c.Twin.Env)
	}
	return o.function
}

func (o *owner) Twin(function Value) *lua.LFunction {
	vm := (*VM)(o)
	m := vm.needModules()
	var c *closure
	if function.Is(value.Closure) {
		if c = value.Unwrap[closure](function); c.Twin != nil {
			return c.Twin
		}
	} else if twin := m.twins[function.Address()]; twin != nil {
		return twin
	}
	vm.owe(twinSize)
	from := &original{function, vm}
	twin := value.NewTwin(from, from.call)
	if twin.Env = m.noEnv; c == nil {
		m.twins[function.Address()] = twin
	} else if c.Twin = twin; !c.proto.Hidden {
		twin.Env = c.env.Unshared()
	}
	return twin
}

// call is the Go function of a twin.
func (o *original) call(L *lua.LState) int {
	vm, g := o.vm, o.vm.guest
	if g == nil {
		L.RaiseError("a script's function can be called only while a script is calling Go")
	}
	t, ctx := g.thread, g.L.Context()
	depth, slot, nargs := t.depth, t.top, L.GetTop()
	vm.bound.excuse()
	failure := t.try(func() {
		vm.checkStopped()
		t.Push(o.Function())
		for n := range nargs {
			t.Push(vm.adopt(L.Get(n + 1)))
		}
		vm.chargeModule()
		t.invoke(slot, codegen.All)
		for _, result := range t.stack[slot:t.top] {
			value.Share(&vm.heap, result)
		}
		g.bind(vm)
		vm.look()
	})
	setContext(g.L, ctx)
	if failure != nil {
		failure.frames, g.failure = t.trace(failure.frames, depth), failure
		t.unwind(depth, slot)
		g.bind(vm)
		L.Error(value.Share(&vm.heap, failure.value), 0)
	}
	results := t.stack[slot:t.top]
	t.top = slot
	for _, result := range results {
		L.Push(value.Share(&vm.heap, result))
	}
	return len(results)
}
