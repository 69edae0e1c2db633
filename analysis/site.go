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
	for _, d := range c.all(string(Invoke), string(Run)) {
		decl := d.on.(*ast.FuncDecl)
		fn, ok := c.TypesInfo.Defs[decl.Name].(*types.Func)
		if !ok {
			continue // redeclared, which the compiler reports
		}
		s := &Site{
			Decl: c.decl(d.file, decl.Name.Pos()), Syntax: decl, Func: fn,
			Kind: SiteKind(d.name), Module: d.args[0].text, ModuleParam: -1, directive: d,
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

func (s *Site) stampSite() {
	var graph bridgecatalog.Graph
	graph.AddSignature(s.Signature)
	details := []string{s.Module, fmt.Sprint(s.ModuleParam), s.Method}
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
	param, opened := strings.CutPrefix(s.Module, "{")
	param, closed := strings.CutSuffix(param, "}")
	switch {
	case s.Module == "":
		c.errorf(arg, "%s: the module is empty", name)
	case opened && closed:
		return c.checkModuleParam(s, param)
	case strings.ContainsAny(s.Module, "{}"):
		c.errorf(arg, "%s: module %q: {name} must be the whole module", name, s.Module)
	case script.Paths(s.Module) == nil:
		c.errorf(arg, "%s: module %q is neither a require name nor a path to a .lua file inside the scripts", name, s.Module)
	default:
		return true
	}
	return false
}

func (c *checker) checkModuleParam(s *Site, param string) bool {
	arg, params := s.directive.args[0], s.Func.Signature().Params()
	var strs []string
	for i := range params.Len() {
		v := params.At(i)
		basic, ok := v.Type().Underlying().(*types.Basic)
		isString := ok && basic.Kind() == types.String
		switch {
		case v.Name() == "" || v.Name() == "_":
		case v.Name() == param && isString:
			s.ModuleParam = i
			return true
		case v.Name() == param:
			c.errorf(arg, "%s: parameter %s names the module, so it must be a string, not %s",
				s.Func.Name(), param, types.TypeString(v.Type(), shortNames(c.Pkg)))
			return false
		case isString:
			strs = append(strs, v.Name())
		}
	}
	var fixes []analysis.SuggestedFix
	if near := spell.Nearest(param, strs); near != "" {
		fixes = respell(arg, "{"+near+"}")
	}
	c.report("", arg, fmt.Sprintf("%s has no parameter %q%s", s.Func.Name(), param, spell.Hint(param, strs)), fixes...)
	return false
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
		params []*types.Var
		index  []int // of each of params in sig
		ok     = true
	)
	for i := range sig.Params().Len() {
		v := sig.Params().At(i)
		if i == s.ModuleParam {
			continue
		}
		if !bridgecatalog.IsContext(v.Type()) {
			s.Params = append(s.Params, v.Name())
			ok = (!s.isChunk() || c.checkGlobal(s, i)) && ok
		} else if i > 0 && len(params) == 0 {
			c.errorf(fieldAt(s.Syntax.Type.Params, i), "%s: context.Context must be the first parameter", s.Func.Name())
			ok = false
		}
		params, index = append(params, v), append(index, i)
	}
	passed := types.NewSignatureType(nil, nil, nil, types.NewTuple(params...), sig.Results(), sig.Variadic() && !s.isChunk())
	node, faults := c.catalog.Signature(passed, bridgecatalog.ToLua)
	for _, f := range faults {
		if f.Param >= 0 {
			f.Param = index[f.Param]
		}
	}
	c.reportFaults(s.Func.Name(), s.Func, s.Syntax.Type, nil, faults)
	s.Signature = node
	return ok && faults == nil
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
