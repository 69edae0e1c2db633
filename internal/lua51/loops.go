package lua51

import (
	"github.com/luaweave/luaweave/internal/lua51/codegen"
	"github.com/luaweave/luaweave/internal/lua51/value"
)

// prepareFor makes numbers of the three values that control a numeric for, and
// sets the index one step back.
func (t *Thread) prepareFor(index *Value) {
	for i, what := range [...]string{"initial value", "limit", "step"} {
		n, ok := t.toNumber(*after(index, i))
		if !ok {
			t.faultf("'for' %s must be a number", what)
		}
		*after(index, i) = value.Number(n)
	}
	index.SetNumber(index.Float() - after(index, 2).Float())
}

// iterate takes one step of a loop over pairs or ipairs, without a call. It
// reports false for another iterator. In a loop over pairs a cursor takes the
// place of the key as the control variable, which spares looking the key up.
func (t *Thread) iterate(a int, in *codegen.Instruction) bool {
	loop := t.stack[a : a+6]
	cursor, isCursor := loop[2].Cursor()
	if !loop[1].IsTable() || t.hook != nil && (!isCursor || loop[2].IsNil()) {
		return t.forgetCursor(&loop[2])
	}
	var key, v Value
	switch subject := loop[1].Table(); {
	case loop[0] == next.value() && isCursor:
		if cursor == 0 {
			t.vm.work(subject.Span())
		}
		key, v, cursor = subject.Next(cursor)
		loop[2] = cursor.Value()
	case loop[0] == ipairsNext.value() && loop[2].IsNumber():
		i := toInt(loop[2].Float()) + 1
		key, v = value.Int(i), subject.GetInt(i)
		loop[2] = key
	default:
		return t.forgetCursor(&loop[2])
	}
	if v.IsNil() {
		t.frame().pc = skip(in, 1)
		return true
	}
	loop[3], loop[4] = key, v
	if n := in.C.N(); n > 2 {
		clear(t.stack[a+5 : a+3+n])
	}
	if t.vm.budget += int(max(in.N-1, -maxLoopCost)); t.vm.budget < 0 {
		t.vm.tick()
	}
	t.jump()
	return true
}

// forgetCursor keeps a cursor from an iterator that debug.setlocal has put in the
// place of next. It returns false.
func (t *Thread) forgetCursor(control *Value) bool {
	*control = visible(*control)
	return false
}

// visible returns the value of a register as a script may see it.
func visible(v Value) Value {
	if _, ok := v.Cursor(); ok {
		return value.Nil
	}
	return v
}

// Looping returns the number of generic for loops under way on t whose iterator
// is fn.
func (t *Thread) Looping(fn Value) (loops int) {
	for depth := t.depth; depth > 0 && t.status != dead; depth-- {
		f := &t.frames[depth]
		if f.pc == nil || f.pc.Op == codegen.TailCall {
			continue
		}
		for local := range t.locals(f) {
			if local.Name == codegen.Generator && value.RawEqual(t.stack[int(f.base)+local.Register], fn) {
				loops++
			}
		}
	}
	return loops
}
