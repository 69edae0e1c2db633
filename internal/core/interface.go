package core

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// An Interface is the static description of a //lua:interface.
type Interface struct {
	Name    string
	Methods []Site
}

// An Implementation is a Lua table that has an interface's methods.
type Implementation struct {
	methods []Target
	table   *closure // nil for a module, which is a new table after each reload
}

// Method returns the interface's i'th method.
func (t *Implementation) Method(i int) Target { return t.methods[i] }

// A Loader lets [Load] make a value of an interface type.
type Loader struct {
	Go        reflect.Type
	Interface *Interface
	Adapt     func(*Implementation) any
}

// Load returns a module as a T.
func Load[T any](ctx context.Context, r *Registry, module string) (T, error) {
	var none T
	if err := r.usable(); err != nil {
		return none, label{module: module}.wrap(err)
	}
	want := reflect.TypeFor[T]()
	for _, u := range allUnits() {
		for _, loader := range u.Interfaces {
			if loader.Go == want {
				t, err := r.load(ctx, loader.Interface, module)
				if err != nil {
					return none, err
				}
				return loader.Adapt(t).(T), nil
			}
		}
	}
	return none, label{module: module}.wrap(fmt.Errorf("%s is not an interface marked //lua:interface in a woven package", want))
}

func (r *Registry) load(ctx context.Context, iface *Interface, module string) (*Implementation, error) {
	t := &Implementation{}
	var errs []error
	for i := range iface.Methods {
		b := binding{&iface.Methods[i], module}
		t.methods = append(t.methods, &moduleSite{b, r})
		err := b.check(ctx, r, r)
		if err != nil && !errors.As(err, new(missingFunction)) {
			return nil, err // the module failed, so every method would say the same
		}
		errs = append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	for i := range iface.Methods {
		r.loaded.Store(binding{&iface.Methods[i], module}, struct{}{})
	}
	return t, nil
}

// ReadImplementation binds a table to an interface.
func (c *Call) ReadImplementation(v Value, iface *Interface) *Implementation {
	if c.lua.Kind(v) != contract.KindTable {
		c.mismatch(v, iface.Name)
	}
	t := &Implementation{table: c.hold(v, "")}
	// The methods are held in the table's world, which may be a run's.
	err := c.ask(c.lua.Beside(c.vm.prelude.implement, t.table.ref), &shallow, func(c *Call) {
		c.Push(c.lua.Ref(t.table.ref))
		for i := range iface.Methods {
			c.Push(c.strings([]string{iface.Methods[i].Function, iface.Methods[i].Lower}))
		}
	}, func(c *Call) {
		for i := range iface.Methods {
			t.methods = append(t.methods, c.hold(c.Result(i), iface.Methods[i].Function))
		}
	})
	var missing missingFunction
	if errors.As(err, &missing) {
		c.failf("not a %s: %w", iface.Name, missing)
	} else if err != nil {
		c.abort(err)
	}
	return t
}

// Implementation makes the value of an interface. One that came from this VM is
// its own table again, and an exported type is an object. Any other is a table
// of the functions that methods returns, which is nil if Lua cannot call them all.
func (c *Call) Implementation(value any, from *Implementation, iface *Interface, methods func() []*Function) Value {
	if from != nil && from.table != nil && from.table.vm == c.vm {
		return c.lua.Ref(from.table.ref)
	}
	if object, ok := c.exported(reflect.ValueOf(value)); ok {
		return object
	}
	if methods == nil {
		c.failf("%T cannot cross to Lua as a %s, since Lua cannot call all of its methods; export the type", value, iface.Name)
	}
	var name string
	t := c.NewMap(2*len(iface.Methods), &name)
	for i, f := range methods() {
		for _, name = range []string{iface.Methods[i].Function, iface.Methods[i].Lower} {
			t.Put(c.String(name), c.Function(f))
		}
	}
	return t.Done()
}
