package call

import (
	"cmp"
	"fmt"
	"slices"
	"weak"

	"github.com/luaweave/luaweave/internal/runtime/convert"
	"github.com/luaweave/luaweave/internal/runtime/engine"
	"github.com/luaweave/luaweave/internal/runtime/program"
	"github.com/luaweave/luaweave/internal/runtime/scripts"
	"github.com/luaweave/luaweave/internal/script"
)

// A binding is a site with what its parameters say, which together resolve to a
// Lua function.
type binding struct {
	site     *program.Site
	module   string
	function string
	script   uint64 // the number of the Script that stands for the module, if any
}

func (b binding) label() Label { return Label{b.module, b.function} }

func compareBindings(a, b binding) int {
	return cmp.Or(cmp.Compare(a.module, b.module), cmp.Compare(a.function, b.function))
}

// resolve finds a binding's function and keeps it. To verify a run, it runs the
// file and looks for the function, which is otherwise left to each call.
func (call *Invocation) resolve(b binding, given *Script, verify bool) (ref *engine.Ref, err error) {
	err = call.Try(func() {
		if b.site.TakesFunction && b.function == "" {
			call.Abort(Wrap(call.label(), Missing("the name of the function is empty")))
		}
		if b.site.Run {
			ref = call.resolveRun(b, given, verify)
		} else {
			ref = call.resolveInvoke(b, given)
		}
	})
	return ref, cmp.Or(err, call.settle())
}

// find asks one of the prelude's resolvers for a function.
func (call *Invocation) find(resolver string, push func()) (ref *engine.Ref) {
	call.Ask(call.Prelude(resolver), &convert.Shallow, func() {
		call.PushVersion()
		push()
	}, func() {
		if ref = absent; !call.IsNil(call.At(0)) {
			ref = call.Keep(call.At(0))
		}
	})
	return ref
}

func (call *Invocation) resolveRun(b binding, given *Script, verify bool) *engine.Ref {
	in, s := call.instance, b.site
	var compiled *scripts.Script
	if given != nil {
		compiled = given.compiled
	} else {
		var err error
		if compiled, err = in.version.Library.Find(call.stop, b.module, scripts.Lifetime(s.Module != "")); compiled == nil {
			call.Abort(Wrap(call.label(), cmp.Or[error](err, missingModule(b.module))))
		}
	}
	if verify {
		call.scope = in.vm.newScope()
	}
	ref := call.find("runs.runner", func() {
		pushScript(&call.Cursor, compiled)
		call.Push(call.String(b.function))
		call.Push(call.Strings(s.Globals))
		call.Push(call.Bool(s.Config))
		call.Push(call.Bool(verify))
	})
	switch {
	case s.IsFixed():
		in.keepSite(s, ref)
		in.version.note(b, 0)
	case given != nil:
		in.runs.Put(b, cachedRun{ref, weak.Make(given)}, compiled.Weight())
		in.vm.compiled = true
	default:
		if in.runs.Put(b, cachedRun{ref: ref}, compiled.Weight()); b.function != "" && !s.TakesFunction {
			in.version.note(b, compiled.Weight())
		}
	}
	return ref
}

func (call *Invocation) resolveInvoke(b binding, given *Script) *engine.Ref {
	in, s := call.instance, b.site
	var module *compiledModule
	if given != nil {
		module = call.moduleOf(given)
	}
	pushName := func() {
		if module != nil {
			call.Push(in.vm.lua.Ref(module.table))
		} else {
			call.Push(call.String(b.module))
		}
	}
	var ref *engine.Ref
	if s.Lower != "" {
		ref = call.find("interfaces.method", func() {
			pushName()
			pushMethod(&call.Cursor, s)
		})
	} else {
		method, ok := script.ParseMethod(b.function)
		if !ok {
			call.Abort(Wrap(call.label(), Missing(fmt.Sprintf("%.200q is not the name of a function; want f, a.b.f, :f or a:f", b.function))))
		}
		ref = call.find("invoke.invoker", func() {
			pushName()
			call.Push(call.Strings(method.Path))
			call.Push(call.Bool(method.Self))
			call.Push(call.Bool(s.Module != ""))
			if call.Push(call.Bool(program.HasHooks())); s.TakesFunction {
				call.Push(call.String(hooksFor(s)))
			}
		})
	}
	switch {
	case module != nil:
		module.functions[b] = ref
		return ref
	case s.IsFixed():
		in.keepSite(s, ref)
	case in.bound == nil:
		in.bound = map[binding]*engine.Ref{b: ref}
	default:
		in.bound[b] = ref
	}
	in.version.note(b, 0)
	return ref
}

func (in *instance) keepSite(s *program.Site, ref *engine.Ref) {
	n := s.Numbered()
	if n >= len(in.sites) {
		in.sites = slices.Grow(in.sites, n+1-len(in.sites))[:n+1]
	}
	in.sites[n] = ref
}

func (call *Invocation) moduleOf(given *Script) *compiledModule {
	in := call.instance
	if in.compiled[given.number] == nil {
		module := &compiledModule{script: weak.Make(given), functions: map[binding]*engine.Ref{}}
		call.Consult(call.Prelude("modules.unlisted"), &convert.Shallow,
			func() { pushScript(&call.Cursor, given.compiled) },
			func() { module.table = call.Keep(call.Next()) })
		if in.compiled == nil {
			in.compiled = map[uint64]*compiledModule{}
		}
		in.compiled[given.number], in.vm.compiled = module, true
	}
	return in.compiled[given.number]
}
