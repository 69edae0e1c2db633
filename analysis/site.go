package analysis

import (
	"fmt"
	"go/ast"
	"go/types"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/luaweave/luaweave/bridgecatalog"
	"github.com/luaweave/luaweave/internal/script"
	"github.com/luaweave/luaweave/internal/spell"
	"github.com/luaweave/luaweave/internal/tool/luasource"
)

func (c *checker) checkSites() {
	for _, d := range c.all(string(Invoke), string(Run), string(Config)) {
		decl := d.on.(*ast.FuncDecl)
		fn, ok := c.TypesInfo.Defs[decl.Name].(*types.Func)
		if !ok {
			continue // redeclared, which the compiler reports
		}
		s := &Site{
			Decl: c.decl(d.file, decl.Name.Pos()), Syntax: decl, Func: fn,
			Kind: SiteKind(d.name), Module: d.args[0].text, ModuleParam: -1, MethodParam: -1, directive: d,
			Flags: d.flags, JSON: d.has("-json"), Raise: d.has("-raise"), Strict: d.has("-strict"),
		}
		// Each check runs, so that one pass reports every fault.
		shape, module, method := c.checkShape(s), c.checkModule(s), c.checkMethod(s)
		signature := !isGeneric(fn) && c.checkSignature(s)
		if module && method {
			c.bound = append(c.bound, s)
		}
		if shape && module && method && signature {
			s.stampSite()
			c.result.Sites = append(c.result.Sites, s)
		}
	}
}

// isChunk reports whether the site runs a file and calls no function in it.
func (s *Site) isChunk() bool { return len(s.directive.args) == 1 }

// TakesScript reports whether a *siteregistry.Script stands for the module.
func (s *Site) TakesScript() bool {
	return s.ModuleParam >= 0 && bridgecatalog.IsScript(s.Func.Signature().Params().At(s.ModuleParam).Type())
}

func (s *Site) stampSite() {
	var graph bridgecatalog.Graph
	graph.AddSignature(s.Signature)
	details := []string{s.Module, fmt.Sprint(s.ModuleParam, s.MethodParam, s.Raise, s.Strict, s.AsJSON, s.TakesScript()), s.Method}
	if s.JSON {
		details = append(details, "-json")
	}
	if s.isChunk() {
		details = append(details, s.Params...)
	}
	s.stamp(string(s.Kind)+" "+s.Func.Name(), &graph, details...)
}

func (c *checker) checkShape(s *Site) bool {
	decl, ok := s.Syntax, true
	refuse := func(at analysis.Range, what string, fixes ...analysis.SuggestedFix) {
		c.report("", at, fmt.Sprintf("%s: a //lua:%s function cannot %s", decl.Name.Name, s.Kind, what), fixes...)
		ok = false
	}
	if decl.Recv != nil {
		refuse(decl.Recv, "have a receiver")
	} else if name := decl.Name.Name; name == "_" || name == "init" || name == "main" && c.Pkg.Name() == "main" {
		refuse(decl.Name, "be named "+name)
	}
	if decl.Type.TypeParams != nil {
		refuse(decl.Type.TypeParams, "have type parameters")
	}
	if decl.Body != nil {
		var fixes []analysis.SuggestedFix
		if isPlaceholder(decl.Body) {
			fixes = append(fixes, replace("Remove the body", span{decl.Type.End(), decl.End()}, ""))
		}
		refuse(span{decl.Body.Lbrace, decl.Body.Lbrace + 1}, "have a body", fixes...)
	}
	return ok
}

// isPlaceholder reports whether a body is empty or only panics.
func isPlaceholder(body *ast.BlockStmt) bool {
	if len(body.List) != 1 {
		return len(body.List) == 0
	}
	stmt, ok := body.List[0].(*ast.ExprStmt)
	if !ok {
		return false
	}
	call, ok := stmt.X.(*ast.CallExpr)
	return ok && types.ExprString(call.Fun) == "panic"
}

func (c *checker) checkModule(s *Site) bool {
	arg, name := s.directive.args[0], s.Func.Name()
	switch {
	case s.Module == "":
		c.errorf(arg, "%s: the module is empty", name)
	case isParameter(s.Module):
		s.ModuleParam = c.findParameter(s, arg, "module")
		return s.ModuleParam >= 0
	case strings.ContainsAny(s.Module, "{}"):
		c.errorf(arg, "%s: module %q: {name} must be the whole module", name, s.Module)
	case script.Paths(s.Module) == nil:
		c.errorf(arg, "%s: module %q is neither a require name nor a path to a .lua file inside the scripts", name, s.Module)
	default:
		return true
	}
	return false
}

func isParameter(text string) bool {
	return strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}")
}

// findParameter returns the index of the parameter that an argument such as {name}
// says is the module or the function. If there is none, it reports why and returns -1.
func (c *checker) findParameter(s *Site, arg argument, what string) int {
	param, params, want := arg.text[1:len(arg.text)-1], s.Func.Signature().Params(), "a string"
	if what == "module" {
		want = "a string or a *siteregistry.Script"
	}
	var candidates []string
	for i := range params.Len() {
		v := params.At(i)
		basic, ok := v.Type().Underlying().(*types.Basic)
		fits := ok && basic.Kind() == types.String || what == "module" && bridgecatalog.IsScript(v.Type())
		switch {
		case v.Name() == "" || v.Name() == "_":
		case v.Name() == param && i == s.ModuleParam:
			c.errorf(arg, "%s: parameter %s cannot name both the module and the function", s.Func.Name(), param)
			return -1
		case v.Name() == param && fits:
			return i
		case v.Name() == param:
			c.errorf(arg, "%s: parameter %s names the %s, so it must be %s, not %s",
				s.Func.Name(), param, what, want, types.TypeString(v.Type(), shortNames(c.Pkg)))
			return -1
		case fits:
			candidates = append(candidates, v.Name())
		}
	}
	var fixes []analysis.SuggestedFix
	if near := spell.Nearest(param, candidates); near != "" {
		fixes = respell(arg, "{"+near+"}")
	}
	c.report("", arg, fmt.Sprintf("%s has no parameter %q%s", s.Func.Name(), param, spell.Hint(param, candidates)), fixes...)
	return -1
}

func (c *checker) checkMethod(s *Site) bool {
	if s.isChunk() {
		return true
	}
	arg := s.directive.args[1]
	path, ok := script.ParseMethod(arg.text)
	switch {
	case arg.text == "":
		c.errorf(arg, "%s: the method is empty", s.Func.Name())
	case isParameter(arg.text):
		s.Method, s.MethodParam = arg.text, c.findParameter(s, arg, "function")
		return s.MethodParam >= 0
	case strings.ContainsAny(arg.text, "{}"):
		c.errorf(arg, "%s: method %q: {name} must be the whole method", s.Func.Name(), arg.text)
	case s.Kind == Run && (!ok || path.Self || len(path.Path) > 1):
		c.errorf(arg, "%s: //lua:run calls a global function, so %q must be one name", s.Func.Name(), arg.text)
	case !ok:
		c.errorf(arg, "%s: malformed method %q; want f, a.b.f, :f or a:f", s.Func.Name(), arg.text)
	default:
		s.Method, s.Path = arg.text, path
		return true
	}
	return false
}

func (c *checker) checkSignature(s *Site) bool {
	sig := s.Func.Signature()
	var (
		params   []*types.Var
		index    []int // of each of params in sig
		variadic = sig.Variadic() && !s.isChunk()
		ok       = true
	)
	for i := range sig.Params().Len() {
		v := sig.Params().At(i)
		switch t := v.Type(); {
		case i == s.ModuleParam || i == s.MethodParam:
			continue
		case bridgecatalog.IsContext(t):
			if i > 0 && len(params) == 0 {
				c.errorf(fieldAt(s.Syntax.Type.Params, i), "%s: context.Context must be the first parameter", s.Func.Name())
				ok = false
			}
		case bridgecatalog.IsRegistry(t):
			if i > len(params) && s.Params == nil {
				c.errorf(fieldAt(s.Syntax.Type.Params, i), "%s: the *siteregistry.Registry must be the first parameter, after any context", s.Func.Name())
				ok = false
			}
		default:
			s.Params, s.Indexes = append(s.Params, v.Name()), append(s.Indexes, i)
			ok = (!s.isChunk() || c.checkGlobal(s, i)) && ok
			v = c.asJSON(s, i, variadic && i == sig.Params().Len()-1)
		}
		params, index = append(params, v), append(index, i)
	}
	passed := types.NewSignatureType(nil, nil, nil, types.NewTuple(params...), sig.Results(), variadic)
	node, faults := c.catalog.Signature(passed, bridgecatalog.ToLua)
	for _, f := range faults {
		if f.Param >= 0 {
			f.Param = index[f.Param]
		}
	}
	c.reportFaults(s.Func.Name(), s.Func, s.Syntax.Type, nil, faults)
	s.Signature = node
	return faults == nil && c.checkResults(s) && ok
}

// asJSON returns parameter i as the catalog is to see it. What encoding/json
// converts is an any there, since it need not follow the catalog's rules.
func (c *checker) asJSON(s *Site, i int, variadic bool) *types.Var {
	v, stand := s.Func.Signature().Params().At(i), types.Universe.Lookup("any").Type()
	t := v.Type()
	if variadic {
		t, stand = t.(*types.Slice).Elem(), types.NewSlice(stand)
	}
	if !s.JSON {
		return v
	}
	switch c.catalog.Peek(t).For(bridgecatalog.ToLua).Kind {
	case bridgecatalog.Bytes, bridgecatalog.Slice, bridgecatalog.Array, bridgecatalog.Map, bridgecatalog.Struct,
		bridgecatalog.Pointer, bridgecatalog.Any, bridgecatalog.ObjectValue:
		s.AsJSON = append(s.AsJSON, i)
		return types.NewParam(v.Pos(), v.Pkg(), v.Name(), stand)
	}
	return v
}

// checkResults checks what a config file's site returns, and the flags that are about results.
func (c *checker) checkResults(s *Site) bool {
	sig, problem := s.Signature, ""
	switch {
	case s.Kind == Config && (len(sig.Results) != 1 || sig.Iter):
		problem = "a //lua:config function needs one result for the settings, and may have an error after it"
	case s.Strict && len(sig.Results) == 0:
		problem = "-strict is about results, and there are none"
	default:
		return true
	}
	c.errorf(s.Syntax.Name, "%s: %s", s.Func.Name(), problem)
	return false
}

// checkGlobal checks that parameter i of a bare chunk's site can be a Lua global.
func (c *checker) checkGlobal(s *Site, i int) bool {
	at := fieldAt(s.Syntax.Type.Params, i)
	switch name := s.Func.Signature().Params().At(i).Name(); {
	case name == "" || name == "_":
		c.errorf(at, "%s: parameter %d needs a name, since the script gets it as a global", s.Func.Name(), i+1)
	case !luasource.IsName(name):
		c.errorf(at, "%s: the script gets parameter %s as a global, but that is not a name in Lua", s.Func.Name(), name)
	default:
		return true
	}
	return false
}

// reportFaults reports the faults of fn's signature at the parts of its syntax
// that cause them, or with no syntax at the fallback.
func (c *checker) reportFaults(name string, fn *types.Func, syntax *ast.FuncType, fallback analysis.Range, faults []*bridgecatalog.Fault) {
	for _, f := range faults {
		at := fallback
		if syntax != nil && f.Param >= 0 {
			at = fieldAt(syntax.Params, f.Param)
		} else if syntax != nil {
			at = fieldAt(syntax.Results, f.Result)
		}
		c.errorf(at, "%s: %s", name, bridgecatalog.Explain(fn.Signature(), f))
	}
}

// fieldAt returns the range of the parameter or result with index i.
func fieldAt(list *ast.FieldList, i int) analysis.Range {
	var ranges []analysis.Range
	for _, field := range list.List {
		if field.Names == nil {
			ranges = append(ranges, field)
		}
		for _, name := range field.Names {
			ranges = append(ranges, span{name.Pos(), field.End()})
		}
	}
	return ranges[i]
}
