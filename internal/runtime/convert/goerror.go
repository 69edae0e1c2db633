package convert

import (
	"reflect"

	"github.com/luaweave/luaweave/internal/runtime/engine"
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

// ErrorObject returns a Go error as Lua holds it.
func ErrorObject(err error) contract.Object { return newGoError(err) }

// Error makes the value of a Go error.
func (c *Cursor) Error(err error) Value {
	if err == nil {
		return c.Nil()
	}
	return c.Opaque(newGoError(err))
}

// ErrorIn returns the Go error that v is, if any: one on its way through Lua, or
// an object that has an Error method.
func (c *Cursor) ErrorIn(v Value) error {
	if e, ok := ObjectAs[goError](c, v); ok {
		return e.err()
	}
	o, ok := ObjectAs[object](c, v)
	if !ok {
		return nil
	}
	if goType := o.describe().goType; goType == nil || !reflect.PointerTo(goType).Implements(errorType) {
		return nil
	}
	err, ok := c.goValue(o).(error)
	if !ok { // a copy whose method has a pointer receiver
		err = o.load(c).(error)
	}
	return err
}

// ReadError reads a Go error, or makes one of a string.
func (c *Cursor) ReadError(v Value) error {
	if err := c.ErrorIn(v); err != nil || c.IsNil(v) {
		return err
	}
	if c.lua.Kind(v) != contract.KindString {
		c.Mismatch(v, "error")
	}
	return c.call.ErrorFrom(v)
}

// textMember makes the value of o[key], for an error or a []byte. Scripts expect
// those to be strings, so they have the methods of one.
func (c *Cursor) textMember(key Value) Value {
	name, _ := c.ReadString(key)
	var method *engine.Ref
	c.Consult(c.Prelude("objects.text_method"), &Shallow, func() { c.Push(c.String(name)) }, func() {
		if v := c.Next(); !c.IsNil(v) {
			method = c.lua.Hold(v)
		}
	})
	if method == nil {
		return c.lua.Nil()
	}
	return c.lua.Ref(method)
}
