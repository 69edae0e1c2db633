package emit

import "github.com/luaweave/luaweave/bridgecatalog"

// This file has the codecs of func values.

func (f *file) encodeFunc(n *bridgecatalog.Type) {
	f.line("$f := *$p\nif $f == nil {\nreturn $c.Nil()\n}")
	switch elements := n.Yields(); {
	case len(elements) == 1:
		f.line("return @EncodeSeq($c, $f, %s)", f.encoder(elements[0]))
	case len(elements) == 2 && elements[1].Kind == bridgecatalog.Error:
		f.line("return @EncodeSeq2($c, $f, %s, nil)", f.encoder(elements[0]))
	case len(elements) == 2:
		f.line("return @EncodeSeq2($c, $f, %s, %s)", f.encoder(elements[0]), f.encoder(elements[1]))
	default:
		s := n.Signature.Plain
		f.write("return $c.GoFunc($f, ")
		f.closure(server{Signature: s, declared: s.Go, name: display(n.Go), callee: f.local("f")}, f.word(n.Go), false)
		f.line("})")
	}
}

func (f *file) decodeFunc(n *bridgecatalog.Type) {
	s := n.Signature
	names := f.numbered("arg", s.Go.Params().Len())
	c := newCall(s, display(n.Go), f.word(n.Go), names)
	c.target = f.sprintf("@To($f)")
	f.line("@DecodeFunc($c, $v, $p, func($f *@Callback) %s {", f.typeName(n.Go))
	f.line("return func(%s) %s {", f.params(s.Go, names), f.callResults(s))
	f.callBody(c)
	f.line("}\n})")
}
