package syntax

import "github.com/yuin/gopher-lua/ast"

func (p *parser) atBlockEnd() bool {
	switch p.tok.kind {
	case "end", "else", "elseif", "until", kindEOF:
		return true
	}
	return false
}

func (p *parser) block() []ast.Stmt {
	outer := p.enter()
	var stmts []ast.Stmt
	tallest := 0
	for last := false; !last && !p.atBlockEnd(); {
		last = p.tok.kind == "return" || p.tok.kind == "break"
		p.height = 0
		stmts = append(stmts, p.statement())
		tallest = max(tallest, p.height)
		p.accept(";")
	}
	p.height = tallest
	p.leave(outer)
	return stmts
}

func (p *parser) loopBlock() []ast.Stmt {
	outer := p.inLoop
	p.inLoop = true
	stmts := p.block()
	p.inLoop = outer
	return stmts
}

func (p *parser) loopBody(opener token) []ast.Stmt {
	p.expect("do")
	stmts := p.loopBlock()
	p.expectClosing("end", opener)
	return stmts
}

func (p *parser) statement() ast.Stmt {
	first := p.tok
	var s ast.Stmt
	switch {
	case p.accept("local"):
		return p.local(first.line)
	case p.accept("if"):
		s = p.ifChain(first)
	case p.accept("while"):
		s = &ast.WhileStmt{Condition: p.expr(), Stmts: p.loopBody(first)}
	case p.accept("do"):
		s = &ast.DoBlockStmt{Stmts: p.block()}
		p.expectClosing("end", first)
	case p.accept("for"):
		s = p.forLoop(first)
	case p.accept("repeat"):
		body := p.loopBlock()
		p.expectClosing("until", first)
		s = &ast.RepeatStmt{Stmts: body, Condition: p.expr()}
	case p.accept("function"):
		s = &ast.FuncDefStmt{Name: p.functionName(), Func: p.functionBody(first.line)}
	case p.accept("return"):
		ret := &ast.ReturnStmt{}
		if !p.atBlockEnd() && p.tok.kind != ";" {
			ret.Exprs = p.exprList()
		}
		s = ret
	case p.accept("break"):
		if !p.inLoop {
			p.errorf("no loop to break")
		}
		s = &ast.BreakStmt{}
	case p.accept("::"):
		s = &ast.LabelStmt{Name: p.identifier()}
		p.expect("::")
	case first.kind == kindName && first.value == "goto" && p.peek().kind == kindName:
		p.advance()
		s = &ast.GotoStmt{Label: p.identifier()}
	default:
		s = p.callOrAssignment()
	}
	return span(p, first.line, s)
}

func (p *parser) local(line int) ast.Stmt {
	if p.accept("function") {
		name := p.identifier()
		return span(p, line, &ast.LocalAssignStmt{Names: []string{name}, Exprs: []ast.Expr{p.functionBody(p.tok.line)}})
	}
	s := &ast.LocalAssignStmt{Names: p.nameList()}
	if p.accept("=") {
		s.Exprs = p.exprList()
	}
	s.SetLine(line) // and no last line, for IsLocalFunction
	return s
}

func (p *parser) nameList() []string {
	names := []string{p.identifier()}
	for p.accept(",") {
		names = append(names, p.identifier())
	}
	return names
}

func (p *parser) ifChain(opener token) ast.Stmt {
	branch := func() *ast.IfStmt {
		line := p.lastLine
		condition := p.expr()
		p.expect("then")
		return span(p, line, &ast.IfStmt{Condition: condition, Then: p.block()})
	}
	first := branch()
	last, links := first, 0
	for ; p.accept("elseif"); links++ {
		next := branch()
		last.Else, last = []ast.Stmt{next}, next
	}
	if p.accept("else") {
		last.Else = p.block()
	}
	for range links {
		p.link()
	}
	p.expectClosing("end", opener)
	return first
}

func (p *parser) forLoop(opener token) ast.Stmt {
	names := p.nameList()
	if len(names) == 1 && p.accept("=") {
		s := &ast.NumberForStmt{Name: names[0], Init: p.expr()}
		p.expect(",")
		s.Limit = p.expr()
		if p.accept(",") {
			s.Step = p.expr()
		}
		s.Stmts = p.loopBody(opener)
		return s
	}
	if len(names) == 1 && p.tok.kind != "in" {
		p.errorf("'=' or 'in' expected")
	}
	p.expect("in")
	return &ast.GenericForStmt{Names: names, Exprs: p.exprList(), Stmts: p.loopBody(opener)}
}

func (p *parser) functionName() *ast.FuncName {
	e := p.variable()
	for p.accept(".") {
		e = span(p, e.Line(), &ast.AttrGetExpr{Object: e, Key: p.fieldName()})
		p.link()
	}
	if p.accept(":") {
		return &ast.FuncName{Receiver: e, Method: p.identifier()}
	}
	return &ast.FuncName{Func: e}
}

// functionBody reads a function that counts as defined at line.
func (p *parser) functionBody(line int) *ast.FunctionExpr {
	params := &ast.ParList{}
	p.expect("(")
	for more := p.tok.kind != ")"; more; more = !params.HasVargs && p.accept(",") {
		if p.tok.kind == kindName {
			params.Names = append(params.Names, p.identifier())
		} else if params.HasVargs = p.accept("..."); !params.HasVargs {
			p.errorf("<name> or '...' expected")
		}
	}
	p.expect(")")
	vararg, inLoop := p.vararg, p.inLoop
	p.vararg, p.inLoop = params.HasVargs, false
	body := p.block()
	p.vararg, p.inLoop = vararg, inLoop
	p.expectClosing("end", token{kind: "function", line: line})
	return span(p, line, &ast.FunctionExpr{ParList: params, Stmts: body})
}

func (p *parser) callOrAssignment() ast.Stmt {
	var targets []ast.Expr
	for more := true; more; more = p.accept(",") {
		e, parenthesized := p.suffixed()
		_, isCall := e.(*ast.FuncCallExpr)
		if isCall && !parenthesized && targets == nil {
			return &ast.FuncCallStmt{Expr: e}
		}
		if isCall || parenthesized {
			p.errorf("syntax error")
		}
		targets = append(targets, e)
	}
	p.expect("=")
	return &ast.AssignStmt{Lhs: targets, Rhs: p.exprList()}
}
