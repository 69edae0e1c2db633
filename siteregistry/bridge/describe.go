package bridge

import (
	"reflect"

	"github.com/luaweave/luaweave/internal/core"
)

// The descriptions by which Lua reaches into objects.
type (
	Type    = core.Type
	Field   = core.Field
	Binding = core.Binding
	Address = any // a pointer to a field
)

// Bind names the type that describe makes.
func Bind[T any](describe func() *Type) Binding {
	return Binding{Go: reflect.TypeFor[T](), Describe: describe}
}

// Class names a type that some package exports.
func Class[T any]() Binding { return Bind[T](nil) }

// Unnamed names a scalar type of another package that generated code cannot spell.
func Unnamed() Binding {
	return Binding{Describe: func() *Type { return core.ReflectedScalar("value") }}
}

// Describe begins the description of T. Either codec may be nil.
func Describe[T any](name string, encode Encoder[T], decode Decoder[T], store *Stub) *Type {
	t := &Type{Name: name, Stub: store, New: newAny[T]}
	if encode != nil {
		t.Make = func(c *Call, p any) Value { return encode(c, p.(*T)) }
	}
	if decode != nil {
		t.Read = func(c *Call, v Value, p any) {
			var fresh T
			decode(c, v, &fresh)
			*p.(*T) = fresh
		}
	}
	return t
}

func newAny[T any]() any { return new(T) }

// FieldOf describes a field. Its prepare may be nil.
func FieldOf[T any](name string, typ Binding, address func(*T) Address, prepare func(*T)) Field {
	f := Field{Name: name, Type: typ, Address: func(p any) any { return address(p.(*T)) }}
	if prepare != nil {
		f.Prepare = func(p any) { prepare(p.(*T)) }
	}
	return f
}

// ReadOnly marks a field that crosses only to Lua.
func ReadOnly(f Field) Field {
	f.ReadOnly = true
	return f
}

// DescribePointer lets Lua reach through a P.
func DescribePointer[P ~*T, T any](t *Type, elem Binding) {
	t.Elem = elem
	t.Deref = func(p any) any {
		if target := (*T)(*p.(*P)); target != nil {
			return target
		}
		return nil
	}
}

// DescribeArray lets Lua reach the items of an A.
func DescribeArray[A, T any](t *Type, elem Binding, items func(*A) []T) {
	t.Elem, t.NewElem = elem, newAny[T]
	t.List = &core.List{
		Len:  func(p any) int { return len(items(p.(*A))) },
		Item: func(p any, i int) any { return &items(p.(*A))[i] },
	}
}

// DescribeSlice lets Lua reach, add and remove the items of an S.
func DescribeSlice[S ~[]T, T any](t *Type, elem Binding) {
	DescribeArray(t, elem, func(s *S) []T { return *s })
	t.List.Append = func(p, item any) { *p.(*S) = append(*p.(*S), *item.(*T)) }
	t.List.Pop = func(p any) { *p.(*S) = (*p.(*S))[:len(*p.(*S))-1] }
}

// DescribeMap lets Lua reach the entries of an M.
func DescribeMap[M ~map[K]V, K comparable, V any](t *Type, elem Binding, encodeKey Encoder[K], decodeKey Decoder[K]) {
	t.Elem, t.NewElem = elem, newAny[V]
	t.Map = &core.Map{
		Len: func(p any) int { return len(*p.(*M)) },
		Keys: func(c *Call, p any) Value {
			keys := c.NewList(len(*p.(*M)))
			for key := range *p.(*M) {
				keys.Append(encodeKey(c, &key))
			}
			return keys.Done()
		},
		ReadKey: func(c *Call, v Value) any {
			var key K
			decodeKey(c, v, &key)
			return key
		},
		Get: func(p, key any) any {
			if value, ok := (*p.(*M))[key.(K)]; ok {
				return &value
			}
			return nil
		},
		Put: func(p, key, value any) {
			switch m := p.(*M); {
			case value == nil:
				delete(*m, key.(K))
			case *m == nil:
				*m = M{key.(K): *value.(*V)}
			default:
				(*m)[key.(K)] = *value.(*V)
			}
		},
	}
}

// Self returns the object that a method was called on.
func Self[T any](c *Call) *T {
	pointer, _ := c.Pointer(c.Argument(0))
	self, ok := pointer.(*T)
	if !ok {
		c.RefuseSelf(reflect.TypeFor[T]())
	}
	c.SkipSelf()
	return self
}

// Constant returns the maker of an exported constant.
func Constant[T any](value T, encode Encoder[T]) func(*Call) Value {
	return func(c *Call) Value { return encode(c, &value) }
}
