package codegen

import (
	"slices"

	"github.com/yuin/gopher-lua/ast"
)

type local struct {
	*Local
	used     bool
	captured bool // by a closure, so it must be closed when its scope ends
}

// The kinds of variable, as error messages call them.
const (
	kindLocal   = "local"
	kindUpvalue = "upvalue"
	kindGlobal  = "global"
)

type variable struct {
	kind  string
	index int // of the register or the upvalue
}

type scope struct {
	outer  *scope
	level  int // the number of locals outside it
	isLoop bool
	breaks []int
	labels map[string]label
	gotos  []pendingGoto // from here or from within, aimed when the scope ends
}

type label struct{ pc, level, line int }

type pendingGoto struct {
	*ast.GotoStmt
	pc    int // of a Close, which the jump follows
	level int
}

// declare brings locals into scope, in the registers above the other locals.
func (f *function) declare(names ...string) {
	for _, name := range names {
		if len(f.locals) == maxLocals {
			f.errorLimit(maxLocals, "local variables")
		}
		info := &Local{Name: f.text(name).Text(), Register: len(f.locals), Start: f.pc()}
		f.proto.Locals = append(f.proto.Locals, info)
		f.locals = append(f.locals, &local{Local: info})
	}
	f.setFree(len(f.locals))
}

func (f *function) resolve(name string) variable {
	for register, l := range slices.Backward(f.locals) {
		if l.Name == name {
			l.used = true
			return variable{kindLocal, register}
		}
	}
	if i := slices.IndexFunc(f.proto.Upvalues, func(u Upvalue) bool { return u.Name == name }); i >= 0 {
		return variable{kindUpvalue, i}
	}
	if f.parent == nil {
		return variable{kind: kindGlobal}
	}
	outer := f.parent.resolve(name)
	switch outer.kind {
	case kindGlobal:
		return outer
	case kindLocal:
		f.parent.locals[outer.index].captured, f.parent.captured = true, true
	}
	if len(f.proto.Upvalues) == maxUpvalues {
		f.errorLimit(maxUpvalues, "upvalues")
	}
	f.proto.Upvalues = append(f.proto.Upvalues, Upvalue{f.text(name).Text(), outer.kind == kindLocal, outer.index})
	return variable{kindUpvalue, len(f.proto.Upvalues) - 1}
}

func (f *function) capturesFrom(level int) bool {
	return slices.ContainsFunc(f.locals[level:], func(l *local) bool { return l.captured })
}

func (f *function) openScope() *scope {
	f.scope = &scope{outer: f.scope, level: len(f.locals)}
	return f.scope
}

func (f *function) closeScope() {
	s := f.scope
	for _, g := range s.gotos {
		f.resolveGoto(g)
	}
	if s.outer != nil && f.capturesFrom(s.level) {
		f.emit(Close, s.level, 0, 0)
	}
	for _, l := range f.locals[s.level:] {
		l.End = f.pc()
	}
	f.locals, f.scope = f.locals[:s.level], s.outer
	f.setFree(s.level)
}

func (f *function) breakStmt() {
	loop := f.scope
	for !loop.isLoop {
		loop = loop.outer
	}
	// After a label, a closure that is yet to be compiled may have run already.
	if f.hasLabels || f.capturesFrom(loop.level) {
		f.emit(Close, loop.level, 0, 0)
	}
	loop.breaks = append(loop.breaks, f.jumpStmt())
}

// labelStmt defines a label. One at the end of its block is outside the scope
// of the block's locals.
func (f *function) labelStmt(s *ast.LabelStmt, atEnd bool) {
	if old, ok := f.scope.labels[s.Name]; ok {
		f.errorf("label '%s' already defined on line %d", s.Name, old.line)
	}
	l := label{f.pc(), len(f.locals), s.Line()}
	if atEnd {
		l.level = f.scope.level
	}
	if f.scope.labels == nil {
		f.scope.labels = map[string]label{}
	}
	f.scope.labels[s.Name], f.hasLabels = l, true
}

func (f *function) gotoStmt(s *ast.GotoStmt) {
	f.scope.gotos = append(f.scope.gotos, pendingGoto{s, f.emit(Close, 0, 0, 0), len(f.locals)})
	f.jumpStmt()
}

// resolveGoto aims g at a label of the current scope, or hands it outwards.
func (f *function) resolveGoto(g pendingGoto) {
	s := f.scope
	target, found := s.labels[g.Label]
	switch {
	case found && target.level > g.level:
		f.line = g.Line()
		f.errorf("<goto %s> at line %d jumps into the scope of local '%s'", g.Label, g.Line(), f.locals[g.level].Name)
	case found:
		f.proto.Code[g.pc].A = Count(target.level)
		f.proto.Code[g.pc+1].Live = uint8(target.level)
		f.aim(target.pc, g.pc+1)
	case s.outer == nil:
		f.line = g.Line()
		f.errorf("no visible label '%s' for <goto> at line %d", g.Label, g.Line())
	default:
		g.level = s.level
		s.outer.gotos = append(s.outer.gotos, g)
	}
}
