package core

import (
	"fmt"

	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// Outcome fails the call if Lua returned a failure, by the conventions for a Go
// function that has n results before its error.
func (c *Call) Outcome(n int) {
	if n > 1 || c.lua.Count() > n {
		c.outcome(n)
	}
}

func (c *Call) outcome(n int) {
	count, first := c.lua.Count(), c.lua.Value(0)
	switch {
	case count <= n:
		c.mayRefuse = true
	case c.isNegative(first):
		for i := max(n, 1); i < count; i++ {
			c.abortIfReason(c.lua.Value(i))
		}
		c.mayRefuse = n > 1
		if n == 0 && c.lua.Kind(first) == contract.KindBool {
			c.abort(&Error{Module: c.label.module, Function: c.label.function, Message: "returned false", Value: false})
		}
	case n > 0:
		c.abortIfReason(c.lua.Value(n))
	case c.lua.Kind(first) != contract.KindTable:
		c.abortIfReason(first)
	}
}

// isNegative reports whether v is nil or false.
func (c *Call) isNegative(v Value) bool {
	kind := c.lua.Kind(v)
	return kind == contract.KindNil || kind == contract.KindBool && !c.lua.AsBool(v)
}

// abortIfReason fails the call if v is something that Lua gives as an error.
func (c *Call) abortIfReason(v Value) {
	kind := c.lua.Kind(v)
	if kind == contract.KindString || kind == contract.KindTable || c.errorIn(v) != nil {
		c.abortIfOrig(v)
		c.abort(c.errorFrom(v))
	}
}

// abortIfRefused is for results that do not convert: they may be `nil, "why"`,
// from a function that has several results when it succeeds.
func (c *Call) abortIfRefused() {
	if c.mayRefuse && c.isNegative(c.lua.Value(0)) {
		c.mayRefuse = false
		c.abortIfReason(c.lua.Value(1))
	}
}

// abortWith fails the call with what Lua raised.
func (c *Call) abortWith(failure *engine.Failure) {
	caller := c.caller()
	var err *Error
	if failure.Interrupted {
		err = caller.label.wrap(interruption(caller.stop))
	} else {
		c.abortIfOrig(failure.Value)
		err = c.errorFrom(failure.Value)
	}
	err.Frames = failure.Frames
	if n := len(err.Frames); n > 0 && n < contract.MaxFrames && err.Frames[n-1].Function == "" {
		err.Frames[n-1].Function = caller.label.function // Lua has no name for what Go calls
	}
	c.abort(err)
}

var describeStub = Stub{Take: []*contract.Shape{nil, {Kind: contract.Any}}}

// errorFrom converts a value that Lua raised or returned as an error.
func (c *Call) errorFrom(v Value) *Error {
	l := c.caller().label
	err := &Error{Module: l.module, Function: l.function}
	if raised := c.errorIn(v); raised != nil {
		err = l.wrap(raised)
		err.Value = raised
		if inner, ok := raised.(*Error); ok && inner.Module == l.module && inner.Function == l.function {
			err.Message = inner.Message // recursion would name the function once for each level
		}
		return err
	}
	switch c.lua.Kind(v) {
	case contract.KindString:
		err.Message = c.lua.AsString(v)
		err.Value = err.Message
	case contract.KindTable:
		c.describeTable(v, err)
	case contract.KindFunction, contract.KindThread, contract.KindUserdata:
		err.Message = fmt.Sprintf("raised a %s value", c.typeName(v))
	default:
		err.Value, err.Message = c.ReadAny(v), c.show(v)
	}
	return err
}

// describeTable fills in the message and value of an error that is a table.
func (c *Call) describeTable(table Value, err *Error) {
	const opaque = "raised a table that cannot be described"
	if c.vm.describing { // its __tostring raised a table too, and so might that one's
		err.Message = opaque
		return
	}
	c.vm.describing = true
	defer func() { c.vm.describing = false }()
	ref := c.lua.Hold(table)
	defer c.lua.Release(ref)
	failed := c.ask(c.lua.Beside(c.vm.prelude.describe, ref), &describeStub, func(c *Call) { c.Push(c.lua.Ref(ref)) }, func(c *Call) {
		err.Message, _ = c.ReadString(c.Result(0))
		err.Value = c.ReadAny(c.Result(1))
	})
	switch stop := c.caller().stop; {
	case failed != nil && stop != nil && stop.Err() != nil:
		c.abort(failed)
	case err.Message != "":
	case failed != nil:
		err.Message = opaque
	default:
		err.Message = fmt.Sprint(err.Value)
	}
}
