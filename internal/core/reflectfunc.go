package core

import (
	"context"
	"reflect"
	"slices"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// A signature is a func type, taken apart.
type signature struct {
	context bool
	params  []reflect.Type
	rest    reflect.Type // of each variadic argument
	results []reflect.Type
	err     bool
}

func signatureOf(t reflect.Type) signature {
	s := signature{params: slices.Collect(t.Ins()), results: slices.Collect(t.Outs())}
	if n := len(s.params) - 1; t.IsVariadic() {
		s.params, s.rest = s.params[:n], s.params[n].Elem()
	}
	if s.context = len(s.params) > 0 && s.params[0] == contextType; s.context {
		s.params = s.params[1:]
	}
	if n := len(s.results) - 1; n >= 0 && s.results[n] == errorType {
		s.results, s.err = s.results[:n], true
	}
	return s
}

func (s signature) mayCross() bool {
	return (s.rest == nil || mayCross(s.rest)) &&
		!slices.ContainsFunc(slices.Concat(s.params, s.results), func(t reflect.Type) bool { return !mayCross(t) })
}

// serveStub takes the arguments, after some that are shallow.
func (s signature) serveStub(leading int) *Stub {
	stub := &Stub{Take: append(make([]*contract.Shape, leading), shapesOf(s.params)...)}
	if s.rest != nil {
		stub.Rest = shapeOf(s.rest, shapes{})
	}
	return stub
}

// reflectServe calls a Go function with Lua's arguments, and pushes its results.
func (c *Call) reflectServe(f reflect.Value) {
	s := signatureOf(f.Type())
	var args []reflect.Value
	if s.context {
		args = append(args, reflect.ValueOf(c.Context()))
	}
	for s.rest != nil && len(s.params) < c.Arguments() {
		s.params = append(s.params, s.rest)
	}
	for i, t := range s.params {
		args = append(args, reflect.New(t).Elem())
		c.reflectRead(c.Argument(i), args[len(args)-1])
	}
	results := f.Call(args)
	var err error
	if s.err {
		err, _ = results[len(s.results)].Interface().(error)
	}
	c.Return(err)

	self, _ := objectAs[instance](c, c.lua.Value(0))
	for _, result := range results[:len(s.results)] {
		if c.first == 1 && result.Type() == reflect.TypeOf(self.pointer) && !result.IsNil() {
			// A method that returns its own type, as a builder's do, stays wrapped.
			c.Push(c.lua.Object(instance{typ: self.typ, pointer: result.Interface()}))
		} else {
			c.Push(c.reflectValue(result))
		}
	}
}

// reflectCaller returns a Go function that calls Lua.
func reflectCaller(t reflect.Type, target Target) reflect.Value {
	s := signatureOf(t)
	return reflect.MakeFunc(t, func(args []reflect.Value) []reflect.Value {
		var ctx context.Context
		if s.context {
			ctx, _ = args[0].Interface().(context.Context)
			args = args[1:]
		}
		results, err := s.call(ctx, target, planOf(t).call(), args)
		if !s.err && err != nil {
			panic(err)
		}
		for _, t := range s.results[len(results):] {
			results = append(results, reflect.Zero(t))
		}
		if s.err {
			results = append(results, reflect.ValueOf(&err).Elem())
		}
		return results
	})
}

func (s signature) call(ctx context.Context, target Target, stub *Stub, args []reflect.Value) (_ []reflect.Value, err error) {
	c, err := Begin(ctx, target)
	if err != nil {
		return nil, err
	}
	defer c.End(&err)
	for _, arg := range args[:len(s.params)] {
		c.Push(c.reflectValue(arg))
	}
	if s.rest != nil {
		for _, arg := range args[len(s.params)].Seq2() {
			c.Push(c.reflectValue(arg))
		}
	}
	c.Invoke(stub)
	if s.err {
		c.Outcome(len(s.results))
	}
	var results []reflect.Value
	for i, t := range s.results {
		results = append(results, reflect.New(t).Elem())
		c.reflectRead(c.Result(i), results[i])
	}
	return results, nil
}
