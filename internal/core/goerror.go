package core

import (
	"reflect"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// A goError is a Go error on its way through Lua. Two are equal there if their
// errors are equal in Go.
type goError struct {
	equatable error
	other     *error // one that == would panic on, or find unlike itself
}

func newGoError(err error) goError {
	if v := reflect.ValueOf(err); v.Comparable() && v.Equal(v) {
		return goError{equatable: err}
	}
	return goError{other: &err}
}

func (e goError) err() error {
	if e.other != nil {
		return *e.other
	}
	return e.equatable
}

func (goError) TypeName() string { return "error" }
func (e goError) String() string { return e.err().Error() }

// Error makes the value of a Go error.
func (c *Call) Error(err error) Value {
	if err == nil {
		return c.Nil()
	}
	return c.lua.Object(newGoError(err))
}

// errorIn returns the Go error that v is, if any: one on its way through Lua, or
// an object that has an Error method.
func (c *Call) errorIn(v Value) error {
	if e, ok := objectAs[goError](c, v); ok {
		return e.err()
	}
	o, ok := objectAs[place](c, v)
	if !ok {
		return nil
	}
	err, ok := c.goValue(o).(error)
	if !ok { // a copy whose method has a pointer receiver
		err, _ = o.load(c).(error)
	}
	return err
}

func isError(c *Call) { c.Push(c.Bool(c.errorIn(c.Argument(0)) != nil)) }

// ReadError reads a Go error, or makes one of a string.
func (c *Call) ReadError(v Value) error {
	if err := c.errorIn(v); err != nil || c.IsNil(v) {
		return err
	}
	if c.lua.Kind(v) != contract.KindString {
		c.mismatch(v, "error")
	}
	return c.errorFrom(v)
}

// errorMember makes the value of e[key]. Scripts expect an error to be a string,
// so it has the methods of one.
func (c *Call) errorMember(e goError, key Value) Value {
	name, _ := c.ReadString(key)
	if name == "message" {
		return c.String(e.String())
	}
	method := c.vm.textMethods[name]
	if method == nil {
		err := c.ask(c.vm.prelude.textMethod, &shallow, func(c *Call) { c.Push(c.String(name)) }, func(c *Call) {
			if !c.IsNil(c.Result(0)) {
				method = c.lua.Hold(c.Result(0))
			}
		})
		if c.Return(err); method == nil {
			return c.lua.Nil()
		}
		c.vm.textMethods[name] = method
	}
	return c.lua.Ref(method)
}
