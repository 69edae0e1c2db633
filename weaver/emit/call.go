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
	stub := f.callStub(s, user)
	bridge := f.declare(key{role: "Call", signature: s}, f.signatureWord(s.Go), bridgeSection, func(name string) {
		f.writeCall(name, s, stub)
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

func (f *file) writeCall(name string, s *bridgecatalog.Signature, stub string) {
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

	// The results are named only to be zero when a failure unwinds the function.
	results := f.numbered("r", len(s.Results))
	resultTypes := each(s.Results, func(n *bridgecatalog.Type) string { return f.typeName(n.Go) })
	if s.Err {
		named := append(each(resultTypes, func(t string) string { return "_ " + t }), f.sprintf("$err %s", f.typeName(s.Go.Results().At(len(results)).Type())))
		f.line("func %s(%s) (%s) {", name, params, strings.Join(named, ", "))
		f.line("$c, $err := @Begin(%s, $target)\nif $err != nil {\nreturn\n}\ndefer $c.End(&$err)", ctx)
	} else {
		f.line("func %s(%s) (%s) {", name, params, strings.Join(resultTypes, ", "))
		f.line("$c := @MustBegin(%s, $target)\ndefer $c.End(nil)", ctx)
	}
	f.pushArguments(s, args)
	f.line("$c.Invoke(&%s)", stub)
	if s.Err {
		f.line("$c.Outcome(%d)", len(results))
	}
	for i, n := range s.Results {
		f.line("var %s %s", results[i], resultTypes[i])
		f.line("%s", f.decode(n, f.sprintf("$c.Result(%d)", i), "&"+results[i]))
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

// server returns the bridge by which Lua calls a Go function of a signature.
func (f *file) server(s *bridgecatalog.Signature) string {
	return f.declare(key{role: "Serve", signature: s}, f.signatureWord(s.Go), bridgeSection, func(name string) {
		f.line("func %s($c *@Call, $f func%s) {", name, f.funcType(s.Go, nil))
		args := f.numbered("a", len(s.Params))
		for i, n := range s.Params {
			if s.Variadic && i == len(s.Params)-1 {
				f.line("%s := @Rest[%s]($c, %d, %s)", args[i], f.typeName(n.Go), i, f.decoder(n))
				args[i] += "..."
			} else {
				f.line("var %s %s", args[i], f.typeName(n.Go))
				f.line("%s", f.decode(n, f.sprintf("$c.Argument(%d)", i), "&"+args[i]))
			}
		}
		if s.Context {
			args = slices.Insert(args, 0, f.sprintf("$c.Context()"))
		}
		results, err := f.numbered("r", len(s.Results)), "nil"
		assigned := results
		if s.Err {
			err = f.local("err")
			assigned = append(slices.Clone(results), err)
		}
		if call := f.sprintf("$f(%s)", strings.Join(args, ", ")); len(assigned) > 0 {
			f.line("%s := %s", strings.Join(assigned, ", "), call)
		} else {
			f.line("%s", call)
		}
		f.line("$c.Return(%s)", err)
		for i, n := range s.Results {
			f.line("$c.Push(%s)", f.encode(n, "&"+results[i]))
		}
		f.line("}")
	})
}

// served returns the arguments of bridge.NewFunction or NewCallback, for the Go
// function that the expression callee gives. With self, Lua passes that first.
func (f *file) served(s *bridgecatalog.Signature, name string, self bool, callee string) string {
	return f.sprintf("%q, &%s, func($c *@Call) {\n%s($c, %s)\n}", name, f.serveStub(s, self, name), f.server(s), callee)
}
