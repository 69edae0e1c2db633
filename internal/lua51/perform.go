package lua51

import (
	op "github.com/luaweave/luaweave/internal/lua51/codegen"
	"github.com/luaweave/luaweave/internal/lua51/value"
)

// setResult sets the register A of the running instruction. Computing v may have
// moved the stack.
func (t *Thread) setResult(v Value) {
	f := t.frame()
	*t.registersAt(f.base).at(f.pc.A) = v
}

// stringMethod performs Self on a string.
func (t *Thread) stringMethod(s Value) {
	in, method := t.frame().pc, value.Nil
	if methods := field(t.vm.worldTable(worldStringMeta), &nameIndex); methods.IsTable() {
		method = field(methods.Table(), &in.K)
	}
	if method.IsNil() {
		method = t.index(s, in.K, in.B.N())
	}
	a := t.registersAt(t.frame().base).at(in.A)
	*a, *after(a, 1) = method, s
}

// jump takes the running instruction's jump.
func (t *Thread) jump() {
	f := t.frame()
	f.pc = skip(f.pc, f.pc.N-1)
}

// loop takes a backward jump whose budget has run out.
func (t *Thread) loop() {
	t.vm.tick()
	t.jump()
}

// perform executes the running instruction in any case that execute does not. It
// returns entered if there is more Lua to execute.
func (t *Thread) perform(in *op.Instruction) outcome {
	f := t.frame()
	r, code := t.registersAt(f.base), in.Op
	if code == op.LongName {
		code = op.Op(in.N)
	}
	switch code {
	case op.GetGlobal:
		t.setResult(t.index(r.closure().env.Value(), in.K, noRegister))
	case op.GetField, op.GetItem:
		t.setResult(t.index(*r.at(in.B), in.K, in.B.N()))
	case op.GetIndex:
		t.setResult(t.index(*r.at(in.B), *r.at(in.C), in.B.N()))
	case op.Self:
		receiver := *r.at(in.B)
		t.setResult(t.index(receiver, in.K, in.B.N()))
		t.stack[int(t.frame().base)+in.A.N()+1] = receiver
	case op.SetGlobal:
		t.setIndex(r.closure().env.Value(), in.K, *r.at(in.C), noRegister, in.Op != op.LongName)
	case op.SetField:
		t.setIndex(*r.at(in.A), in.K, *r.at(in.C), in.A.N(), true)
	case op.SetIndex:
		t.setIndex(*r.at(in.A), *r.at(in.B), *r.at(in.C), in.A.N(), false)
	case op.SetList:
		a := t.listFrom(f, in)
		t.stack[a].Table().SetList(&t.vm.heap, int(in.N), t.stack[a+1:t.top])
	case op.Close:
		t.closeUpvalues(int(f.base) + in.A.N())
	case op.Vararg:
		t.vararg(f, in)

	case op.Add, op.Sub, op.Mul, op.Div, op.Mod, op.Pow:
		t.setResult(t.arithmetic(code, *r.at(in.B), *r.at(in.C), in.B.N(), in.C.N()))
	case op.AddK, op.SubK, op.MulK, op.DivK, op.ModK:
		t.setResult(t.arithmetic(code-op.AddK+op.Add, *r.at(in.B), in.K, in.B.N(), noRegister))
	case op.KAdd, op.KSub, op.KMul, op.KDiv:
		t.setResult(t.arithmetic(code-op.KAdd+op.Add, in.K, *r.at(in.B), noRegister, in.B.N()))
	case op.Negate:
		t.setResult(t.arithmetic(code, *r.at(in.B), *r.at(in.B), in.B.N(), in.B.N()))
	case op.Length:
		t.setResult(t.length(*r.at(in.B), in.B.N()))
	case op.Concat:
		t.setResult(t.concat(int(f.base), in.B.N(), in.C.N()))

	case op.Equal:
		t.decide(t.equal(*r.at(in.A), *r.at(in.B)))
	case op.EqualK:
		t.decide(t.equal(*r.at(in.A), in.K))
	case op.Less, op.LessEqual:
		t.decide(t.less(*r.at(in.A), *r.at(in.B), code == op.LessEqual))
	case op.LessK, op.LessEqualK:
		t.decide(t.less(*r.at(in.A), in.K, code == op.LessEqualK))
	case op.GreaterK, op.GreaterEqualK:
		t.decide(t.less(in.K, *r.at(in.A), code == op.GreaterEqualK))

	case op.ForPrepare:
		t.prepareFor(r.at(in.A))
		t.jump()
	case op.ForIn:
		if a := int(f.base) + in.A.N(); !t.iterate(a, in) {
			loop := t.stack[a : a+6]
			loop[3], loop[4], loop[5], t.top = loop[0], loop[1], loop[2], a+6
			return more(t.begin(a+3, in.C.N(), noRegister))
		}
	case op.Call:
		return more(t.begin(t.listFrom(f, in), in.C.N()-1, in.A.N()))
	case op.TailCall:
		return more(t.tailCall(t.listFrom(f, in), in))
	case op.Return, op.ReturnOne, op.ReturnNone:
		first, kind := int(f.base)+in.A.N(), f.kind
		if in.B != 0 {
			t.top = first + in.B.N() - 1
		}
		t.closeUpvalues(int(f.base))
		if t.leave(first, t.top-first); kind == boundaryFrame {
			return returned
		}
	}
	return entered
}

// more turns the outcome of a call into that of its instruction.
func more(o outcome) outcome { return max(o, entered) }

// listFrom sets top to the end of the values after A, and returns the index of A.
func (t *Thread) listFrom(f *frame, in *op.Instruction) int {
	a := int(f.base) + in.A.N()
	if in.B != 0 {
		t.top = a + in.B.N()
	}
	return a
}

func (t *Thread) decide(holds bool) {
	if holds == (t.frame().pc.C != 0) {
		t.jump()
	}
}

func (t *Thread) vararg(f *frame, in *op.Instruction) {
	a, want := int(f.base)+in.A.N(), in.B.N()-1
	if want == op.All {
		want = len(t.varargs(f))
		t.vm.work(want * value.Size)
		t.ensure(a + want)
		t.top = a + want
	}
	values, into := t.varargs(f), t.stack[a:a+want]
	for i := range into {
		if i < len(values) {
			into[i] = values[i]
		} else {
			into[i] = value.Nil
		}
	}
}
