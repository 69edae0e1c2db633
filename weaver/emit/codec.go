package emit

import (
	"strings"

	"github.com/luaweave/luaweave/bridgecatalog"
)

// stock reports whether package bridge has the codecs for a kind, under its name.
func stock(kind bridgecatalog.Kind) bool {
	switch kind {
	case bridgecatalog.Bytes, bridgecatalog.Text, bridgecatalog.JSON, bridgecatalog.Number,
		bridgecatalog.Any, bridgecatalog.Error, bridgecatalog.Reflected, bridgecatalog.Handle:
		return true
	}
	return kind.Scalar()
}

// encode returns the expression that makes the Lua value of *pointer.
func (f *file) encode(n *bridgecatalog.Type, pointer string) string {
	return f.sprintf("%s($c, %s)", f.encoder(n), pointer)
}

// decode returns the statement that reads a Lua value into *pointer.
func (f *file) decode(n *bridgecatalog.Type, value, pointer string) string {
	return f.sprintf("%s($c, %s, %s)", f.decoder(n), value, pointer)
}

// encoder returns a node's bridge.Encoder. A stock one is left for Go to
// instantiate, so a scalar's type needs no name here.
func (f *file) encoder(n *bridgecatalog.Type) string {
	n = n.For(bridgecatalog.ToLua)
	if stock(n.Kind) || n.Kind == bridgecatalog.Object || n.Kind == bridgecatalog.ObjectValue {
		return f.sprintf("@Encode%s", n.Kind)
	}
	return f.declare(key{role: "Encode", node: n}, f.word(n.Go), codecSection, func(name string) {
		f.line("func %s($c *@Cursor, $p *%s) @Value {", name, f.typeName(n.Go))
		switch n.Kind {
		case bridgecatalog.Slice:
			f.line("return @EncodeList($c, *$p, %s)", f.encoder(n.Elem))
		case bridgecatalog.Array:
			f.line("return @EncodeList($c, $p[:], %s)", f.encoder(n.Elem))
		case bridgecatalog.Map:
			f.line("return @EncodeMap($c, *$p, %s, %s)", f.encoder(n.Key), f.encoder(n.Elem))
		case bridgecatalog.Pointer:
			f.line("return @EncodePointer($c, *$p, %s)", f.encoder(n.Elem))
		case bridgecatalog.Struct:
			f.encodeFields(n)
		case bridgecatalog.Func:
			f.encodeFunc(n)
		case bridgecatalog.Interface:
			f.encodeInterface(n)
		}
		f.line("}")
	})
}

// decoder is like encoder.
func (f *file) decoder(n *bridgecatalog.Type) string {
	n = n.For(bridgecatalog.FromLua)
	if bridgecatalog.IsDuration(n.Go) {
		return f.sprintf("@DecodeDuration")
	}
	if stock(n.Kind) {
		return f.sprintf("@Decode%s", n.Kind)
	}
	return f.declare(key{role: "Decode", node: n}, f.word(n.Go), codecSection, func(name string) {
		f.line("func %s($c *@Cursor, $v @Value, $p *%s) {", name, f.typeName(n.Go))
		switch n.Kind {
		case bridgecatalog.Slice:
			f.line("@DecodeSlice($c, $v, $p, %s)", f.decoder(n.Elem))
		case bridgecatalog.Array:
			f.line("@DecodeArray($c, $v, $p, $p[:], %s)", f.decoder(n.Elem))
		case bridgecatalog.Map:
			f.line("@DecodeMap($c, $v, $p, %s, %s)", f.decoder(n.Key), f.decoder(n.Elem))
		case bridgecatalog.Pointer:
			f.line("@DecodePointer($c, $v, $p, %s)", f.decoder(n.Elem))
		case bridgecatalog.Object:
			elem := "nil"
			if n.Elem != nil {
				elem = f.decoder(n.Elem)
			}
			f.line("@DecodeObject($c, $v, $p, %s)", elem)
		case bridgecatalog.Struct, bridgecatalog.ObjectValue:
			f.decodeFields(n)
		case bridgecatalog.Func:
			f.decodeFunc(n)
		case bridgecatalog.Interface:
			f.line("@DecodeInterface($c, $v, $p, &%s, %s)", f.interfaceVariable(n), f.adapt(n))
		}
		f.line("}")
	})
}

// fieldNames returns the variable that lists a struct's names in Lua.
func (f *file) fieldNames(n *bridgecatalog.Type) string {
	return f.declare(key{role: "Fields", node: n}, f.word(n.Go), codecSection, func(name string) {
		f.line("var %s = @Struct{Names: @Names{%s}}", name, quoted(luaNames(n.Fields)))
		f.guardStruct(n.Go, n.Fields)
	})
}

func luaNames(fields []*bridgecatalog.Field) []string {
	return each(fields, func(field *bridgecatalog.Field) string { return field.Name })
}

func (f *file) encodeFields(n *bridgecatalog.Type) {
	f.line("$t := $c.NewRecord(&%s)", f.fieldNames(n))
	for _, field := range n.Fields {
		selector, pointers := f.selector(field)
		conditions := each(pointers, func(p string) string { return p + " != nil" })
		if field.OmitEmpty {
			conditions = append(conditions, f.present(field, selector)...)
		}
		set := f.sprintf("$t.Field(%q).Set(%s)", field.Name, f.encode(field.Type, "&"+selector))
		if len(conditions) > 0 {
			set = "if " + strings.Join(conditions, " && ") + " {\n" + set + "\n}"
		}
		f.line("%s", set)
	}
	f.line("return $t.Done()")
}

func (f *file) decodeFields(n *bridgecatalog.Type) {
	f.line("$t, $ok := @OpenRecord($c, $v, $p, &%s)\nif !$ok {\nreturn\n}", f.fieldNames(n))
	for _, field := range n.Fields {
		selector, pointers := f.selector(field)
		if field.Required {
			f.line("%s%s", f.allocations(pointers), f.decode(field.Type, f.sprintf("$t.Required(%q)", field.Name), "&"+selector))
		} else {
			f.line("if $v, $ok := $t.Field(%q); $ok {\n%s%s\n}", field.Name, f.allocations(pointers), f.decode(field.Type, f.local("v"), "&"+selector))
		}
	}
	f.line("$t.Done()")
}
