package call

import (
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
	"github.com/luaweave/luaweave/internal/runtime/program"
)

// valuesHeld says that the program has had a Value that lives on a VM.
var valuesHeld atomic.Bool

// ValuesHeld reports whether [Target.Near] could have anything to do.
func ValuesHeld() bool { return valuesHeld.Load() }

// Near makes the call run on the VM of the first Value in its arguments.
func (t *Target) Near(args ...any) {
	if t.Site == nil || t.runner == nil || !t.runner.family.spread.Load() {
		return
	}
	var s search
	for _, arg := range args {
		if t.near = s.inAny(arg, 0); t.near != nil {
			return
		}
	}
}

// A search looks for a Value wherever conversion would look. It knows the pointers
// and maps that it has been through, once it is deep enough to suspect a cycle.
type search struct{ seen map[unsafe.Pointer]bool }

const suspectDepth = 8

func (s *search) inAny(value any, depth int) *held {
	switch value := value.(type) {
	case nil, bool, string, int, int64, float64:
		return nil
	case map[string]any:
		if depth < suspectDepth {
			for _, item := range value {
				if found := s.inAny(item, depth+1); found != nil {
					return found
				}
			}
			return nil
		}
	}
	return s.in(reflect.ValueOf(value), depth)
}

func (s *search) in(v reflect.Value, depth int) (found *held) {
	if depth > 4*contract.MaxDepth {
		return nil
	}
	switch v.Kind() {
	case reflect.Interface:
		if v.CanInterface() {
			return s.inAny(v.Interface(), depth+1)
		}
	case reflect.Pointer:
		if s.isNew(v, depth) && !program.Types.IsClass(v.Type().Elem()) {
			return s.in(v.Elem(), depth+1)
		}
	case reflect.Struct:
		if v.Type() == Public.Value && !v.IsZero() {
			return (*handle)(v.Field(0).UnsafePointer()).home
		}
		for i := 0; i < v.NumField() && found == nil; i++ {
			if f := v.Type().Field(i); (f.IsExported() || f.Anonymous) && f.Tag.Get("lua") != "-" {
				found = s.in(v.Field(i), depth+1)
			}
		}
	case reflect.Slice, reflect.Array, reflect.Map:
		if elem := v.Type().Elem().Kind(); elem > reflect.Complex128 && elem != reflect.String && (v.Kind() == reflect.Array || s.isNew(v, depth)) {
			for _, item := range v.Seq2() {
				if found = s.in(item, depth+1); found != nil {
					break
				}
			}
		}
	}
	return found
}

func (s *search) isNew(v reflect.Value, depth int) bool {
	if v.IsNil() || depth < suspectDepth {
		return !v.IsNil()
	}
	if s.seen == nil {
		s.seen = map[unsafe.Pointer]bool{}
	}
	seen := s.seen[v.UnsafePointer()]
	s.seen[v.UnsafePointer()] = true
	return !seen
}
