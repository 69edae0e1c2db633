package core

import (
	"reflect"
)

// A trip through Lua copies a slice, forgets the type in an any, and ties a func
// to a VM. So what a patch only passes on, from its caller to orig or back, does
// not make that trip: patches.lua puts the originals in its place.

// originals point to the Go values of a call's arguments, or of its results.
type originals struct{ pointers []any }

func (*originals) TypeName() string { return "originals" }

// PushOriginals follows the arguments of a patch, or the results of orig.
func (c *Call) PushOriginals(pointers ...any) { c.Push(c.lua.Object(&originals{pointers})) }

// Original returns a pointer to the i'th Go value, if v stands for it.
func (c *Call) Original(v Value, i int) any {
	if o, ok := objectAs[*originals](c, v); ok {
		return o.pointers[i]
	}
	return nil
}

// ReturnOriginals is like Return, for orig. It keeps the results that go with an
// error, in case the patch lets that pass.
func (c *Call) ReturnOriginals(err error, pointers ...any) {
	if err != nil {
		caller, raised := c.caller(), newGoError(err)
		if caller.origFailures == nil {
			caller.origFailures = map[goError][]any{}
		}
		caller.origFailures[raised] = pointers
		c.abort(raisedAs{raised})
	}
	c.Return(nil)
}

// raisedAs is a failure that has its Lua value already.
type raisedAs struct{ goError }

func (r raisedAs) Error() string { return r.String() }

// Results says where a patched function keeps its results other than the error.
func (c *Call) Results(pointers ...any) { c.results = pointers }

// abortIfOrig ends the call as the Go body ended, if v is its error. The callers
// of a patched function may compare that with ==, as they do io.EOF.
func (c *Call) abortIfOrig(v Value) {
	raised, _ := objectAs[goError](c, v)
	results, ok := c.origFailures[raised]
	if !ok {
		return
	}
	if len(results) == len(c.results) {
		for i, p := range c.results {
			if from := reflect.ValueOf(results[i]); from.Type() == reflect.TypeOf(p) { // or it is another function's orig
				elemOf(p).Set(from.Elem())
			}
		}
	}
	c.abort(raised.err())
}

// objectBits gives a string that changes when an object that is a copy does.
func objectBits(c *Call) {
	if o, ok := objectAs[instance](c, c.Argument(0)); ok && o.value {
		c.Push(c.Bytes(bitsOf(o.pointer)))
	}
}
