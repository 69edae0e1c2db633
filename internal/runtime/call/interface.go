package call

import (
	"context"
	"errors"
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/program"
)

// An Implementation is a Lua table that has an interface's methods.
type Implementation struct {
	iface *program.Interface

	// Of a module, which is a new table after each reload:
	runner *Runner
	owner  Owner
	module string

	// Of any other table:
	table   *held
	methods []method
	reader  uint64      // the ID of the version that read it last
	kept    atomic.Bool // a later version has read it too, so it runs in the one that is serving
}

// A method is what a table had under a name, at one of its VM's epochs.
type method struct {
	ref      *engine.Ref // or absent
	epoch    uint64
	absentAt atomic.Uint64 // the epoch, if it is absent; so that its calls need not wait for the VM
}

func (m *method) set(ref *engine.Ref, epoch uint64) {
	if m.ref, m.epoch = ref, epoch; ref != absent {
		epoch = 0
	}
	m.absentAt.Store(epoch)
}

// Method returns the target for one of the interface's methods.
func (t *Implementation) Method(name string) *Target {
	to := new(Target)
	t.aim(to, name)
	return to
}

func (t *Implementation) aim(to *Target, name string) {
	i := 0
	for t.iface.Methods[i].Function != name {
		i++
	}
	if t.table != nil {
		to.given, to.table, to.method = t.table, t, i
	} else {
		to.Site, to.Module, to.runner, to.owner = &t.iface.Methods[i], t.module, t.runner, t.owner
	}
}

// enter takes the VM for a method of a table.
func (t *Implementation) enter(ctx context.Context, i int) (*Invocation, *engine.Ref, error) {
	h, m, site := t.table, &t.methods[i], &t.iface.Methods[i]
	v := h.instance.vm
	if m.absentAt.Load() == v.epoch.Load() {
		return nil, nil, nil
	}
	in := h.instance
	if t.kept.Load() && !in.isRejected() {
		in = nil
	}
	call, err := h.enter(ctx, Label{h.label.Module, site.Function}, in, h)
	if err != nil {
		return nil, nil, err
	}
	if epoch := v.epoch.Load(); m.epoch != epoch {
		err = call.Try(func() {
			call.Ask(v.lua.Beside(call.Prelude("interfaces.bind"), h.ref), &convert.Shallow, func() {
				call.Push(v.lua.Ref(h.ref))
				pushMethod(&call.Cursor, site)
			}, func() { m.set(readMethod(&call.Cursor), epoch) })
		})
	}
	if err != nil || m.ref == absent {
		call.leave(err)
		return nil, nil, err
	}
	return call, m.ref, nil
}

func readMethod(c *convert.Cursor) *engine.Ref {
	if v := c.Next(); c.TypeName(v) == "function" {
		return invocationOf(c).Keep(v)
	}
	return absent
}

// Load returns a module as a value of an interface, having resolved each of its methods.
func (r *Runner) Load(ctx context.Context, owner Owner, loader *program.Loader, module string) (reflect.Value, error) {
	t := &Implementation{iface: loader.Interface, runner: r, owner: owner, module: module}
	var errs []error
	for i := range t.iface.Methods {
		call, _, err := t.Method(t.iface.Methods[i].Function).enter(ctx)
		if call != nil {
			call.leave(nil)
		}
		if err != nil && !isMissing(err) {
			return reflect.Value{}, err // the module failed, so every method would say the same
		}
		errs = append(errs, err)
	}
	return reflect.NewAt(loader.Adapter, unsafe.Pointer(&t)).Elem(), errors.Join(errs...)
}

// pushMethod pushes the prelude's Method.
func pushMethod(c *convert.Cursor, s *program.Site) {
	t := c.NewList(3)
	t.Append(c.String(s.Function))
	t.Append(c.String(s.Lower))
	t.Append(c.Bool(s.Optional))
	c.Push(t.Done())
}

// An implementationKey identifies a table, as the implementation of an interface.
type implementationKey struct {
	table uintptr
	iface *program.Interface
}

// A goImplementation is a Go value of an interface, as the prelude remembers which
// table stands for it.
type goImplementation struct {
	value *any // where == would panic
	equal any
	iface *program.Interface
	scope uint64
}

func (goImplementation) TypeName() string { return "implementation" }

// ReadImplementation binds a table to an interface. It returns the Go value
// instead, if the table was made from one.
func ReadImplementation(c *convert.Cursor, v convert.Value, iface *program.Interface) (t *Implementation, goValue any) {
	if !c.IsTable(v) {
		c.Mismatch(v, iface.Name)
	}
	call := invocationOf(c)
	on := call.stack.vm
	key := implementationKey{on.lua.Identity(v), iface}
	// A kept table outlasts a rejected version, whose implementation of it runs nothing.
	if t = on.implementations.Get(key); t != nil && !t.table.isRefusedTo(call) {
		if t.table.given(c); t.reader != call.instance.version.id {
			t.reader = call.instance.version.id
			t.kept.Store(true)
			on.epoch.Add(1) // that version may have changed it
		}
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
			t = &Implementation{iface: iface, reader: call.instance.version.id, table: call.hold(table, "").given(c), methods: make([]method, len(iface.Methods))}
			for i := range t.methods {
				t.methods[i].set(readMethod(c), on.epoch.Load())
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
func MakeImplementation(c *convert.Cursor, value any, iface *program.Interface, methods func() []*convert.Function) convert.Value {
	call, reflected := invocationOf(c), reflect.ValueOf(value)
	lua := call.stack.vm.lua
	if from := adapted(reflected); from != nil && from.table != nil && from.table.instance.vm == call.stack.vm && !from.table.isRefusedTo(call) {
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

func init() { program.Types.Special = SpecialCodec }

// SpecialCodec is [convert.Types.Special]: it gives reflection the codecs of
// handles and interfaces.
func SpecialCodec(t reflect.Type) *convert.Codec {
	switch {
	case t == Public.Value:
		return &convert.Codec{
			Make: func(c *convert.Cursor, p any) convert.Value { return MakeValue(c, *valueAt(p)) },
			Read: func(c *convert.Cursor, v convert.Value, p any) { *valueAt(p) = ReadValue(c, v) },
		}
	case isAdapter(t):
		return &convert.Codec{Make: makeAdapter}
	case t.Kind() == reflect.Interface && program.LoaderOf(t) != nil:
		return &program.LoaderOf(t).Codec
	}
	return nil
}

// makeAdapter makes the value of a table's adapter that is in an any.
func makeAdapter(c *convert.Cursor, p any) convert.Value {
	adapter := reflect.ValueOf(p).Elem()
	loader := program.FindLoader(func(l *program.Loader) bool {
		return l.Interface.Name == adapted(adapter).iface.Name && adapter.Type().Implements(l.Go)
	})
	if loader == nil {
		return MakeImplementation(c, adapter.Interface(), adapted(adapter).iface, nil)
	}
	value := reflect.New(loader.Go)
	value.Elem().Set(adapter)
	return loader.Codec.Make(c, value.Interface())
}
