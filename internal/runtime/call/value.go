package call

import (
	"context"
	"errors"
	"reflect"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// A Value is documented in siteregistry.
type Value struct{ h *handle }

// A handle is a Lua value other than nil.
type handle struct {
	kind   contract.Kind
	runner *Runner
	owner  Owner
	home   *held // nil for a value that is the same on every VM

	truth   bool
	integer int64
	float   float64
	text    string
	object  contract.Object
}

// ReadValue returns a handle on any value. One value has one handle at a time,
// unless it is a boolean, a number, a string or a Go object.
func ReadValue(c *convert.Cursor, v convert.Value) Value {
	call := invocationOf(c)
	on := call.stack.vm
	kind := on.lua.Kind(v)
	if kind == contract.KindNil {
		return Value{}
	}
	h := &handle{kind: kind, runner: on.runner, owner: call.owner()}
	switch kind {
	case contract.KindBool:
		h.truth = on.lua.AsBool(v)
	case contract.KindInteger:
		h.integer = on.lua.AsInteger(v)
	case contract.KindFloat:
		h.float = on.lua.AsFloat(v)
	case contract.KindString:
		h.text, _ = c.ReadString(v)
	case contract.KindObject:
		if h.object = on.lua.AsObject(v); !convert.Portable(h.object) || on.group.patch != nil {
			h.home = call.hold(nil, "")
		}
	case contract.KindTooDeep, contract.KindTooLarge:
		c.Mismatch(v, "a value")
	default:
		identity := on.lua.Identity(v)
		if known := on.handles.Get(identity); known != nil && known.home.instance == call.instance {
			return Value{known}
		}
		h.home = call.hold(on.lua.Hold(v), "")
		on.handles.Put(identity, h)
	}
	if h.home != nil && !valuesHeld.Load() {
		valuesHeld.Store(true)
	}
	return Value{h}
}

// ReadValues reads all that remain, as the type that siteregistry declares.
func ReadValues[V ~struct{ h *handle }](c *convert.Cursor) []V {
	values := make([]V, c.Remaining())
	for i := range values {
		values[i] = V(ReadValue(c, c.Next()))
	}
	return values
}

// valueAt returns the siteregistry.Value that a pointer points to.
func valueAt(p any) *Value { return (*Value)(reflect.ValueOf(p).UnsafePointer()) }

// MakeValue makes the value that a handle is on.
func MakeValue(c *convert.Cursor, v Value) convert.Value {
	h, on := v.h, invocationOf(c).stack.vm
	if h == nil {
		return c.Nil()
	}
	if h.home != nil {
		switch home := h.home.instance.vm; {
		case home.runner.isClosed() && home != on:
			c.Fail(closedError("the Value is of a registry that is closed"))
		case home.runner != on.runner:
			c.Failf("the Value is of another registry than the call's")
		case home != on:
			c.Failf("the Value lives on another VM than the call, or than another of its Values")
		case h.home.isRefusedTo(invocationOf(c)):
			c.Fail(errRejected)
		}
	}
	switch h.kind {
	case contract.KindBool:
		return c.Bool(h.truth)
	case contract.KindInteger:
		return c.Int(h.integer)
	case contract.KindFloat:
		return c.Float(h.float)
	case contract.KindString:
		return c.String(h.text)
	case contract.KindObject:
		return c.Opaque(h.object)
	}
	return on.lua.Ref(h.home.ref)
}

// Type returns what Lua's type gives for the value.
func (v Value) Type() string {
	if v.h == nil {
		return "nil"
	}
	return v.h.kind.String()
}

// Use calls a function of values.lua with the value and more arguments, where the value lives.
// It serves the method of siteregistry.Value that has the same name.
func (v Value) Use(ctx context.Context, method string, args []any, read func(*convert.Cursor)) (err error) {
	h, label := v.h, Label{Function: "Value." + method}
	if h == nil {
		return Wrap(label, errors.New("the value is nil"))
	}
	q := request{label: label, runner: h.runner, owner: h.owner}
	if h.home != nil {
		q = h.home.request(label)
	}
	call, err := open(ctx, &q, func(call *Invocation) *engine.Ref {
		if h.home == nil || h.home.ref == nil {
			return call.find("values.in_main", func() { call.Push(call.String(method)) })
		}
		call.scope = h.home.scope
		return call.stack.vm.lua.Beside(call.Prelude("values."+method), h.home.ref)
	})
	if err != nil {
		return err
	}
	defer call.End(&err)
	call.stack.vm.lua.Push(MakeValue(&call.Cursor, v))
	for _, arg := range args {
		call.Push(call.Any(arg))
	}
	call.Invoke(&convert.Signature{})
	read(&call.Cursor)
	return nil
}

var decoding = Label{Function: "Value.Decode"}
