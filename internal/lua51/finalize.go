package lua51

import (
	"context"
	"slices"

	"github.com/luaweave/luaweave/internal/lua51/value"
	lua "github.com/yuin/gopher-lua"
)

// proxies holds the userdata that newproxy made, which alone can have finalizers.
type proxies struct {
	alive   []Value // oldest first
	doomed  []Value // whose finalizers are yet to run, from the end
	running bool
}

type proxy struct{}

func baseNewProxy(t *Thread) int {
	var mt *Table
	switch v := t.Arg(1); {
	case v == value.True:
		mt = value.NewTable(&t.vm.heap, 0, 0)
	case v.Truth():
		if v.Is(value.Userdata) && value.Unwrap[lua.LUserData](v).Value == (proxy{}) {
			mt = t.vm.metatable(v)
		}
		if mt == nil {
			t.argError(1, "boolean or proxy expected")
		}
	}
	const size = 64
	t.vm.heap.Reserve(size)
	v := value.Wrap(value.Userdata, &lua.LUserData{Value: proxy{}, Metatable: t.vm.forUserdata(mt)})
	t.vm.proxies.alive = append(t.vm.proxies.alive, v)
	return t.Return(v)
}

// doom queues the finalizers of the proxies that a census has not reached, which
// live on until those have run.
func (vm *VM) doom(c *value.Census) {
	p := &vm.proxies
	p.alive = slices.DeleteFunc(p.alive, func(v Value) bool {
		if !c.Reached(v) && !vm.metamethod(v, nameGC).IsNil() {
			p.doomed = append(p.doomed, v)
		}
		return !c.Reached(v)
	})
	c.AddAll(p.doomed)
}

// finalize runs the queued finalizers, each on a thread of its own. Their errors
// have nobody to go to.
func (vm *VM) finalize() {
	p := &vm.proxies
	if p.running {
		return
	}
	p.running = true
	vm.pinned++
	defer func() {
		p.running = false
		vm.pinned--
	}()
	for len(p.doomed) > 0 && !vm.bound.stopped() {
		last := len(p.doomed) - 1
		v := p.doomed[last]
		p.doomed = slices.Delete(p.doomed, last, last+1)
		vm.runFinalizer(v)
	}
	if vm.open != nil {
		vm.checkStopped()
	}
}

func (vm *VM) runFinalizer(v Value) {
	vm.Begin(vm.metamethod(v, nameGC), vm.world)
	defer func() {
		bound := vm.bound // whose grace may have begun
		vm.End()
		vm.bound = bound
	}()
	vm.Current.Push(v)
	vm.CallWithin()
}

// finalizeAll runs every finalizer that is left, within one grace, and with no Go
// function to call.
func (vm *VM) finalizeAll() {
	p := &vm.proxies
	if len(p.alive)+len(p.doomed) == 0 {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	p.doomed, p.alive = append(p.alive, p.doomed...), nil
	vm.bound = bound{ctx: ctx}
	vm.config.Serve = func(Value) { raise(value.String("the VM is closing")) }
	vm.finalize()
}
