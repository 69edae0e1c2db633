package call

import (
	"cmp"
	"context"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// Iterate runs the target as a coroutine. It holds the VM only while it finds
// the next element.
func (t *Target) Iterate(ctx context.Context, i *convert.Iteration) error {
	resumer, err := t.startCoroutine(ctx, i)
	if resumer == nil {
		return err
	}
	step := &Target{held: resumer, given: cmp.Or(t.given, t.held)}
	defer func() {
		if step != nil {
			step.closeCoroutine(ctx)
		}
	}()
	for {
		more, err := step.resume(ctx, i)
		if err == nil && !more {
			step = nil
		}
		if !more || !i.Yield() {
			return err
		}
	}
}

// startCoroutine returns the function that resumes it; see iterators.lua.
func (t *Target) startCoroutine(ctx context.Context, i *convert.Iteration) (_ *held, err error) {
	call, callee, err := t.enter(ctx)
	if call == nil {
		return nil, err
	}
	lua := call.stack.vm.lua
	if err := call.Try(func() { lua.Begin(lua.Beside(call.Prelude("iterators.iterate"), callee)) }); err != nil {
		call.leave(err)
		return nil, err
	}
	defer call.End(&err)
	lua.Push(lua.Ref(callee))
	i.Push(&call.Cursor)
	call.Invoke(&convert.Signature{Stub: i.Start})
	return call.hold(call.Keep(call.Next()), call.label().Function), nil
}

// resume reads the next element, and reports whether there is one.
func (step *Target) resume(ctx context.Context, i *convert.Iteration) (more bool, err error) {
	call, err := step.Begin(ctx)
	if err != nil {
		return false, err
	}
	defer call.End(&err)
	call.Invoke(&convert.Signature{Stub: i.Next.Stub, Mode: i.Next.Mode})
	yielded, _ := call.ReadBool(call.Next())
	call.Uncount()
	element := call.Next()
	if i.Next.Error && call.stack.vm.lua.Kind(element) == contract.KindNil {
		if err := call.reason(2); err != nil {
			call.Abort(err)
		}
	}
	if yielded {
		i.Read(&call.Cursor, element)
	} else {
		step.held.release()
	}
	return yielded, nil
}

// closeCoroutine ends one that may not be over. If the context is done, that is
// left to the garbage collector.
func (step *Target) closeCoroutine(ctx context.Context) {
	call, err := step.Begin(ctx)
	if err != nil {
		return
	}
	defer call.End(&err) // the loop has ended, so there is no one to tell
	defer step.held.release()
	call.Push(call.Bool(true))
	call.Invoke(&convert.Signature{})
}

// release is for the holder of the VM to call.
func (h *held) release() {
	v := h.instance.vm
	v.lua.Release(h.ref)
	v.pins--
}
