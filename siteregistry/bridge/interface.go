package bridge

import (
	"reflect"

	"github.com/luaweave/luaweave/internal/runtime/call"
)

// NewLoader lets siteregistry.Load and reflection handle an I.
func NewLoader[I any](iface *Interface, adapt func(*Implementation) I, encode Encoder[I], decode Decoder[I]) Loader {
	return Loader{Go: reflect.TypeFor[I](), Adapter: reflect.TypeOf(adapt(nil)), Interface: iface, Codec: Codec(encode, decode)}
}

// EncodeInterface sends a value of an interface that is not nil. The methods are
// nil if Lua cannot call them all.
func EncodeInterface(c *Cursor, value any, iface *Interface, methods func() []*Function) Value {
	return call.MakeImplementation(c, value, iface, methods)
}

// DecodeInterface reads a table that implements I, or an object that does.
func DecodeInterface[I any](c *Cursor, v Value, p *I, iface *Interface, adapt func(*Implementation) I) {
	if c.IsObject(v) {
		c.ReadAsInterface(v, p)
	} else if !c.IsNil(v) {
		t, goValue := call.ReadImplementation(c, v, iface)
		var ok bool
		if *p, ok = goValue.(I); !ok {
			*p = adapt(t)
		}
	}
}
