package emit

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/bridgecatalog"
)

// forward returns the statement that hands a Go function's arguments, its context
// included, to the bridge into Lua.
func (f *file) forward(s *bridgecatalog.Signature, user, target string, args []string) string {
	return f.forwardAs(callRole, s, user, target, args)
}

// A patch and its orig have bridges of their own, which send the original Go
// values along.
const (
	callRole, patchRole = "Call", "CallPatch"
	serveRole, origRole = "Serve", "ServeOrig"
)

func (f *file) forwardAs(role string, s *bridgecatalog.Signature, user, target string, args []string) string {
	stub := f.callStub(s, user)
	bridge := f.declare(key{role: role, signature: s}, f.signatureWord(s.Go), bridgeSection, func(name string) {
		f.writeCall(name, s, stub, role == patchRole)
	})
	return callStatement(s.Go, bridge, slices.Insert(slices.Clone(args), contexts(s), target))
}

// contexts counts the parameters that come before Params.
func contexts(s *bridgecatalog.Signature) int {
	if s.Context {
		return 1
	}
	return 0
}

// arguments returns names for a signature's parameters, its context included.
func (f *file) arguments(s *bridgecatalog.Signature) []string {
	names := f.numbered("a", len(s.Params))
	if s.Context {
		return slices.Insert(names, 0, f.local("ctx"))
	}
	return names
}

func (f *file) numbered(stem string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = f.local(fmt.Sprint(stem, i+1))
	}
	return names
}

func (f *file) writeCall(name string, s *bridgecatalog.Signature, stub string, patch bool) {
	args, ctx := f.arguments(s), f.sprintf("@NoContext")
	params := strings.Join(slices.Insert(f.params(s.Go, args), contexts(s), f.sprintf("$target @Target")), ", ")
	if s.Context {
		ctx, args = args[0], args[1:]
	}
	if s.Iter {
		seq := "Seq"
		if s.IterErr {
			seq = "Seq2"
		}
		f.line("func %s(%s) %s {", name, params, f.typeName(s.Go.Results().At(0).Type()))
		f.line("return @%s[%s](%s, $target, &%s, &%s, %s, func($c *@Call) {",
			seq, f.typeName(s.Results[0].Go), ctx, stub, f.nextStub(s.Results[0]), f.decoder(s.Results[0]))
		f.pushArguments(s, args)
		f.line("})\n}")
		return
	}

	// The results are named to be zero when a failure unwinds the function, or
	// else to be what orig gave with its error.
	results := f.numbered("r", len(s.Results))
	resultTypes := each(s.Results, func(n *bridgecatalog.Type) string { return f.typeName(n.Go) })
	if s.Err {
		var named []string
		outs := slices.Repeat([]string{"_"}, len(results))
		if patch {
			outs = f.numbered("out", len(results))
		}
		for i, out := range outs {
			named = append(named, out+" "+resultTypes[i])
		}
		named = append(named, f.sprintf("$err %s", f.typeName(s.Go.Results().At(len(results)).Type())))
		f.line("func %s(%s) (%s) {", name, params, strings.Join(named, ", "))
		f.line("$c, $err := @Begin(%s, $target)\nif $err != nil {\nreturn\n}\ndefer $c.End(&$err)", ctx)
		if patch && len(outs) > 0 {
			f.line("$c.Results(%s)", pointers(outs))
		}
	} else {
		f.line("func %s(%s) (%s) {", name, params, strings.Join(resultTypes, ", "))
		f.line("$c := @MustBegin(%s, $target)\ndefer $c.End(nil)", ctx)
	}
	f.pushArguments(s, args)
	if patch {
		f.line("$c.PushOriginals(%s)", pointers(args))
	}
	f.line("$c.Invoke(&%s)", stub)
	if s.Err {
		f.line("$c.Outcome(%d)", len(results))
	}
	for i, n := range s.Results {
		f.read(results[i], n, "Result", i, patch)
		if holdsLock(n.Go) {
			results[i] = f.sprintf("@Fresh(&%s)", results[i])
		}
	}
	if s.Err {
		results = append(results, "nil")
	}
	if len(results) > 0 {
		f.line("return %s", strings.Join(results, ", "))
	}
	f.line("}")
}

// read declares a variable, and fills it from a Result or an Argument.
func (f *file) read(name string, n *bridgecatalog.Type, from string, i int, patch bool) {
	value := f.sprintf("$c.%s(%d)", from, i)
	f.line("var %s %s", name, f.typeName(n.Go))
	if patch {
		f.line("if !@Unchanged($c, %s, %d, &%s) {\n%s\n}", value, i, name, f.decode(n, value, "&"+name))
	} else {
		f.line("%s", f.decode(n, value, "&"+name))
	}
}

func pointers(names []string) string {
	return strings.Join(each(names, func(name string) string { return "&" + name }), ", ")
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

func (f *file) pushArguments(s *bridgecatalog.Signature, args []string) {
	for i, n := range s.Params {
		if s.Variadic && i == len(s.Params)-1 {
			f.line("@PushRest($c, %s, %s)", args[i], f.encoder(n))
		} else {
			f.line("$c.Push(%s)", f.encode(n, "&"+args[i]))
		}
	}
}
