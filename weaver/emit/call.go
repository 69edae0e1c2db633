package emit

import (
	"cmp"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/bridgecatalog"
	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// A call is a Go function that calls Lua: a site, a method of an interface, or a
// func that Lua gave.
type call struct {
	*bridgecatalog.Signature
	user, word string // name it in a stub's comment, and in Go

	ctx  string   // the context parameter, or ""
	args []string // those for Params
	json []int    // the indexes of those that go by encoding/json

	// A site has its variable, and what its parameters give: fields of a bridge.Target, and a
	// registry. Any other call has an expression for its target.
	site, fields, registry, target string

	modes []string // of package bridge
	raise bool     // only a raised error is a failure
}

// newCall returns a call whose parameters have names, and are those of s.
func newCall(s *bridgecatalog.Signature, user, word string, names []string) call {
	c := call{Signature: s, user: user, word: word, args: names[leading(s):]}
	if s.Context {
		c.ctx = names[0]
	}
	return c
}

// leading counts the parameters that come before Params.
func leading(s *bridgecatalog.Signature) int { return s.Go.Params().Len() - len(s.Params) }

// callResults spells a call's results. They are named to be zero when a failure
// unwinds the function.
func (f *file) callResults(s *bridgecatalog.Signature) string {
	results := f.results(s.Go)
	for i := range results {
		switch {
		case s.Iter:
		case i < len(s.Results):
			results[i] = "_ " + results[i]
		default:
			results[i] = f.local("err") + " " + results[i]
		}
	}
	return "(" + strings.Join(results, ", ") + ")"
}

// callBody writes the statements of a call.
func (f *file) callBody(c call) {
	ctx, to := c.ctx, f.target(c)
	if ctx == "" {
		ctx = f.sprintf("@NoContext")
	}
	if c.Iter {
		f.iterate(c, ctx, to)
		return
	}
	begin := to + ".Begin(" + ctx + ")"
	if to == "" {
		begin = f.sprintf("@Begin(%s, &%s, %s)", ctx, c.site, cmp.Or(c.registry, "nil"))
	}
	switch {
	case c.Err:
		f.line("$call, $err := %s\nif $call == nil {\nreturn\n}\ndefer $call.End(&$err)", begin)
	case c.site == "" && len(c.Results) == 0:
		f.line("$call := %s.Notify(%s)\nif $call == nil {\nreturn\n}\ndefer $call.End(nil)", to, ctx)
	default:
		f.line("$call := @Must(%s)\nif $call == nil {\nreturn\n}\ndefer $call.End(nil)", begin)
	}
	if len(c.Params)+len(c.Results) > 0 {
		f.line("$c := $call.Values()")
	}
	f.pushArguments(c)
	f.line("$call.Invoke(&%s)", f.signatureVariable(c, c.Err, func() string { return f.callStub(c.Signature, c.user) }))
	results := f.numbered("result", len(c.Results))
	for i, n := range c.Results {
		f.read(results[i], n, f.resultDecoder(c, n))
		if holdsLock(n.Go) {
			results[i] = f.sprintf("@Fresh(&%s)", results[i])
		}
	}
	if c.Err {
		results = append(results, "nil")
	}
	if len(results) > 0 {
		f.line("return %s", strings.Join(results, ", "))
	}
}

// target returns the expression for a call's target, having written any statements that
// it needs. It returns "" for a site that needs at most a registry from its parameters.
func (f *file) target(c call) string {
	var near []string
	for i, n := range c.Params {
		if !slices.Contains(c.json, i) && mayHoldValue(n, map[*bridgecatalog.Type]bool{}) {
			near = append(near, c.args[i])
		}
	}
	switch {
	case c.site != "" && c.fields == "" && near == nil && !c.Iter:
		return ""
	case c.site != "":
		f.line("$to := @Route(&@Target{Site: &%s%s}, %s)", c.site, c.fields, cmp.Or(c.registry, "nil"))
	case near == nil:
		return c.target
	default:
		f.line("$to := %s", c.target)
	}
	if near != nil {
		f.line("if @ValuesHeld() {\n$to.Near(%s)\n}", strings.Join(near, ", "))
	}
	return f.local("to")
}

// mayHoldValue reports whether an argument could have a siteregistry.Value in it.
func mayHoldValue(n *bridgecatalog.Type, seen map[*bridgecatalog.Type]bool) bool {
	if n == nil || seen[n] {
		return false
	}
	seen[n] = true
	switch n = n.For(bridgecatalog.ToLua); n.Kind {
	case bridgecatalog.Any, bridgecatalog.Handle:
		return true
	case bridgecatalog.Object, bridgecatalog.ObjectValue:
		return false
	}
	return mayHoldValue(n.Elem, seen) ||
		slices.ContainsFunc(n.Fields, func(field *bridgecatalog.Field) bool { return mayHoldValue(field.Type, seen) })
}

func (f *file) iterate(c call, ctx, to string) {
	seq, element, start := "Seq", c.Results[0], f.names.fresh("Start", c.word)
	if c.IterErr {
		seq = "Seq2"
	}
	stub := f.callStub(c.Signature, c.user)
	f.later(stubSection, func() { f.line("var %s = %s", start, stub) })
	next := f.signatureVariable(c, true, func() string { return f.nextStub(element, c.user) })
	f.line("return @%s[%s](%s, %s, %s, %s, %s, func($c *@Cursor) {", seq, f.typeName(element.Go), ctx, to, start, next, f.resultDecoder(c, element))
	f.pushArguments(c)
	f.line("})")
}

// signatureVariable returns the bridge.Signature by which a call's results are read.
func (f *file) signatureVariable(c call, fallible bool, stub func() string) string {
	var fields []string
	if c.modes != nil {
		fields = append(fields, f.sprintf("Mode: "+strings.Join(c.modes, "|")))
	} else {
		fields = append(fields, "Stub: "+stub())
	}
	if fallible && !c.raise {
		fields = append(fields, fmt.Sprintf("Results: %d, Error: true", len(c.Results)))
	}
	name := f.names.fresh("Signature", c.word)
	f.later(stubSection, func() { f.line("var %s = @Signature{%s}", name, strings.Join(fields, ", ")) })
	return name
}

func (f *file) pushArguments(c call) {
	for i, n := range c.Params {
		encoder := f.sprintf("@EncodeJSON")
		if !slices.Contains(c.json, i) {
			encoder = f.encoder(n)
		}
		if c.Variadic && i == len(c.Params)-1 {
			f.line("@PushRest($c, %s, %s)", c.args[i], encoder)
		} else {
			f.line("$c.Push(%s($c, &%s))", encoder, c.args[i])
		}
	}
}

// hasJSONForm reports whether encoding/json may show a value otherwise than the usual rules do.
func hasJSONForm(n *bridgecatalog.Type) bool {
	kind := pointee(n).Kind
	return kind == bridgecatalog.Bytes || isTable(n) && shapeOfKind[kind] != contract.Any
}

func (f *file) resultDecoder(c call, n *bridgecatalog.Type) string {
	if slices.Contains(c.modes, "@AsJSON") && hasJSONForm(n) {
		return f.sprintf("@DecodeAsJSON")
	}
	return f.decoder(n)
}

// read declares a variable, and fills it from the next value that Lua gave.
func (f *file) read(name string, n *bridgecatalog.Type, decoder string) {
	f.line("var %s %s\n%s($c, $c.Next(), &%[1]s)", name, f.typeName(n.Go), decoder)
}

// holdsLock reports whether go vet could object to a copy of a t.
func holdsLock(t types.Type) bool {
	if unlock, _, _ := types.LookupFieldOrMethod(types.NewPointer(t), false, nil, "Unlock"); unlock != nil {
		return true
	}
	switch u := t.Underlying().(type) {
	case *types.Array:
		return holdsLock(u.Elem())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(u.Fields()), func(v *types.Var) bool { return holdsLock(v.Type()) })
	}
	return false
}
