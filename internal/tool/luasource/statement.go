package luasource

import (
	"slices"

	"github.com/yuin/gopher-lua/ast"
)

// A reader goes once through a block, and adds what it finds to the Outline. An
// inner block gets a copy, so its locals and its guard end with it.
type reader struct {
	*Outline
	chunk     *chunk
	scope     *scope
	results   *values // of the function or chunk being read
	guarded   bool
	protected bool
}

// A scope is one local variable, and those that were in scope before it.
type scope struct {
	name   string
	values *values
	outer  *scope
}

func (r *reader) declare(name string, declaration ast.PositionHolder, index int) *values {
	key := localKey{declaration, index}
	if r.locals[key] == nil {
		r.locals[key] = new(values)
	}
	r.scope = &scope{name, r.locals[key], r.scope}
	return r.locals[key]
}

func (r *reader) local(name string) *values {
	for s := r.scope; s != nil; s = s.outer {
		if s.name == name {
			return s.values
		}
	}
	return nil
}

func (r *reader) inner() *reader {
	inner := *r
	return &inner
}

// block reads statements, and reports whether one of them may return.
func (r *reader) block(stmts []ast.Stmt) (returns bool) {
	for _, stmt := range stmts {
		if r.statement(stmt) {
			returns, r.guarded = true, true
		}
	}
	return returns
}

func (r *reader) statement(stmt ast.Stmt) (returns bool) {
	switch s := stmt.(type) {
	case *ast.LocalAssignStmt:
		r.localAssignment(s)
	case *ast.AssignStmt:
		for i, vs := range r.list(s.Rhs, len(s.Lhs)) {
			r.assign(s.Lhs[i], vs)
		}
	case *ast.FuncDefStmt:
		if s.Name.Func != nil {
			r.assign(s.Name.Func, values{r.function(s.Func, s.Line(), false)})
		} else {
			r.set(r.expr(s.Name.Receiver), s.Name.Method, values{r.function(s.Func, s.Line(), true)})
		}
	case *ast.FuncCallStmt:
		r.expr(s.Expr)
	case *ast.ReturnStmt:
		for i, e := range s.Exprs {
			if i == 0 {
				first := r.expr(e)
				r.add(r.results, first)
				r.offer(first)
			} else {
				r.escape(r.expr(e))
			}
		}
		return true
	case *ast.DoBlockStmt:
		return r.inner().block(s.Stmts)
	case *ast.IfStmt:
		r.expr(s.Condition)
		then, otherwise := r.inner(), r.inner()
		then.guarded, otherwise.guarded = true, true
		returns = then.block(s.Then)
		return otherwise.block(s.Else) || returns
	case *ast.WhileStmt:
		r.expr(s.Condition)
		return r.inner().block(s.Stmts)
	case *ast.RepeatStmt:
		body := r.inner()
		returns = body.block(s.Stmts)
		body.expr(s.Condition)
	case *ast.NumberForStmt:
		r.list([]ast.Expr{s.Init, s.Limit, s.Step}, 0)
		body := r.inner()
		r.add(body.declare(s.Name, s, 0), values{literal("number")})
		return body.block(s.Stmts)
	case *ast.GenericForStmt:
		body, elems := r.inner(), r.iterate(s.Exprs)
		for i, name := range s.Names {
			if local := body.declare(name, s, i); i == 1 {
				r.add(local, elems)
			} else {
				r.add(local, values{unknown})
			}
		}
		return body.block(s.Stmts)
	}
	return returns
}

// iterate reads the expressions of a generic for, and returns the values of its
// second variable.
func (r *reader) iterate(exprs []ast.Expr) (elems values) {
	for _, e := range exprs {
		for _, v := range r.expr(e) {
			if it, ok := v.(iterator); ok && !it.open {
				elems = union(elems, it.elems)
			} else {
				r.escape(values{v})
				elems = union(elems, values{unknown})
			}
		}
	}
	if r.hosting == nil {
		return values{unknown}
	}
	return elems
}

func (r *reader) localAssignment(s *ast.LocalAssignStmt) {
	if len(s.Names) == 1 && len(s.Exprs) == 1 {
		if f, ok := s.Exprs[0].(*ast.FunctionExpr); ok {
			// Only "local function f", in whose body f is in scope, has a last line.
			if s.LastLine() != 0 {
				r.declare(s.Names[0], s, 0)
			}
			defined := values{r.function(f, s.Line(), false)}
			r.add(r.declare(s.Names[0], s, 0), defined)
			r.chunk.localFunctions[s.Names[0]] = true
			return
		}
	}
	for i, vs := range r.list(s.Exprs, len(s.Names)) {
		r.add(r.declare(s.Names[i], s, i), vs)
		if s.Names[i] == "_ENV" {
			r.changeEnvironment(vs)
		}
	}
}

// changeEnvironment records that global names may mean the fields of other tables.
func (r *reader) changeEnvironment(to values) {
	r.escape(append(slices.Clip(to), r.globals))
}

func (r *reader) assign(target ast.Expr, vs values) {
	switch target := target.(type) {
	case *ast.IdentExpr:
		if local := r.local(target.Value); local != nil {
			r.add(local, vs)
		} else {
			r.set(values{r.globals}, target.Value, vs)
		}
		if target.Value == "_ENV" {
			r.changeEnvironment(vs)
		}
	case *ast.AttrGetExpr:
		r.store(r.need(target.Object), target.Key, vs)
	}
}

// store records holder[key] = vs. A nil key is the next position in a constructor.
func (r *reader) store(holders values, key ast.Expr, vs values) {
	if _, numeric := key.(*ast.NumberExpr); numeric || key == nil {
		r.escape(vs) // no method is named by a number, so the holders stay closed
		r.set(slices.DeleteFunc(slices.Clone(holders), func(v value) bool {
			t, ok := v.(*table)
			return !ok || !t.isCollection()
		}), "", vs)
	} else {
		r.write(holders, key)
		r.set(holders, r.key(key), vs)
	}
}

// function reads a function that starts on the line.
func (r *reader) function(e *ast.FunctionExpr, line int, method bool) *Function {
	f := r.functions[e]
	if f == nil {
		f = &Function{Script: r.chunk.Script, Line: line, Params: e.ParList.Names, Vararg: e.ParList.HasVargs, alone: true, syntax: e}
		if method {
			f.Params = append([]string{"self"}, f.Params...)
		}
		f.params = make([]*values, len(f.Params))
		r.functions[e] = f
		if other := r.chunk.functionsAt[line]; other != nil {
			f.alone, other.alone = false, false
		}
		r.chunk.functionsAt[line] = f
	}
	body := r.inner()
	body.results = &f.results
	for i, name := range f.Params {
		f.params[i] = body.declare(name, e, i)
		r.add(f.params[i], r.passed(f, i))
		if name == "_ENV" {
			r.changeEnvironment(*f.params[i])
		}
	}
	body.block(e.Stmts)
	if f.escaped {
		r.escape(f.results)
	}
	return f
}
