package luasource

import (
	"slices"
	"strings"

	"github.com/yuin/gopher-lua/ast"
)

var (
	builtins = strings.Fields("require setmetatable getmetatable pairs ipairs next rawget type tostring print rawequal pcall xpcall")
	// The globals that are there before any script runs, other than builtins and modules.
	standard = strings.Fields("Go _VERSION assert collectgarbage error rawlen rawset select tonumber unpack")
	// These load code that is out of sight.
	loaders = strings.Fields("load loadstring loadfile dofile")
	// These reach or replace the table of globals.
	environment = strings.Fields("_ENV getfenv setfenv module")
)

// global returns what a global may be apart from what the scripts assign to it.
func (o *Outline) global(name string) values {
	switch {
	case name == "_G":
		return values{o.globals}
	case slices.Contains(builtins, name):
		return values{builtin(name)}
	case o.hosting != nil && o.Globals[name] != nil:
		return nil
	case slices.Contains(loaders, name):
		o.raise(&o.hidden)
	case slices.Contains(environment, name):
		o.escape(values{o.globals})
	case IsBuiltIn(name) || slices.Contains(standard, name):
	case !o.settled || o.globals.fields[name] != nil:
		return nil
	}
	return values{unknown}
}

// list reads expressions, and returns the values of the first n that they give.
func (r *reader) list(exprs []ast.Expr, n int) []values {
	results := make([]values, max(n, len(exprs)))
	for i, e := range exprs {
		results[i] = r.expr(e)
	}
	if len(exprs) > 0 && isMultiple(exprs[len(exprs)-1]) {
		for i := len(exprs); i < n; i++ {
			results[i] = values{unknown}
		}
	}
	return results[:n]
}

func isMultiple(e ast.Expr) bool {
	switch e.(type) {
	case *ast.FuncCallExpr, *ast.Comma3Expr:
		return true
	}
	return false
}

// key reads the key of a table, and returns it if it is a constant string.
func (r *reader) key(e ast.Expr) string {
	if s, ok := e.(*ast.StringExpr); ok {
		return s.Value
	}
	r.escape(r.expr(e))
	return ""
}

func (r *reader) expr(expr ast.Expr) values {
	switch e := expr.(type) {
	case nil, *ast.NilExpr:
		return nil
	case *ast.TrueExpr, *ast.FalseExpr:
		return values{literal("boolean")}
	case *ast.NumberExpr:
		return values{r.number(e)}
	case *ast.StringExpr:
		return values{literal("string")}
	case *ast.FunctionExpr:
		return values{r.function(e, e.Line(), false)}
	case *ast.FuncCallExpr:
		return r.call(e)
	case *ast.IdentExpr:
		if local := r.local(e.Value); local != nil {
			return *local
		}
		if slices.Contains(builtins, e.Value) && r.globals.fields[e.Value] == nil {
			return values{builtin(e.Value)}
		}
		if r.lacking(e) {
			return values{unknown}
		}
		return r.get(values{r.globals}, e.Value)
	case *ast.AttrGetExpr:
		holders, key := r.need(e.Object), r.key(e.Key)
		r.look(e, holders, key, e.Key.Line())
		if slices.Contains(holders, unknown) && (key == "loaded" || slices.Contains(environment, key) && key != "module") {
			r.escape(values{r.globals}) // package.loaded can stand in for a script's result
		}
		return r.get(holders, key)
	case *ast.TableExpr:
		if r.tables[e] == nil {
			r.tables[e] = newTable()
		}
		t := values{r.tables[e]}
		for _, field := range e.Fields {
			r.store(t, field.Key, r.expr(field.Value))
		}
		return t
	case *ast.LogicalOpExpr:
		left, conditional := r.expr(e.Lhs), r.inner()
		conditional.guarded = true
		right := conditional.expr(e.Rhs)
		if e.Operator == "and" {
			return right
		}
		// "Lib = Lib or {}" expects that another script may have been there first.
		if r.startsAtGlobal(e.Lhs) {
			left = union(left, values{unknown})
		}
		return union(left, right)
	case *ast.RelationalOpExpr:
		r.comparison(e)
	case *ast.StringConcatOpExpr:
		r.operands(e.Lhs, e.Rhs)
	case *ast.ArithmeticOpExpr:
		r.operands(e.Lhs, e.Rhs)
	case *ast.UnaryMinusOpExpr:
		r.operands(e.Expr)
	case *ast.UnaryNotOpExpr:
		r.expr(e.Expr)
	case *ast.UnaryLenOpExpr:
		r.expr(e.Expr)
	}
	return values{unknown}
}

// operands reads what an operator may hand to a metamethod.
func (r *reader) operands(exprs ...ast.Expr) {
	for _, e := range exprs {
		r.escape(r.expr(e))
	}
}

func (r *reader) startsAtGlobal(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.IdentExpr:
		return r.local(e.Value) == nil
	case *ast.AttrGetExpr:
		return r.startsAtGlobal(e.Object)
	}
	return false
}

func (r *reader) call(e *ast.FuncCallExpr) values {
	var (
		callees, results values
		args             []values
	)
	if e.Func != nil {
		callees = r.need(e.Func)
	} else {
		self := r.need(e.Receiver)
		r.look(e, self, e.Method, e.Line())
		callees, args = r.get(self, e.Method), []values{self}
	}
	arguments := r.inner()
	if slices.Contains(callees, value(builtin("pcall"))) || slices.Contains(callees, value(builtin("xpcall"))) {
		arguments.guarded, arguments.protected = true, true
	}
	args = append(args, arguments.list(e.Args, len(e.Args))...)

	for _, callee := range callees {
		switch callee := callee.(type) {
		case *Function:
			for i, arg := range args {
				if i < len(callee.params) {
					r.add(callee.params[i], arg)
				} else if callee.Vararg {
					r.escape(arg)
				}
			}
			if n := len(e.Args); n > 0 && isMultiple(e.Args[n-1]) {
				for _, param := range callee.params[min(len(args), len(callee.params)):] {
					r.add(param, values{unknown})
				}
			}
			r.runs(&callee.results)
			results = union(results, callee.results)
		case builtin:
			results = union(results, r.callBuiltin(callee, e, append(slices.Clip(args), nil, nil)))
		default:
			if t, ok := callee.(*table); ok && t.shape != nil && t.shape.Func {
				results = union(results, r.callGo(t.shape, e, slices.Concat(args...)))
				continue
			}
			r.escape(append(slices.Concat(args...), callee))
			results = union(results, values{unknown})
		}
	}
	return results
}

// callBuiltin reads a call that has at least two args, which may be empty.
func (r *reader) callBuiltin(name builtin, e *ast.FuncCallExpr, args []values) values {
	var results values
	for _, v := range args[0] {
		t, ok := v.(*table)
		if ok && t.isCollection() && (name == "pairs" || name == "ipairs") {
			results = append(results, iterator{t})
			continue
		}
		switch {
		case name == "getmetatable" && v == literal("string"):
			r.share("string")
		case !ok:
		case name == "setmetatable":
			r.add(&t.metas, args[1])
		case name == "getmetatable":
			r.escape(t.metas)
		case name == "pairs", name == "next", name == "rawget":
			r.leak(t)
		}
	}
	switch name {
	case "require":
		return r.require(e)
	case "setmetatable":
		return args[0]
	case "pcall", "xpcall":
		r.escape(slices.Concat(args...))
	case "pairs", "ipairs":
		if r.hosting != nil && len(results) == len(args[0]) {
			return results
		}
		r.escape(results)
	}
	return values{unknown}
}

func (r *reader) require(e *ast.FuncCallExpr) values {
	var module string
	if len(e.Args) > 0 {
		module = r.key(e.Args[0])
	}
	if module == "_G" {
		return values{r.globals}
	}
	to := r.resolve(module)
	if to == nil && IsBuiltIn(module) {
		r.share(module)
		return values{unknown}
	}
	if to == nil || IsBuiltIn(module) { // then the engine decides whether the script is loaded
		r.raise(&r.hidden)
		return values{unknown}
	}
	if edge := (Require{r.chunk.Script, to, e.Line(), r.guarded}); !slices.Contains(r.chunk.requires, edge) {
		r.chunk.requires = append(r.chunk.requires, edge)
	}
	r.runs(&r.Outline.chunk(to).results)
	results := r.read(to).results
	if r.settled && len(results) == 0 { // it may fill package.loaded, as module does
		return values{unknown}
	}
	return results
}
