package convert

import (
	"context"
	"reflect"
	"sync"

	"github.com/luaweave/luaweave/internal/fields"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// A plan is what reflection has worked out about a Go type. It follows the rules
// of package fields, as package bridgecatalog does at build time.
type plan struct {
	fields.Marshalers

	fields []fields.Field
	names  Struct
	opaque bool // a struct with fields of which none can be seen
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
	p := &plan{Marshalers: fields.MarshalersOf(t.PkgPath(), t.Name(), func(m fields.Method) bool { return hasMethod(t, m) })}
	if t.Kind() == reflect.Struct {
		p.setFields(t, declaredFields)
	}
	actual, _ := plans.LoadOrStore(t, p)
	return actual.(*plan)
}

func (p *plan) setFields(t reflect.Type, declared func(reflect.Type) []fields.Declared[reflect.Type]) {
	p.fields = fields.Visible(t, declared)
	p.opaque = len(p.fields) == 0 && t.NumField() > 0
	for _, f := range p.fields {
		p.names.Names = append(p.names.Names, f.Name)
	}
}

func isScalarKind(k reflect.Kind) bool { return k <= reflect.Float64 || k == reflect.String }

// hasMethod reports whether *t has the method.
func hasMethod(t reflect.Type, want fields.Method) bool {
	m, ok := reflect.PointerTo(t).MethodByName(want.Name)
	if !ok {
		return false
	}
	switch sig := reflect.New(t).Method(m.Index).Type(); {
	case want.Coder != "":
		return sig.NumIn() == 1 && sig.NumOut() == 1 && sig.Out(0) == errorType && sig.In(0).Kind() == reflect.Pointer &&
			sig.In(0).Elem().PkgPath() == fields.CoderPath && sig.In(0).Elem().Name() == want.Coder
	case want.Takes:
		return sig == reflect.TypeFor[func([]byte) error]()
	default:
		return sig == reflect.TypeFor[func() ([]byte, error)]()
	}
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

// mayCross reports false for a type that is, or is a container of, something that
// never crosses. What a struct holds is found out when it crosses.
func mayCross(t reflect.Type) bool {
	for range contract.MaxDepth {
		if p := planOf(t); p.ToJSON || p.ToText {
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
