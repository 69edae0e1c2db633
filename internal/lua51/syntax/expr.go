package syntax

import "github.com/yuin/gopher-lua/ast"

const unaryPrecedence = 7

// precedence returns 0 for a token that is not a binary operator.
func precedence(kind string) int {
	switch kind {
	case "or":
		return 1
	case "and":
		return 2
	case "<", ">", "<=", ">=", "==", "~=":
		return 3
	case "..":
		return 4
	case "+", "-":
		return 5
	case "*", "/", "%":
		return 6
	case "^":
		return unaryPrecedence + 1
	}
	return 0
}

func (p *parser) exprList() []ast.Expr {
	list := []ast.Expr{p.expr()}
	for p.accept(",") {
		list = append(list, p.expr())
	}
	return list
}

func (p *parser) expr() ast.Expr { return p.exprAbove(0) }

// exprAbove reads an expression whose operators bind more tightly than limit.
func (p *parser) exprAbove(limit int) ast.Expr {
	outer := p.enter()
	line := p.tok.line
	e := p.operand()
	for precedence(p.tok.kind) > limit {
		op := p.advance().kind
		rightLimit := precedence(op)
		if op == ".." || op == "^" {
			rightLimit--
		}
		e = span(p, line, binary(op, e, p.exprAbove(rightLimit)))
		p.link()
	}
	p.leave(outer)
	return e
}

func binary(op string, left, right ast.Expr) ast.Expr {
	switch op {
	case "and", "or":
		return &ast.LogicalOpExpr{Operator: op, Lhs: left, Rhs: right}
	case "..":
		return &ast.StringConcatOpExpr{Lhs: left, Rhs: right}
	case "<", ">", "<=", ">=", "==", "~=":
		return &ast.RelationalOpExpr{Operator: op, Lhs: left, Rhs: right}
	}
	return &ast.ArithmeticOpExpr{Operator: op, Lhs: left, Rhs: right}
}

func (p *parser) operand() ast.Expr {
	first := p.tok
	if first.kind == "..." && !p.vararg {
		p.errorf("cannot use '...' outside a vararg function")
	}
	var e ast.Expr
	switch {
	case p.accept(kindNumber):
		e = &ast.NumberExpr{Value: first.value}
	case p.accept(kindString):
		e = &ast.StringExpr{Value: first.value}
	case p.accept("nil"):
		e = &ast.NilExpr{}
	case p.accept("true"):
		e = &ast.TrueExpr{}
	case p.accept("false"):
		e = &ast.FalseExpr{}
	case p.accept("..."):
		e = &ast.Comma3Expr{}
	case p.accept("not"):
		e = &ast.UnaryNotOpExpr{Expr: p.exprAbove(unaryPrecedence)}
	case p.accept("-"):
		e = &ast.UnaryMinusOpExpr{Expr: p.exprAbove(unaryPrecedence)}
	case p.accept("#"):
		e = &ast.UnaryLenOpExpr{Expr: p.exprAbove(unaryPrecedence)}
	case p.accept("function"):
		return p.functionBody(p.tok.line)
	case first.kind == "{":
		return p.table()
	default:
		e, _ = p.suffixed()
		return e
	}
	return span(p, first.line, e)
}

func (p *parser) variable() ast.Expr {
	line := p.tok.line
	return span(p, line, &ast.IdentExpr{Value: p.identifier()})
}

func (p *parser) fieldName() ast.Expr {
	line := p.tok.line
	return span(p, line, &ast.StringExpr{Value: p.identifier()})
}

// suffixed reads a name or an expression in parentheses, with the indexes and
// calls that follow. It reports whether the result is just the parentheses.
func (p *parser) suffixed() (e ast.Expr, parenthesized bool) {
	first := p.tok
	switch {
	case first.kind == kindName:
		e = p.variable()
	case p.accept("("):
		e, parenthesized = p.expr(), true
		p.expectClosing(")", first)
		switch e := e.(type) {
		case *ast.FuncCallExpr:
			e.AdjustRet = true
		case *ast.Comma3Expr:
			e.AdjustRet = true
		}
	default:
		p.errorf("unexpected symbol")
	}
	for ; ; parenthesized = false {
		switch {
		case p.accept("."):
			e = span(p, first.line, &ast.AttrGetExpr{Object: e, Key: p.fieldName()})
		case p.accept("["):
			key := p.expr()
			p.expect("]")
			e = span(p, first.line, &ast.AttrGetExpr{Object: e, Key: key})
		case p.accept(":"):
			e = p.call(&ast.FuncCallExpr{Receiver: e, Method: p.identifier()})
		case p.tok.kind == "(" || p.tok.kind == "{" || p.tok.kind == kindString:
			e = p.call(&ast.FuncCallExpr{Func: e})
		default:
			return e, parenthesized
		}
		p.link()
	}
}

func (p *parser) call(call *ast.FuncCallExpr) ast.Expr {
	opener := p.tok
	switch opener.kind {
	case "{", kindString:
		call.Args = []ast.Expr{p.operand()}
	case "(":
		if opener.line != p.lastLine {
			p.errorf("ambiguous syntax (function call x new statement)")
		}
		if p.advance(); p.tok.kind != ")" {
			call.Args = p.exprList()
		}
		p.expectClosing(")", opener)
	default:
		p.errorf("function arguments expected")
	}
	return span(p, opener.line, call)
}

func (p *parser) table() ast.Expr {
	opener := p.advance()
	table := &ast.TableExpr{}
	for p.tok.kind != "}" {
		field := &ast.Field{}
		if p.accept("[") {
			field.Key = p.expr()
			p.expect("]")
			p.expect("=")
		} else if p.tok.kind == kindName {
			switch next := p.peek(); next.kind {
			case "=":
				field.Key = p.fieldName()
				p.advance()
			case "(":
				p.tok.line = next.line // only here does Lua 5.1 allow a line break before arguments
			}
		}
		field.Value = p.expr()
		table.Fields = append(table.Fields, field)
		if !p.accept(",") && !p.accept(";") {
			break
		}
	}
	p.expectClosing("}", opener)
	return span(p, opener.line, table)
}
