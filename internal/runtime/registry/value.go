package registry

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// A Value is documented in siteregistry.
type Value struct{ h *handle }

// A handle is a Lua value other than nil.
type handle struct {
	kind     contract.Kind
	registry *Registry
	home     *held // nil for a value that is the same on every VM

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
	h := &handle{kind: kind, registry: on.registry.public()}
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
		if h.object = on.lua.AsObject(v); !convert.Portable(h.object) || on.registry.patch != nil {
			h.home = holdFor(c, nil, "")
		}
	case contract.KindTooDeep, contract.KindTooLarge:
		c.Mismatch(v, "a value")
	default:
		identity := on.lua.Identity(v)
		if known := on.handles.Get(identity); known != nil && known.home.instance == call.instance {
			known.home.given(c)
			return Value{known}
		}
		h.home = holdFor(c, on.lua.Hold(v), "")
		on.handles.Put(identity, h)
	}
	if h.home != nil && !valuesHeld.Load() {
		valuesHeld.Store(true)
	}
	return Value{h}
}

func readValues(c *convert.Cursor) []Value {
	values := make([]Value, c.Remaining())
	for i := range values {
		values[i] = ReadValue(c, c.Next())
	}
	return values
}

// MakeValue makes the value that a handle is on.
func MakeValue(c *convert.Cursor, v Value) convert.Value {
	h, on := v.h, invocationOf(c).stack.vm
	if h == nil {
		return c.Nil()
	}
	if h.home != nil {
		switch home := h.home.instance.vm; {
		case home.registry.isClosed() && home != on:
			c.Fail(closedError("the Value is of a registry that is closed"))
		case home.registry != on.registry:
			c.Failf("the Value is of another registry than the call's")
		case home != on:
			c.Failf("the Value lives on another VM than the call, or than another of its Values")
		case h.home.refusal() != nil:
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

// use calls a function of values.lua with the value and more arguments, where the value lives.
func (v Value) use(ctx context.Context, method, function string, args []any, read func(*convert.Cursor)) (err error) {
	h, q := v.h, request{label: Call{Function: "Value." + method}}
	if h == nil {
		return Wrap(q.label, errors.New("the value is nil"))
	}
	r := h.registry
	if h.home != nil {
		if h.home.refusal() != nil {
			return Wrap(q.label, errRejected)
		}
		label := q.label
		q, r = h.home.request(), h.home.instance.vm.registry
		q.label = label
	}
	call, err := r.open(ctx, q, func(call *Invocation) *engine.Ref {
		if h.home == nil || h.home.ref == nil {
			return call.find("values.in_main", func() { call.Push(call.String(function)) })
		}
		call.scope = h.home.scope
		return call.stack.vm.lua.Beside(call.Prelude("values."+function), h.home.ref)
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

var decoding = Call{Function: "Value.Decode"}

// Decode converts the value into what into points to, by the usual rules. A
// struct keeps the fields that the value lacks. If it fails, nothing is changed.
func (v Value) Decode(ctx context.Context, into any) error {
	label, p := decoding, reflect.ValueOf(into)
	if p.Kind() != reflect.Pointer || p.IsNil() {
		return Wrap(label, fmt.Errorf("got %T, want a pointer that is not nil", into))
	}
	fresh := reflect.New(p.Type().Elem())
	if fresh.Elem().Kind() == reflect.Struct && p.Type().Elem() != reflect.TypeFor[Value]() {
		fresh.Elem().Set(p.Elem())
	}
	if v.h != nil {
		if err := v.use(ctx, "Decode", "same", nil, func(c *convert.Cursor) { c.Read(c.Next(), fresh.Interface()) }); err != nil {
			return err
		}
	} else if t := p.Type().Elem(); !convert.TakesNil(t) && t != reflect.TypeFor[Value]() {
		return Wrap(label, fmt.Errorf("got nil, want %s", t))
	}
	p.Elem().Set(fresh.Elem())
	return nil
}

// Get returns v[key], as a script would.
func (v Value) Get(ctx context.Context, key any) (result Value, err error) {
	err = v.use(ctx, "Get", "get", []any{key}, func(c *convert.Cursor) { result = ReadValue(c, c.Next()) })
	return result, err
}

// Set assigns v[key], as a script would.
func (v Value) Set(ctx context.Context, key, value any) error {
	return v.use(ctx, "Set", "set", []any{key, value}, func(*convert.Cursor) {})
}

// Entries returns the keys and values of a table or an object: first those of its
// sequence, in order, and then the others as pairs gives them.
func (v Value) Entries(ctx context.Context) (entries [][2]Value, err error) {
	err = v.use(ctx, "Entries", "entries", nil, func(c *convert.Cursor) {
		t, n := c.OpenList(c.Next())
		all := make([][2]Value, n/2)
		for i := range n {
			all[i/2][i%2] = ReadValue(c, t.Item(i))
		}
		t.Done()
		entries = all
	})
	return entries, err
}

// Call calls the value, and returns all its results. Only a raised error fails it.
func (v Value) Call(ctx context.Context, args ...any) (results []Value, err error) {
	err = v.use(ctx, "Call", "call", args, func(c *convert.Cursor) { results = readValues(c) })
	return results, err
}

// MarshalJSON fails, so that a Value is never silently written as {}.
func (Value) MarshalJSON() ([]byte, error) {
	return nil, errors.New("a siteregistry.Value has no JSON; Decode it first")
}
