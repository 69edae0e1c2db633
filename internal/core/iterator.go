package core

import (
	"context"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// An Iterator is a Lua function that is running as a coroutine. It holds its VM
// only while it finds the next element.
type Iterator struct {
	ctx  context.Context
	step *closure // nil once the coroutine is over
}

// Iterate makes a coroutine of the target and its arguments. The stub pushes the
// target before them, and takes a function.
func Iterate(ctx context.Context, target Target, stub *Stub, push func(*Call)) (it Iterator, err error) {
	c, callee, err := target.enter(ctx)
	if err != nil {
		return it, err
	}
	c.lua.Begin(c.vm.prelude.iterate)
	defer c.End(&err)
	c.lua.Push(c.lua.Ref(callee))
	push(c)
	c.Invoke(stub)
	return Iterator{ctx, c.hold(c.Result(0), c.label.function)}, nil
}

// Next resumes the coroutine, and if it yields, hands the element to read. The
// stub takes a boolean and the element.
func (it *Iterator) Next(stub *Stub, read func(*Call, Value)) (more bool, err error) {
	c, err := Begin(it.ctx, it.step)
	if err != nil {
		return false, err
	}
	defer c.End(&err)
	c.first = 1
	c.Invoke(stub)
	if yielded, _ := c.ReadBool(c.Result(0)); yielded {
		read(c, c.Result(1))
		return true, nil
	}
	it.release(c)
	if reason := c.Result(2); c.lua.Kind(reason) != contract.KindNil {
		c.abortIfReason(reason)
	}
	return false, nil
}

// Close ends a coroutine that is not over. If the context is done, that is left
// to the garbage collector.
func (it *Iterator) Close() {
	if it.step == nil {
		return
	}
	c, err := Begin(it.ctx, it.step)
	if err != nil {
		return
	}
	defer c.End(&err) // the loop has ended, so there is no one to tell
	defer it.release(c)
	c.Push(c.Bool(true))
	c.Invoke(&shallow)
}

func (it *Iterator) release(c *Call) {
	c.lua.Release(it.step.ref)
	c.vm.pins--
	it.step = nil
}
