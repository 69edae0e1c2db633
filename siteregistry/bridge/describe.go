package bridge

import (
	"reflect"

	"github.com/luaweave/luaweave/internal/runtime/convert"
)

// The descriptions by which Lua reaches into objects.
type (
	Type     = convert.Type
	Field    = convert.Field
	Binding  = convert.Binding
	Constant = convert.Constant
	Address  = any // a pointer to a field
)

// Bind names the type that describe makes.
func Bind[T any](describe func() *Type) Binding {
	return Binding{Go: reflect.TypeFor[T](), Describe: describe}
}

// Class names a type that some package exports.
func Class[T any]() Binding { return Bind[T](nil) }

// Unnamed names a scalar type of another package that generated code cannot spell.
func Unnamed() Binding {
	return Binding{Describe: func() *Type { return convert.ReflectedScalar("value") }}
}

// Codec joins the codecs of T, either of which may be nil.
func Codec[T any](encode Encoder[T], decode Decoder[T]) (codec convert.Codec) {
	if encode != nil {
		codec.Make = func(c *Cursor, p any) Value { return encode(c, p.(*T)) }
	}
	if decode != nil {
		codec.Read = func(c *Cursor, v Value, p any) { decode(c, v, p.(*T)) }
	}
	return codec
}

// KeyCodec is Codec for the keys of an M.
func KeyCodec[M ~map[K]V, K comparable, V any](encode Encoder[K], decode Decoder[K]) convert.Codec {
	return Codec(encode, decode)
}

// AddressOf returns a Field's Address.
func AddressOf[T any](address func(*T) Address) func(any) any {
	return func(p any) any { return address(p.(*T)) }
}

// Preparing returns a Field's Prepare.
func Preparing[T any](prepare func(*T)) func(any) { return func(p any) { prepare(p.(*T)) } }

// Self returns the object that a method was called on.
func Self[T any](c *Cursor) *T { return c.Self(reflect.TypeFor[T]()).(*T) }

// ConstantOf returns the maker of an exported constant.
func ConstantOf[T any](value T, encode Encoder[T]) func(*Cursor) Value {
	return func(c *Cursor) Value { return encode(c, &value) }
}
