package emit

import (
	"slices"
	"strings"

	"github.com/luaweave/luaweave/bridgecatalog"
)

// served returns the arguments of bridge.NewFunction or NewCallback, for the Go
// function that the expression callee gives. With self, Lua passes that first.
func (f *file) served(s *bridgecatalog.Signature, name string, self bool, callee string) string {
	return f.servedAs(serveRole, s, name, self, callee)
}

func (f *file) servedAs(role string, s *bridgecatalog.Signature, name string, self bool, callee string) string {
	stub := f.serveStub(s, self, name)
	bridge := f.declare(key{role: role, signature: s}, f.signatureWord(s.Go), bridgeSection, func(name string) {
		f.writeServer(name, s, role == origRole)
	})
	return f.sprintf("%q, &%s, func($c *@Call) {\n%s($c, %s)\n}", name, stub, bridge, callee)
}

// writeServer writes the bridge by which Lua calls a Go function of a signature.
func (f *file) writeServer(name string, s *bridgecatalog.Signature, orig bool) {
	f.line("func %s($c *@Call, $f func%s) {", name, f.funcType(s.Go, nil))
	args, rest := f.numbered("a", len(s.Params)), "Rest"
	if orig {
		rest = "UnchangedRest"
	}
	for i, n := range s.Params {
		if s.Variadic && i == len(s.Params)-1 {
			f.line("%s := @%s[%s]($c, %d, %s)", args[i], rest, f.typeName(n.Go), i, f.decoder(n))
			args[i] += "..."
		} else {
			f.read(args[i], n, "Argument", i, orig)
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
	if orig && s.Err {
		f.line("$c.ReturnOriginals(%s, %s)", err, pointers(results))
	} else {
		f.line("$c.Return(%s)", err)
	}
	for i, n := range s.Results {
		f.line("$c.Push(%s)", f.encode(n, "&"+results[i]))
	}
	if orig {
		f.line("$c.PushOriginals(%s)", pointers(results))
	}
	f.line("}")
}
