package convert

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
		toJSON:   !textual && (pointer.Implements(reflect.TypeFor[json.Marshaler]()) || streamsJSON(pointer, "MarshalJSONTo")),
		fromJSON: !textual && (pointer.Implements(reflect.TypeFor[json.Unmarshaler]()) || streamsJSON(pointer, "UnmarshalJSONFrom")),
		toText:   pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]()),
		fromText: pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()),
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

// streamsJSON reports whether t has a method of encoding/json/v2's. That package
// is not in every Go release, so the method is known by its name.
func streamsJSON(t reflect.Type, method string) bool {
	m, ok := t.MethodByName(method)
	return ok && m.Type.NumIn() == 2 && m.Type.NumOut() == 1 && m.Type.Out(0) == errorType &&
		m.Type.In(1).Kind() == reflect.Pointer && m.Type.In(1).Elem().PkgPath() == "encoding/json/jsontext"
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
