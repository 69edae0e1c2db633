//go:build cgo && (luaweave_lua54 || luaweave_luajit)

package native

import (
	"bytes"
	"context"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// A lua is a VM with just enough around it to pass plain Go values.
type lua struct {
	*VM
	t      testing.TB
	stdout bytes.Buffer
	run    *Ref // calls a chunk with the base globals
	ctx    context.Context
	held   []*Ref // if not nil, every reference that read makes
}

type (
	// A goFunc is a Go function that Lua can call.
	goFunc func(args []any) ([]any, *contract.Raise)
	thing  struct{ payload []byte }
	record struct {
		names  *contract.Struct
		values []any
	}
	noted struct {
		table any
		note  contract.Object
	}
	dict       = map[any]any
	list       = []any
	primitives struct{}
	failure    struct {
		value       any
		frames      []contract.Frame
		interrupted bool
	}
)

func (goFunc) Name() string     { return "test" }
func (*thing) TypeName() string { return "thing" }

var (
	anyShape = &contract.Shape{Kind: contract.Any}
	anyStub  = contract.Stub{Rest: anyShape}
)

func newLua(t testing.TB, config contract.Config) *lua {
	t.Helper()
	l := unowned(t, config)
	t.Cleanup(l.Close)
	return l
}

// unowned returns a VM that the test does not keep alive.
func unowned(t testing.TB, config contract.Config) *lua {
	t.Helper()
	l := &lua{t: t}
	if config.Stdout == nil {
		config.Stdout = &l.stdout
	}
	if config.Serve == nil {
		config.Serve = l.serve
	}
	var err error
	if l.VM, err = New(config); err != nil {
		t.Fatal(err)
	}
	boot, err := l.Boot(l.compile(contract.Prelude, `
		local engine = ...
		return function(chunk, ...) return chunk(engine.globals)(...) end`))
	if err != nil {
		t.Fatal(err)
	}
	l.run = l.must(l.call(boot, &shallow, primitives{}))[0].(*Ref)
	return l
}

func (l *lua) compile(name, source string) *Chunk {
	l.t.Helper()
	chunk, err := Compile([]byte(source), name)
	if err != nil {
		l.t.Fatal(err)
	}
	return chunk
}

func (l *lua) serve(f *contract.Function) *contract.Raise {
	results, raise := f.Body.(goFunc)(l.values(f.Stub))
	for _, result := range results {
		l.Push(l.make(result))
	}
	return raise
}

func (l *lua) make(value any) Value {
	switch v := value.(type) {
	case nil:
		return l.Nil()
	case bool:
		return l.Bool(v)
	case int:
		return l.Integer(int64(v))
	case float64:
		return l.Float(v)
	case string:
		return l.String(v)
	case []byte:
		return l.Bytes(v)
	case list:
		table := l.List(len(v))
		for i, item := range v {
			l.SetItem(table, i, l.make(item))
		}
		return table
	case dict:
		table := l.Map(len(v))
		for key, item := range v {
			l.SetEntry(table, l.make(key), l.make(item))
		}
		return table
	case record:
		table := l.Record(v.names)
		for i, field := range v.values {
			l.SetField(table, v.names, i, l.make(field))
		}
		return table
	case noted:
		table := l.make(v.table)
		l.SetNote(table, v.note)
		return table
	case goFunc:
		return l.Function(&contract.Function{Stub: &anyStub, Body: v})
	case *contract.Function:
		return l.Function(v)
	case *Ref:
		return l.Ref(v)
	case *Chunk:
		return l.Chunk(v)
	case primitives:
		return l.Primitives()
	case func() any: // made late, while other values are being made
		return l.make(v())
	}
	return l.Object(value.(contract.Object))
}

// read gives a whole number as an int, a record as a list, a function or a
// table that is not looked into as a *Ref, and what has no value as its Kind.
func (l *lua) read(v Value, shape *contract.Shape) any {
	switch kind := l.Kind(v); kind {
	case contract.KindNil:
		return nil
	case contract.KindBool:
		return l.AsBool(v)
	case contract.KindInteger:
		return int(l.AsInteger(v))
	case contract.KindFloat:
		if f := l.AsFloat(v); HasIntegers || f != float64(int(f)) {
			return f
		}
		return int(l.AsFloat(v))
	case contract.KindString:
		return l.AsString(v)
	case contract.KindObject:
		return l.AsObject(v)
	case contract.KindFunction:
		return l.hold(v)
	case contract.KindTable:
		if shape == nil {
			return l.hold(v)
		}
		return l.readTable(v, shape)
	default:
		return kind
	}
}

func (l *lua) hold(v Value) *Ref {
	ref := l.Hold(v)
	if l.held != nil {
		l.held = append(l.held, ref)
	}
	return ref
}

func (l *lua) readTable(table Value, shape *contract.Shape) any {
	items, elem := list{}, shape.Elem
	switch shape.Kind {
	case contract.Any:
		elem = shape
	case contract.Record:
		for i, field := range shape.Fields {
			v, _ := l.Field(table, shape.Struct, i)
			items = append(items, l.read(v, field))
		}
		return items
	}
	if n, ok := l.Items(table); ok && shape.Kind != contract.Map && (n > 0 || shape.Kind == contract.List || l.IsArray(table)) {
		for i := range n {
			items = append(items, l.read(l.Item(table, i), elem))
		}
		return items
	}
	entries := dict{}
	for key, value := range l.Entries(table) {
		entries[l.read(key, nil)] = l.read(value, elem)
	}
	return entries
}

// shapesOf lets the harness read by a stub that has only a key.
var shapesOf = map[*contract.Stub]*contract.Stub{}

func (l *lua) values(stub *contract.Stub) list {
	if described := shapesOf[stub]; described != nil {
		stub = described
	}
	values := list{}
	for i := range l.Count() {
		shape := stub.Rest
		if i < len(stub.Take) {
			shape = stub.Take[i]
		}
		values = append(values, l.read(l.Value(i), shape))
	}
	return values
}

func (l *lua) call(f *Ref, stub *contract.Stub, args ...any) (list, *failure) {
	l.Begin(f)
	defer l.End()
	for _, arg := range args {
		l.Push(l.make(arg))
	}
	if failed := l.Call(l.ctx, stub); failed != nil {
		return nil, &failure{l.read(failed.Value, nil), failed.Frames, failed.Interrupted}
	}
	return l.values(stub), nil
}

func (l *lua) try(source string, args ...any) (list, *failure) {
	l.t.Helper()
	return l.call(l.run, &anyStub, append(list{l.compile("test.lua", source)}, args...)...)
}

func (l *lua) must(results list, failed *failure) list {
	l.t.Helper()
	if failed != nil {
		l.t.Fatalf("the call failed: %+v", *failed)
	}
	return results
}

func (l *lua) do(source string, args ...any) list {
	l.t.Helper()
	return l.must(l.try(source, args...))
}

func (l *lua) function(source string, args ...any) *Ref {
	l.t.Helper()
	return l.do(source, args...)[0].(*Ref)
}

func (l *lua) fails(want, source string, args ...any) *failure {
	l.t.Helper()
	results, failed := l.try(source, args...)
	if failed == nil {
		l.t.Fatalf("%.80s\nreturned %.80v, want the error %q", source, results, want)
	}
	if got := fmt.Sprint(failed.value); !strings.Contains(got, want) {
		l.t.Errorf("%.80s\nraised %.200q, want %q", source, got, want)
	}
	return failed
}

// collect runs both collectors, and returns the size of Lua's heap.
func (l *lua) collect() int {
	l.t.Helper()
	for range 3 {
		runtime.GC()
		l.do(`collectgarbage()`)
	}
	return int(l.c.used)
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %.300v\nwant %.300v", fmt.Sprintf("%#v", got), fmt.Sprintf("%#v", want))
	}
}

// on picks what the engine under test should give.
func on[T any](lua54, luajit T) T {
	if HasIntegers {
		return lua54
	}
	return luajit
}

func returning(results ...any) goFunc {
	return func(list) (list, *contract.Raise) { return results, nil }
}

var echo goFunc = func(args list) (list, *contract.Raise) { return args, nil }

func recordOf(names string, fields ...*contract.Shape) *contract.Shape {
	s := &contract.Struct{Names: strings.Fields(names)}
	return &contract.Shape{Kind: contract.Record, Struct: s, Fields: append(fields, make([]*contract.Shape, len(s.Names)-len(fields))...)}
}
