package siteregistry

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/luaweave/luaweave/internal/runtime/call"
	"github.com/luaweave/luaweave/internal/runtime/convert"
)

// A Script is source that [Registry.Compile] has compiled. A site's {name}
// parameter may be a *Script. It runs on the registry that compiled it and on that
// one's forks, cannot be reached by require, and is freed once Go drops it.
type Script = call.Script

// A Value is a handle on any Lua value. The zero Value is nil. It crosses both
// ways, wherever a type can stand, and is the same Lua value when it goes back. It
// lives on its VM, and a call that is given one runs there.
type Value call.Value

func init() { call.Public.Value = reflect.TypeFor[Value]() }

// Type returns what Lua's type gives for the value.
func (v Value) Type() string { return call.Value(v).Type() }

// Decode converts the value into what into points to, by the usual rules. A
// struct keeps the fields that the value lacks. If it fails, nothing is changed.
func (v Value) Decode(ctx context.Context, into any) error {
	label, p := call.Label{Function: "Value.Decode"}, reflect.ValueOf(into)
	if p.Kind() != reflect.Pointer || p.IsNil() {
		return call.Wrap(label, fmt.Errorf("got %T, want a pointer that is not nil", into))
	}
	fresh := reflect.New(p.Type().Elem())
	if fresh.Elem().Kind() == reflect.Struct && p.Type().Elem() != reflect.TypeFor[Value]() {
		fresh.Elem().Set(p.Elem())
	}
	if v != (Value{}) {
		if err := call.Value(v).Use(ctx, "Decode", nil, func(c *convert.Cursor) { c.Read(c.Next(), fresh.Interface()) }); err != nil {
			return err
		}
	} else if t := p.Type().Elem(); !convert.TakesNil(t) && t != reflect.TypeFor[Value]() {
		return call.Wrap(label, fmt.Errorf("got nil, want %s", t))
	}
	p.Elem().Set(fresh.Elem())
	return nil
}

// Get returns v[key], as a script would.
func (v Value) Get(ctx context.Context, key any) (result Value, err error) {
	err = call.Value(v).Use(ctx, "Get", []any{key}, func(c *convert.Cursor) { result = Value(call.ReadValue(c, c.Next())) })
	return result, err
}

// Set assigns v[key], as a script would.
func (v Value) Set(ctx context.Context, key, value any) error {
	return call.Value(v).Use(ctx, "Set", []any{key, value}, func(*convert.Cursor) {})
}

// Entries returns the keys and values of a table or an object: first those of its
// sequence, in order, and then the others as pairs gives them.
func (v Value) Entries(ctx context.Context) (entries [][2]Value, err error) {
	err = call.Value(v).Use(ctx, "Entries", nil, func(c *convert.Cursor) {
		t, n := c.OpenList(c.Next())
		all := make([][2]Value, n/2)
		for i := range n {
			all[i/2][i%2] = Value(call.ReadValue(c, t.Item(i)))
		}
		t.Done()
		entries = all
	})
	return entries, err
}

// Call calls the value, and returns all its results. Only a raised error fails it.
func (v Value) Call(ctx context.Context, args ...any) (results []Value, err error) {
	err = call.Value(v).Use(ctx, "Call", args, func(c *convert.Cursor) { results = call.ReadValues[Value](c) })
	return results, err
}

// MarshalJSON fails, so that a Value is never silently written as {}.
func (Value) MarshalJSON() ([]byte, error) {
	return nil, errors.New("a siteregistry.Value has no JSON; Decode it first")
}

// An Object is a Go value that Lua reaches into by reflection. Its Value method
// returns what was wrapped. It crosses as a parameter, a result, a field or in
// an any.
type Object = convert.Reflected

// Reflect hands Lua a value that has no generated binding: its exported fields
// and methods, under the usual conversion rules. A pointer goes by reference.
func Reflect(v any) Object { return convert.Reflect(v) }
