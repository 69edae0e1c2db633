package emit

import (
	"go/types"
	"slices"
	"strings"

	"github.com/luaweave/luaweave/bridgecatalog"
)

// A server is a Go function that Lua calls.
type server struct {
	*bridgecatalog.Signature
	declared *types.Signature // has the parameters' names
	name     string           // in messages
	callee   string           // an expression, or the name of a method of self
	self     string           // the type whose method it is, or ""
	flags    bridgecatalog.Flags
}

var bridgeFlags = map[bridgecatalog.Flags]string{bridgecatalog.Async: "@Async", bridgecatalog.ReturnsErrors: "@ReturnsErrors"}

// function returns the bridge.Function for a declared function or method.
func (f *file) function(s server, word string) string {
	serve := f.names.fresh("Serve", word)
	f.later(serverSection, func() {
		f.line("// %s lets Lua call %s.\nfunc %[1]s($c *@Cursor) {", serve, s.name)
		f.serverBody(s)
		f.line("}")
	})
	var params []string
	for v := range s.declared.Params().Variables() {
		params = append(params, v.Name())
	}
	text := f.sprintf("@NewFunction(%q, %s, %s, %s)", s.name, f.serveStub(s, s.self != ""), serve, quoted(params[leading(s.Signature):]))
	var flags []string
	for _, flag := range []bridgecatalog.Flags{bridgecatalog.Async, bridgecatalog.ReturnsErrors} {
		if s.flags&flag != 0 {
			flags = append(flags, f.sprintf(bridgeFlags[flag]))
		}
	}
	if flags != nil {
		text += ".With(" + strings.Join(flags, "|") + ")"
	}
	return text
}

// closure writes the name, the stub and the body of a function that is made anew
// for each value. With self, Lua passes something first that the body does not read.
func (f *file) closure(s server, word string, self bool) {
	variable, stub := f.names.fresh("Stub", word), f.serveStub(s, self)
	f.later(stubSection, func() { f.line("var %s = %s", variable, stub) })
	f.line("%q, %s, func($c *@Cursor) {", s.name, variable)
	f.serverBody(s)
}

// serverBody writes the statements that read the arguments, call the function, and
// push its results.
func (f *file) serverBody(s server) {
	mentioned := append(each(s.Params, func(n *bridgecatalog.Type) string { return f.typeName(n.Go) }), s.callee, s.self, f.local("c"))
	f.withParams(s.declared, mentioned, func(names []string) {
		callee, args := s.callee, slices.Clone(names)
		if s.self != "" {
			f.line("$self := @Self[%s]($c)", s.self)
			callee = f.local("self") + "." + callee
		}
		for i, n := range s.Params {
			if j := leading(s.Signature) + i; s.Variadic && j == len(args)-1 {
				f.line("%s := @Rest[%s]($c, %s)", args[j], f.typeName(n.Go), f.decoder(n))
				args[j] += "..."
			} else {
				f.read(args[j], n, f.decoder(n))
			}
		}
		f.line("$call := @GoCall($c)")
		if s.Context {
			f.line("%s := $call.Context()", args[0])
		}
		if s.Registry {
			args[leading(s.Signature)-1] = f.sprintf("@Caller($call)")
		}
		f.line("$call.Begin()")
		f.serverResults(s, callee+"("+strings.Join(args, ", ")+")")
	})
}

func (f *file) serverResults(s server, call string) {
	results, err := f.numbered("result", len(s.Results)), "nil"
	assigned := results
	if s.Err {
		err = f.local("err")
		assigned = append(slices.Clone(results), err)
	}
	if len(assigned) > 0 {
		call = strings.Join(assigned, ", ") + " := " + call
	}
	f.line("%s\n$call.End(%s)", call, err)
	for i, n := range s.Results {
		f.line("$c.Push(%s)", f.encode(n, "&"+results[i]))
	}
	if len(results) == 0 && s.flags&bridgecatalog.ReturnsErrors != 0 {
		f.line("$c.Push(@Succeeded($c))")
	}
}
