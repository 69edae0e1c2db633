package bridge

import "reflect"

// NewLoader lets siteregistry.Load make an I.
func NewLoader[I any](iface *Interface, adapt func(*Implementation) I) Loader {
	return Loader{Go: reflect.TypeFor[I](), Interface: iface, Adapt: func(t *Implementation) any { return adapt(t) }}
}

// DecodeInterface reads a table that implements I, or an object that does.
func DecodeInterface[I any](c *Call, v Value, p *I, iface *Interface, adapt func(*Implementation) I) {
	if _, isObject := c.Pointer(v); !isObject {
		if !c.IsNil(v) {
			*p = adapt(c.ReadImplementation(v, iface))
		}
		return
	}
	var ok bool
	if *p, ok = c.ReadAny(v).(I); !ok {
		pointer, _ := c.Pointer(v) // a copy whose methods have pointer receivers
		if *p, ok = pointer.(I); !ok {
			refuse[I](c, v)
		}
	}
}

// Ignoring returns value, for a method of it that Lua calls with a table as self.
func Ignoring[I any](c *Call, value I) I {
	c.SkipSelf()
	return value
}
