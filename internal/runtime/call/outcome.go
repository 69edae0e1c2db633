package call

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// This file makes errors of what Lua raises and returns.

// checkReturned fails the call if Lua returned a failure, by the conventions for a
// Go function that has n results before its error.
func (call *Invocation) checkReturned(n int) {
	lua := call.stack.vm.lua
	count, first := lua.Count(), lua.Value(0)
	var err error
	switch {
	case count <= n:
		call.mayRefuse = true
	case call.isNegative(first):
		for i := max(n, 1); i < count && err == nil; i++ {
			err = call.reason(i)
		}
		call.mayRefuse = n > 1
		if err == nil && n == 0 && lua.Kind(first) == contract.KindBool {
			err = Failure{Label: call.label(), Message: "returned false", Value: false}.err()
		}
	case n > 0:
		err = call.reason(n)
	case lua.Kind(first) != contract.KindTable:
		err = call.reason(0)
	}
	if err != nil {
		call.Abort(err)
	}
}

// isNegative reports whether v is nil or false.
func (call *Invocation) isNegative(v convert.Value) bool {
	lua := call.stack.vm.lua
	kind := lua.Kind(v)
	return kind == contract.KindNil || kind == contract.KindBool && !lua.AsBool(v)
}

// reason returns the error for a result, if that is something that Lua gives as one.
func (call *Invocation) reason(i int) error {
	lua := call.stack.vm.lua
	switch v := lua.Value(i); {
	case lua.Kind(v) == contract.KindTable:
		return call.describe(&call.Cursor, call.HoldOwn(i)).err()
	case lua.Kind(v) == contract.KindString || call.ErrorIn(v) != nil:
		return call.ErrorFrom(v)
	}
	return nil
}

// refusal is for results that do not convert: they may be `nil, "why"`, from a
// function that has several results when it succeeds.
func (call *Invocation) refusal() error {
	if !call.mayRefuse {
		return nil
	}
	call.mayRefuse = false
	if call.CloseFrames(); !call.isNegative(call.stack.vm.lua.Value(0)) {
		return nil
	}
	return call.reason(1)
}

// Raised implements [convert.Invocation].
func (call *Invocation) Raised(failure *engine.Failure) error {
	return call.raisedIn(&call.Cursor, failure)
}

// ErrorFrom implements [convert.Invocation].
func (call *Invocation) ErrorFrom(v convert.Value) error {
	return call.errorFrom(&call.Cursor, v).err()
}

// raisedIn returns the error for a failure in the cursor's innermost frame.
func (call *Invocation) raisedIn(c *convert.Cursor, failure *engine.Failure) error {
	var err Failure
	switch stopped := call.stack.stopped; {
	case stopped != nil:
		err = failureOf(call.label(), stopped)
	case failure.Interrupted:
		err = failureOf(call.label(), interruption(call.stop))
	default:
		err = call.errorFrom(c, failure.Value)
		// What a Go function made of its context, or the script of that, hides no cause.
		if call.failedLate && !errors.Is(err.Cause, call.stop.Err()) {
			err.Cause = errors.Join(err.Cause, interruption(call.stop))
		}
	}
	err.Frames = failure.Frames
	if n := len(err.Frames); n > 0 && n < contract.MaxFrames && err.Frames[n-1].Function == "" {
		err.Frames[n-1].Function = call.label().Function // Lua has no name for what Go calls
	}
	return err.err()
}

// A raised is an error that Go gave Lua, and what Lua's value does not tell of it.
type raised struct {
	object   contract.Object // the value, unless that is text
	text     string
	cause    error
	function string // that returned it
}

const maxRaised = 8

func (call *Invocation) noteRaised(r raised) {
	call.raised = append(call.raised[max(len(call.raised)+1-maxRaised, 0):], r)
}

func (call *Invocation) findRaised(object contract.Object, text string) raised {
	for _, r := range slices.Backward(call.raised) {
		if r.object == object && r.text == text {
			return r
		}
	}
	return raised{}
}

// ownPosition is what a native engine puts before an error in the run time's own Lua.
var ownPosition = regexp.MustCompile(`^` + regexp.QuoteMeta(contract.Prelude) + `:\d+: `)

var position = regexp.MustCompile(`^[^\n]*?:\d+: `)

// errorFrom converts a value that Lua raised or returned as an error.
func (call *Invocation) errorFrom(c *convert.Cursor, v convert.Value) Failure {
	l, lua := call.label(), call.stack.vm.lua
	err := Failure{Label: l}
	if cause := c.ErrorIn(v); cause != nil {
		err = failureOf(l, cause)
		err.Value = cause
		if inner, ok := Public.Failure(cause); ok && inner.Label == l {
			err.Message = inner.Message // recursion would name the function once for each level
		} else if from := call.findRaised(lua.AsObject(v), ""); from.function != "" {
			err.Message = from.function + ": " + err.Message
		}
		return err
	}
	switch lua.Kind(v) {
	case contract.KindString:
		text := ownPosition.ReplaceAllString(lua.AsString(v), "")
		from, at := call.findRaised(nil, text), ""
		if from.cause == nil { // assert and error put a position first
			at = position.FindString(text)
			from = call.findRaised(nil, text[len(at):])
		}
		if err.Message, err.Value, err.Cause = text, text, from.cause; from.function != "" {
			err.Message = at + from.function + ": " + text[len(at):]
		}
	case contract.KindTable:
		table := lua.Hold(v)
		defer lua.Release(table)
		return call.describe(c, table)
	case contract.KindFunction, contract.KindThread, contract.KindUserdata:
		err.Message = fmt.Sprintf("raised a %s value", c.TypeName(v))
	default:
		err.Message = c.Show(v)
		_ = c.Try(func() { err.Value = c.ReadAny(v) }) // Value is nil if it does not convert
	}
	return err
}

var describeStub = convert.Stub{Take: []*contract.Shape{nil, {Kind: contract.Any}}}

// describe returns the error that is a table.
func (call *Invocation) describe(c *convert.Cursor, table *engine.Ref) Failure {
	const opaque = "raised a table that cannot be described"
	err, lua := Failure{Label: call.label()}, call.stack.vm.lua
	if call.stack.describing { // its __tostring raised a table too, and so might that one's
		err.Message = opaque
		return err
	}
	call.stack.describing, call.mayRefuse = true, false
	defer func() { call.stack.describing = false }()
	failed := c.Try(func() {
		c.Ask(lua.Beside(c.Prelude("tables.describe"), table), &describeStub, func() { c.Push(lua.Ref(table)) }, func() {
			err.Message, _ = c.ReadString(c.Next())
			err.Value = c.ReadAny(c.Next())
		})
	})
	switch {
	case failed != nil && call.stop != nil && errors.Is(failed, call.stop.Err()):
		return failureOf(call.label(), interruption(call.stop))
	case err.Message != "":
	case failed != nil:
		err.Message = opaque
	default:
		err.Message = fmt.Sprint(err.Value)
	}
	return err
}
