package hotfix

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/luaweave/luaweave/internal/runtime/call"
	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
)

// A layout is a target's signature, as one patch sees it.
type layout struct {
	params, results []*convert.Type // nil for a parameter that Lua does not get
	variadic, err   bool
}

func (p *patch) layoutOf(t *Target) *layout {
	l, ok := p.layouts.Load(t)
	if !ok {
		describe := func(bindings []convert.Binding) []*convert.Type {
			types := make([]*convert.Type, len(bindings))
			for i, b := range bindings {
				if b.Go != nil || b.Describe != nil {
					types[i] = p.scope.Types.Of(b)
				}
			}
			return types
		}
		params, results := t.body.Types()
		f := reflect.TypeOf(t.body.Func)
		l, _ = p.layouts.LoadOrStore(t, &layout{describe(params), describe(results), f.IsVariadic(), f.NumOut() > len(results)})
	}
	return l.(*layout)
}

// A patched is one call of a patched function. Lua holds it too: it stands for any
// value that the patch only passes on, from its caller to orig or back.
type patched struct {
	target *Target
	*layout
	args []reflect.Value // the variables of the parameters
	runs []*run          // of the Go body
}

func (*patched) TypeName() string { return "patched call" }

// A run is one outcome of the Go body.
type run struct {
	results  []reflect.Value // variables, with the error if there is one
	returned bool
	panicked any
}

// Variables point to those of a function's parameters, or of its results.
type Variables = []any

// Run gives a call to the patch. If that fails and there is no error result, it
// reports the failure, and gives the Go body's results.
func (t *Target) Run(args, results Variables) {
	p := t.current()
	if p == nil {
		p = t.last.Load() // it was lifted after the prologue looked
	}
	c := &patched{target: t, layout: p.layoutOf(t), args: make([]reflect.Value, len(args))}
	for i, arg := range args {
		c.args[i] = reflect.ValueOf(arg).Elem()
	}
	values, err := p.run(c)
	switch {
	case err == nil:
	case c.err:
		values = c.failure(err)
	default:
		values = c.fallBack(p, err)
	}
	for i, v := range values {
		reflect.ValueOf(results[i]).Elem().Set(v)
	}
	if c.err && err != nil && values == nil {
		*results[len(results)-1].(*error) = err
	}
}

// failure returns what the Go body gave, if the patch has let its error pass. The
// callers of a patched function may compare that with ==, as they do io.EOF.
func (c *patched) failure(err error) []reflect.Value {
	failed, _ := call.Public.Failure(err)
	for _, r := range slices.Backward(c.runs) {
		if own := r.err(c); own != nil && isSame(own, failed.Value) {
			return r.results
		}
	}
	return nil
}

func isSame(err error, other any) bool {
	if reflect.ValueOf(err).Comparable() {
		return any(err) == other
	}
	return reflect.DeepEqual(err, other)
}

func (r *run) err(c *patched) error {
	if !c.err || !r.returned {
		return nil
	}
	err, _ := r.results[len(c.results)].Interface().(error)
	return err
}

// fallBack ends a call as the Go body did, or does now.
func (c *patched) fallBack(p *patch, err error) []reflect.Value {
	var last *run
	if len(c.runs) > 0 {
		last = c.runs[len(c.runs)-1]
	}
	if last != nil && !last.returned {
		panic(last.panicked)
	}
	p.set.runner.Report(err)
	if last != nil {
		return last.results
	}
	return c.target.callBody(c.args)
}

func (p *patch) run(c *patched) (_ []reflect.Value, err error) {
	label := call.Label{Module: p.module, Function: c.target.Name}
	on, taken, err := p.take()
	if err != nil {
		return nil, call.Wrap(label, err)
	}
	if taken {
		defer p.put(on)
	}
	invocation, err := on.Open(c.context(), p.set.registry, label, func(invocation *call.Invocation) *engine.Ref {
		return p.function(invocation, c.target)
	})
	if errors.Is(err, call.ErrClosed) { // which has lifted the patch
		return c.target.callBody(c.args), nil
	} else if err != nil {
		return nil, err
	}
	defer invocation.End(&err)
	values := invocation.Values()
	values.Push(values.Opaque(c))
	values.StartMaking()
	for i, t := range c.params {
		switch arg := c.args[i]; {
		case t == nil:
		case c.variadic && i == len(c.params)-1:
			for j := range arg.Len() {
				values.Push(values.Variable(t, arg.Index(j).Addr().Interface(), true))
			}
		default:
			values.Push(values.Variable(t, arg.Addr().Interface(), true))
		}
	}
	invocation.Invoke(&convert.Signature{Results: len(c.results), Error: c.err, Mode: convert.Sharing})

	results := make([]reflect.Value, len(c.results))
	for i, t := range c.results {
		if v := values.Next(); c.standsFor(values, v) {
			results[i] = c.runs[len(c.runs)-1].results[i]
		} else {
			results[i] = read(values, t, v, reflect.TypeOf(c.target.body.Func).Out(i))
		}
	}
	return results, nil
}

func (c *patched) context() context.Context {
	for i, t := range c.params {
		if ctx, ok := c.args[i].Addr().Interface().(*context.Context); ok && t == nil {
			return *ctx
		}
	}
	return nil
}

func (c *patched) standsFor(values *convert.Cursor, v convert.Value) bool {
	other, _ := convert.ObjectAs[*patched](values, v)
	return other == c
}

func read(values *convert.Cursor, t *convert.Type, v convert.Value, goType reflect.Type) reflect.Value {
	p := reflect.New(goType)
	if t.Read != nil {
		t.Read(values, v, p.Interface())
	} else {
		values.Read(v, p.Interface())
	}
	return p.Elem()
}

// serveOrig runs the Go body, with the arguments that follow the call.
func serveOrig(values *convert.Cursor) {
	goCall := call.Of(values)
	c, _ := convert.ObjectAs[*patched](values, values.Next())
	values.Uncount()
	args := slices.Clone(c.args)
	for i, t := range c.params {
		switch goType := args[i].Type(); {
		case t == nil && goType.Kind() == reflect.Interface:
			args[i] = goCall.Leading(goType)
		case t == nil:
		case c.variadic && i == len(args)-1:
			args[i] = c.readRest(values, t, args[i])
		default:
			if v := values.Next(); !c.standsFor(values, v) {
				args[i] = read(values, t, v, goType)
			}
		}
	}

	r := new(run)
	goCall.Begin()
	c.runs = append(c.runs, r)
	r.call(c.target, args)
	goCall.End(r.err(c))
	for i, t := range c.results {
		values.Push(values.Variable(t, r.results[i].Addr().Interface(), false))
	}
}

func (r *run) call(t *Target, args []reflect.Value) {
	defer func() {
		if !r.returned {
			if r.panicked = recover(); r.panicked != nil {
				panic(r.panicked)
			}
		}
	}()
	for _, result := range t.callBody(args) {
		variable := reflect.New(result.Type()).Elem()
		variable.Set(result)
		r.results = append(r.results, variable)
	}
	r.returned = true
}

// readRest reads variadic arguments. If the patch has passed on all that it was
// given, they are the caller's own slice.
func (c *patched) readRest(values *convert.Cursor, t *convert.Type, given reflect.Value) reflect.Value {
	n, passed := values.Remaining(), 0
	rest := reflect.MakeSlice(given.Type(), n, n)
	for i := range n {
		if v := values.Next(); c.standsFor(values, v) {
			rest.Index(i).Set(given.Index(i))
			passed++
		} else {
			rest.Index(i).Set(read(values, t, v, given.Type().Elem()))
		}
	}
	if passed == n && passed == given.Len() {
		return given
	}
	return rest
}
