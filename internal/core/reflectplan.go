package core

import (
	"context"
	"encoding"
	"encoding/json"
	"log/slog"
	"reflect"
	"sync"
	"time"

	"github.com/luaweave/luaweave/internal/fields"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// A plan is what reflection has worked out about a Go type. It follows the rules
// that package bridgecatalog applies at build time.
type plan struct {
	toJSON, toText, fromJSON, fromText bool

	fields []fields.Field
	names  Struct
	opaque bool // a struct with fields of which none can be seen

	store, call, serve func() *Stub
}

var plans sync.Map // of reflect.Type to *plan

var (
	errorType   = reflect.TypeFor[error]()
	contextType = reflect.TypeFor[context.Context]()
	byteType    = reflect.TypeFor[byte]()
)

func planOf(t reflect.Type) *plan {
	if p, ok := plans.Load(t); ok {
		return p.(*plan)
	}
	pointer := reflect.PointerTo(t)
	textual := t == reflect.TypeFor[time.Time]() || t == reflect.TypeFor[slog.Level]()
	p := &plan{
		toJSON:   !textual && pointer.Implements(reflect.TypeFor[json.Marshaler]()),
		fromJSON: !textual && pointer.Implements(reflect.TypeFor[json.Unmarshaler]()),
		toText:   pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]()),
		fromText: pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()),

		store: sync.OnceValue(func() *Stub { return &Stub{Take: []*contract.Shape{nil, nil, shapeOf(t, shapes{})}} }),
		call:  sync.OnceValue(func() *Stub { return &Stub{Take: shapesOf(signatureOf(t).results)} }),
		serve: sync.OnceValue(func() *Stub { return signatureOf(t).serveStub(0) }),
	}
	if t.Kind() == reflect.Struct {
		p.fields = fields.Visible(t, declaredFields)
		p.opaque = len(p.fields) == 0 && t.NumField() > 0
		for _, f := range p.fields {
			p.names.Names = append(p.names.Names, f.Name)
		}
	}
	actual, _ := plans.LoadOrStore(t, p)
	return actual.(*plan)
}

func declaredFields(t reflect.Type) []fields.Declared[reflect.Type] {
	var declared []fields.Declared[reflect.Type]
	for f := range t.Fields() {
		d := fields.Declared[reflect.Type]{Name: f.Name, Tag: f.Tag, Exported: f.IsExported()}
		if embedded := f.Type; f.Anonymous {
			if embedded.Kind() == reflect.Pointer {
				embedded = embedded.Elem()
			}
			if embedded.Kind() == reflect.Struct {
				d.Embeds = embedded
			}
		}
		declared = append(declared, d)
	}
	return declared
}

// shapes are those begun so far, which close the cycles of recursive types.
type shapes map[reflect.Type]*contract.Shape

func shapeOf(t reflect.Type, begun shapes) *contract.Shape {
	for hops := 0; t.Kind() == reflect.Pointer && hops < contract.MaxDepth; hops++ {
		t = t.Elem()
	}
	if s, ok := begun[t]; ok {
		return s
	}
	s, p := &contract.Shape{}, planOf(t)
	begun[t] = s
	switch kind := t.Kind(); {
	case p.fromJSON || kind == reflect.Interface && t.NumMethod() == 0:
		s.Kind = contract.Any
	case p.fromText:
	case kind == reflect.Slice || kind == reflect.Array:
		s.Kind = contract.List
		s.Elem = shapeOf(t.Elem(), begun)
	case kind == reflect.Map:
		s.Kind = contract.Map
		s.Elem = shapeOf(t.Elem(), begun)
	case kind == reflect.Struct:
		s.Kind, s.Struct = contract.Record, &p.names
		for _, f := range p.fields {
			s.Fields = append(s.Fields, shapeOf(t.FieldByIndex(f.Index).Type, begun))
		}
	}
	return s
}

func shapesOf(types []reflect.Type) []*contract.Shape {
	var list []*contract.Shape
	for _, t := range types {
		list = append(list, shapeOf(t, shapes{}))
	}
	return list
}

// mayCross reports false for a type that is, or is a container of, something that
// never crosses. What a struct holds is found out when it crosses.
func mayCross(t reflect.Type) bool {
	for range contract.MaxDepth {
		if p := planOf(t); p.toJSON || p.toText {
			return true
		}
		switch t.Kind() {
		case reflect.Chan, reflect.Complex64, reflect.Complex128, reflect.UnsafePointer:
			return false
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
			t = t.Elem()
		default:
			return true
		}
	}
	return true
}
