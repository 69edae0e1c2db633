package registry

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
)

// An Interface is the static description of a //lua:interface.
type Interface struct {
	Name    string
	Methods []Site
}

// An Implementation is a Lua table that has an interface's methods.
type Implementation struct {
	iface *Interface

	// Of a module, which is a new table after each reload:
	registry *Registry
	module   string

	// Of any other table:
	table   *held
	methods []*held // nil for one that is optional and absent
}

// Method returns the destination of the interface's method.
func (t *Implementation) Method(name string) *Destination {
	d := t.method(name)
	return &d
}

func (t *Implementation) method(name string) Destination {
	i := 0
	for t.iface.Methods[i].Function != name {
		i++
	}
	if t.table != nil {
		return Destination{held: t.methods[i]}
	}
	return Destination{Site: &t.iface.Methods[i], Registry: t.registry, Module: t.module}
}

// A Loader lets [Load] and reflection handle an interface type.
type Loader struct {
	Go        reflect.Type
	Interface *Interface
	Adapt     func(*Implementation) any
	Codec     convert.Codec
}

func loaderOf(goType reflect.Type) *Loader {
	for _, u := range allUnits() {
		for i := range u.Interfaces {
			if u.Interfaces[i].Go == goType {
				return &u.Interfaces[i]
			}
		}
	}
	return nil
}

// Load returns a module as a T.
func Load[T any](ctx context.Context, r *Registry, module string) (T, error) {
	var none T
	if err := r.Usable(); err != nil {
		return none, Wrap(Call{Module: module}, err)
	}
	loader := loaderOf(reflect.TypeFor[T]())
	if loader == nil {
		return none, Wrap(Call{Module: module}, fmt.Errorf("%s is not an interface marked //lua:interface in a woven package", reflect.TypeFor[T]()))
	}
	t := &Implementation{iface: loader.Interface, registry: r, module: module}
	if err := t.check(ctx); err != nil {
		return none, err
	}
	return loader.Adapt(t).(T), nil
}

// check resolves each method of a module.
func (t *Implementation) check(ctx context.Context) error {
	var errs []error
	for i := range t.iface.Methods {
		call, _, err := t.Method(t.iface.Methods[i].Function).enter(ctx)
		if call != nil {
			call.leave(nil)
		}
		if _, missing := errors.AsType[Missing](err); err != nil && !missing {
			return err // the module failed, so every method would say the same
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// pushMethod pushes the prelude's Method.
func pushMethod(c *convert.Cursor, s *Site) {
	t := c.NewList(3)
	t.Append(c.String(s.Function))
	t.Append(c.String(s.Lower))
	t.Append(c.Bool(s.Optional))
	c.Push(t.Done())
}

// An implementationKey identifies a table, as the implementation of an interface.
type implementationKey struct {
	table uintptr
	iface *Interface
}

// A goImplementation is a Go value of an interface, as the prelude remembers which
// table stands for it.
type goImplementation struct {
	value *any // where == would panic
	equal any
	iface *Interface
	scope uint64
}

func (goImplementation) TypeName() string { return "implementation" }

// ReadImplementation binds a table to an interface. It returns the Go value
// instead, if the table was made from one.
func ReadImplementation(c *convert.Cursor, v convert.Value, iface *Interface) (t *Implementation, goValue any) {
	if !c.IsTable(v) {
		c.Mismatch(v, iface.Name)
	}
	call := invocationOf(c)
	on := call.stack.vm
	key := implementationKey{on.lua.Identity(v), iface}
	// A kept table outlasts a rejected version, whose implementation of it runs nothing.
	if t = on.implementations.Get(key); t != nil && (t.table.instance == call.instance || !t.table.instance.version.rejected.Load()) {
		t.table.given(c)
		return t, nil
	}
	table := on.lua.Hold(v)
	// The methods are held in the table's world, which may be a run's.
	err := c.Try(func() {
		c.Ask(on.lua.Beside(c.Prelude("interfaces.implement"), table), &convert.Shallow, func() {
			c.Push(on.lua.Ref(table))
			for i := range iface.Methods {
				pushMethod(c, &iface.Methods[i])
			}
		}, func() {
			if from, ok := convert.ObjectAs[goImplementation](c, c.At(0)); ok {
				if goValue = from.equal; from.value != nil {
					goValue = *from.value
				}
			}
			t = &Implementation{iface: iface, table: holdFor(c, table, ""), methods: make([]*held, len(iface.Methods))}
			for i := range t.methods {
				if method := c.Next(); c.TypeName(method) == "function" {
					t.methods[i] = call.hold(on.lua.Hold(method), iface.Methods[i].Function)
					t.methods[i].owner = t.table
				}
			}
		})
	})
	if missing, ok := errors.AsType[Missing](err); ok {
		c.Failf("not a %s: %w", iface.Name, missing)
	} else if err != nil {
		c.Abort(err)
	}
	if goValue == nil {
		on.implementations.Put(key, t)
	}
	return t, goValue
}

// isAdapter reports whether a type is one by which generated code lets a table
// implement an interface.
func isAdapter(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.NumField() == 1 && t.Field(0).Type == reflect.TypeFor[*Implementation]()
}

// adapted returns the table behind a value of an interface, or nil.
func adapted(value reflect.Value) *Implementation {
	if !isAdapter(value.Type()) {
		return nil
	}
	return (*Implementation)(value.Field(0).UnsafePointer())
}

// MakeImplementation makes the value of an interface that is not nil. One that came
// from this VM is its own table again, and an exported type is an object. Any other
// is a table of the functions that methods returns, which is nil if Lua cannot
// call them all.
func MakeImplementation(c *convert.Cursor, value any, iface *Interface, methods func() []*convert.Function) convert.Value {
	call, reflected := invocationOf(c), reflect.ValueOf(value)
	lua := call.stack.vm.lua
	if from := adapted(reflected); from != nil && from.table != nil && from.table.instance.vm == call.stack.vm && from.table.refusal() == nil {
		return lua.Ref(from.table.ref)
	}
	if object, ok := c.Exported(reflected); ok {
		return object
	}
	if methods == nil {
		c.Failf("%T cannot cross to Lua as a %s, since Lua cannot call all of its methods; export the type", value, iface.Name)
	}
	from := goImplementation{iface: iface, scope: call.scope}
	if reflected.Comparable() && reflected.Equal(reflected) {
		from.equal = value
	} else {
		from.value = &value
	}
	var table *engine.Ref
	c.Consult(c.Prelude("interfaces.table_of"), &convert.Shallow, func() {
		c.Push(c.Opaque(from))
		for i, f := range methods() {
			pushMethod(c, &iface.Methods[i])
			c.Push(c.Function(f))
		}
	}, func() { table = lua.Hold(c.Next()) })
	return lua.Ref(table)
}

// SpecialCodec is [convert.Types.Special]: it gives reflection the codecs of
// handles and interfaces.
func SpecialCodec(t reflect.Type) *convert.Codec {
	switch {
	case t == reflect.TypeFor[Value]():
		return &convert.Codec{
			Make: func(c *convert.Cursor, p any) convert.Value { return MakeValue(c, *p.(*Value)) },
			Read: func(c *convert.Cursor, v convert.Value, p any) { *p.(*Value) = ReadValue(c, v) },
		}
	case isAdapter(t):
		return &convert.Codec{Make: makeAdapter}
	case t.Kind() == reflect.Interface && loaderOf(t) != nil:
		return &loaderOf(t).Codec
	}
	return nil
}

// makeAdapter makes the value of a table's adapter that is in an any.
func makeAdapter(c *convert.Cursor, p any) convert.Value {
	adapter := reflect.ValueOf(p).Elem()
	iface := adapted(adapter).iface
	for _, u := range allUnits() {
		for _, loader := range u.Interfaces {
			if loader.Interface.Name == iface.Name && adapter.Type().Implements(loader.Go) {
				value := reflect.New(loader.Go)
				value.Elem().Set(adapter)
				return loader.Codec.Make(c, value.Interface())
			}
		}
	}
	return MakeImplementation(c, adapter.Interface(), iface, nil)
}
