package core

import (
	"context"
	"fmt"
	"slices"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// A Function is a Go function that Lua can call.
type Function struct {
	handle contract.Function
	name   string
	params []string
	run    func(*Call)
}

// NewFunction returns a function that is made once and used many times. The
// parameters' names are for messages.
func NewFunction(name string, stub *Stub, run func(*Call), params ...string) *Function {
	f := NewCallback(name, stub, run)
	f.handle.Lasting, f.params = true, params
	return f
}

// NewCallback returns a function that lasts only as long as Lua holds it.
func NewCallback(name string, stub *Stub, run func(*Call)) *Function {
	f := &Function{name: name, run: run}
	f.handle = contract.Function{Stub: stub, Body: f}
	return f
}

// Name returns the function's name in messages.
func (f *Function) Name() string { return f.name }

// Function makes a Lua function.
func (c *Call) Function(f *Function) Value { return c.lua.Function(&f.handle) }

// A complaint is a mistake by the script, which is raised as Lua's own errors
// are: as a string with a position.
type complaint struct{ error }

func (c *Call) complainf(format string, args ...any) {
	c.abort(complaint{fmt.Errorf(format, args...)})
}

func (f *Function) describePlace(c *Call) string {
	i := c.place - c.first
	switch {
	case c.subject != nil:
		return c.subject.Name
	case !c.reading:
		return fmt.Sprintf("%s: result %d", f.name, c.place+1)
	case len(f.params) > 0 && !slices.Contains([]string{"", "_"}, f.params[min(i, len(f.params)-1)]):
		return fmt.Sprintf("%s: argument %d (%s)", f.name, i+1, f.params[min(i, len(f.params)-1)])
	}
	return fmt.Sprintf("%s: argument %d", f.name, i+1)
}

// serve is the VM's contract.Config.Serve.
func (v *vm) serve(handle *contract.Function) (raise *contract.Raise) {
	c := v.push()
	c.function, c.reading = handle.Body.(*Function), true
	defer c.finish(&raise)
	c.function.run(c)
	return nil
}

func (c *Call) finish(raise **contract.Raise) {
	if value := recover(); value != nil {
		*raise = c.toRaise(value)
	}
	if c.commits != nil {
		c.commit()
	}
	c.function, c.subject, c.assigning = nil, nil, false
	c.vm.pop(c)
}

func (c *Call) toRaise(panicValue any) *contract.Raise {
	// A script must not get past its deadline by catching an error that it caused.
	if caller := c.caller(); caller.stop != nil && caller.stop.Err() != nil {
		caller.expired = true
	}
	switch failure := c.failure.(type) {
	case nil:
		return &contract.Raise{Object: newGoError(panicked(c.function.name, panicValue))}
	case complaint:
		return &contract.Raise{Message: failure.Error()}
	case raisedAs:
		return &contract.Raise{Object: failure.goError}
	default:
		return &contract.Raise{Object: newGoError(failure)}
	}
}

// Context returns the context of the call that Lua is running.
func (c *Call) Context() context.Context {
	if ctx := c.caller().ctx; ctx != nil {
		return ctx
	}
	return context.Background()
}

// Argument returns one of the arguments, counting from 0 and leaving out self.
func (c *Call) Argument(i int) Value {
	c.place = c.first + i
	return c.lua.Value(c.place)
}

// Arguments counts them.
func (c *Call) Arguments() int { return c.lua.Count() - c.first }

// SkipSelf leaves the first argument out.
func (c *Call) SkipSelf() { c.first = 1 }

// Return raises err, unless it is nil. The results are pushed after it.
func (c *Call) Return(err error) {
	if err != nil {
		c.abort(err)
	}
	c.reading, c.place = false, 0
}
