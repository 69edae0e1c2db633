package convert

import (
	"context"
	"reflect"
	"slices"
	"strings"
)

// A signature is a func type, taken apart.
type signature struct {
	leading []reflect.Type // a context, and then a registry, if it has them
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
	for _, isLeading := range []func(reflect.Type) bool{isContext, isRegistry} {
		if len(s.params) > 0 && isLeading(s.params[0]) {
			s.leading, s.params = append(s.leading, s.params[0]), s.params[1:]
		}
	}
	if n := len(s.results) - 1; n >= 0 && s.results[n] == errorType {
		s.results, s.err = s.results[:n], true
	}
	return s
}

func isContext(t reflect.Type) bool { return t == contextType }

func isRegistry(t reflect.Type) bool {
	return t.Kind() == reflect.Pointer && t.Elem().Name() == "Registry" && t.Elem().PkgPath() == "github.com/luaweave/luaweave/siteregistry"
}

// yielded returns the types that t yields, if it is an iter.Seq or an iter.Seq2.
func yielded(t reflect.Type) []reflect.Type {
	if t.PkgPath() != "iter" || !strings.HasPrefix(t.Name(), "Seq") {
		return nil
	}
	return slices.Collect(t.In(0).Ins())
}

func (s signature) mayCross() bool {
	return (s.rest == nil || mayCross(s.rest)) &&
		!slices.ContainsFunc(slices.Concat(s.params, s.results), func(t reflect.Type) bool { return !mayCross(t) })
}

// reflectFunc makes the value of a Go func.
func (c *Cursor) reflectFunc(f reflect.Value) Value {
	t := f.Type()
	elements := yielded(t)
	if elements == nil {
		return c.GoFunc(f.Interface(), nameOf(t), nil, func(c *Cursor) { c.reflectServe(f) })
	}
	fallible := len(elements) == 2 && elements[1] == errorType
	return c.Sequence(f.Interface(), func(yield func(Element) bool) {
		f.Call([]reflect.Value{reflect.MakeFunc(t.In(0), func(values []reflect.Value) []reflect.Value {
			e := Element{Push: func(c *Cursor) {
				for _, v := range values {
					c.Push(c.reflectValue(v))
				}
			}}
			if fallible && !values[1].IsNil() {
				e = Element{Err: values[1].Interface().(error)}
			} else if fallible {
				values = values[:1]
			}
			return []reflect.Value{reflect.ValueOf(yield(e))}
		})})
	})
}

// reflectServe calls a Go function with Lua's arguments, and pushes its results.
func (c *Cursor) reflectServe(f reflect.Value) {
	s, call := signatureOf(f.Type()), c.goCall()
	self, isMethod := ObjectAs[instance](c, c.lua.Value(0))
	isMethod = isMethod && c.first == 1
	var args []reflect.Value
	for _, t := range s.leading {
		args = append(args, call.Leading(t))
	}
	for n := c.Remaining(); s.rest != nil && len(s.params) < n; {
		s.params = append(s.params, s.rest)
	}
	for _, t := range s.params {
		args = append(args, reflect.New(t).Elem())
		c.reflectRead(c.Next(), args[len(args)-1])
	}
	call.Begin()
	results := f.Call(args)
	var err error
	if s.err {
		err, _ = results[len(s.results)].Interface().(error)
	}
	call.End(err)

	for _, result := range results[:len(s.results)] {
		if isMethod && result.Type() == reflect.TypeOf(self.pointer) && !result.IsNil() {
			// A method that returns its own type, as a builder's do, stays wrapped.
			c.Push(c.Opaque(instance{typ: self.typ, pointer: result.Interface()}))
		} else {
			c.Push(c.reflectValue(result))
		}
	}
}

// reflectCaller returns a Go function that calls Lua.
func reflectCaller(t reflect.Type, f *Callback) reflect.Value {
	s := signatureOf(t)
	return reflect.MakeFunc(t, func(args []reflect.Value) []reflect.Value {
		var ctx context.Context
		if len(s.leading) > 0 {
			ctx, _ = args[0].Interface().(context.Context)
		}
		push := func(c *Cursor) { s.push(c, args[len(s.leading):]) }
		if t.NumOut() == 1 && yielded(t.Out(0)) != nil {
			return []reflect.Value{reflectIterator(ctx, t.Out(0), f, push)}
		}
		var results []reflect.Value
		err := f.Callee.Call(ctx, &Signature{Results: len(s.results), Error: s.err}, push, func(c *Cursor) {
			for i, t := range s.results {
				results = append(results, reflect.New(t).Elem())
				c.reflectRead(c.Next(), results[i])
			}
		})
		if err != nil {
			results = nil
		}
		for _, t := range s.results[len(results):] {
			results = append(results, reflect.Zero(t))
		}
		if s.err {
			return append(results, reflect.ValueOf(&err).Elem())
		}
		Must(err)
		return results
	})
}

// Must panics with the failure of a function that has no error result, unless the
// failure is one that such a function keeps quiet about.
func Must(err error) {
	if quiet, ok := err.(interface{ Quiet() bool }); err != nil && !(ok && quiet.Quiet()) {
		panic(err)
	}
}

func (s signature) push(c *Cursor, args []reflect.Value) {
	for _, arg := range args[:len(s.params)] {
		c.Push(c.reflectValue(arg))
	}
	if s.rest != nil {
		for _, arg := range args[len(s.params)].Seq2() {
			c.Push(c.reflectValue(arg))
		}
	}
}

// reflectIterator returns an iter.Seq, or an iter.Seq2 with errors, that runs a Lua function.
func reflectIterator(ctx context.Context, t reflect.Type, f *Callback, push func(*Cursor)) reflect.Value {
	elements := yielded(t)
	return reflect.MakeFunc(t, func(in []reflect.Value) []reflect.Value {
		var element reflect.Value
		yield := func(err error) bool {
			values := []reflect.Value{element, reflect.ValueOf(&err).Elem()}
			return in[0].Call(values[:len(elements)])[0].Bool()
		}
		err := f.Callee.Iterate(ctx, &Iteration{
			Next: Signature{Error: true},
			Push: push,
			Read: func(c *Cursor, v Value) {
				element = reflect.New(elements[0]).Elem()
				c.reflectRead(v, element)
			},
			Yield: func() bool { return yield(nil) },
		})
		if element = reflect.Zero(elements[0]); err != nil && len(elements) == 2 {
			yield(err)
		} else {
			Must(err)
		}
		return nil
	})
}
