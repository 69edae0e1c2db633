package lua51

import (
	"unsafe"

	op "github.com/luaweave/luaweave/internal/lua51/codegen"
	"github.com/luaweave/luaweave/internal/lua51/value"
)

// registers points to the first register of a frame. The compiler has bounded
// every operand by the size of the frame, so they are not checked again.
type registers struct{ p unsafe.Pointer }

func (t *Thread) registersAt(base int32) registers {
	return registers{unsafe.Add(unsafe.Pointer(unsafe.SliceData(t.stack)), int(base)*value.Size)}
}

func (r registers) at(o op.Operand) *Value { return (*Value)(unsafe.Add(r.p, o)) }

// after returns the nth register after v.
func after(v *Value, n int) *Value { return (*Value)(unsafe.Add(unsafe.Pointer(v), n*value.Size)) }

func (r registers) closure() *closure {
	return value.Unwrap[closure](*(*Value)(unsafe.Add(r.p, -value.Size)))
}

func skip(in *op.Instruction, n int32) *op.Instruction {
	return (*op.Instruction)(unsafe.Add(unsafe.Pointer(in), int(n)*op.InstructionSize))
}

func (f *frame) neighbour(n int) *frame { return (*frame)(unsafe.Add(unsafe.Pointer(f), n*frameSize)) }

// The compiler makes one execute for each of these, so a thread with no hook pays
// nothing for hooks.
type (
	unhooked [0]byte
	hooked   [1]byte
)

// run executes Lua until a boundary frame returns, or the thread yields.
func (t *Thread) run() (o outcome) {
	for o = entered; o == entered; {
		if t.hook == nil {
			o = execute[unhooked](t)
		} else {
			o = execute[hooked](t)
		}
	}
	return o
}

// execute is run until a hook is set or removed, when it returns entered.
//
// It has the common case of each instruction, and leaves the rest to perform. Go
// keeps no value in a register across a call, so after any call it goes to resume,
// which reads its state afresh: were that state live across one call, every
// instruction would pay to save it.
func execute[Mode unhooked | hooked](t *Thread) outcome {
	var (
		mode Mode
		f    *frame
		in   *op.Instruction
		r    registers

		table *Table // what get and set work on
		key   *Value
		x, y  float64
		holds bool
	)
resume:
	if (t.hook != nil) != (len(mode) != 0) {
		return entered
	}
	f = t.frame()
	in, r = f.pc, t.registersAt(f.base)
next:
	in = skip(in, 1)
dispatch:
	if len(mode) != 0 {
		t.hookInstruction(in)
		f = t.frame()
		r = t.registersAt(f.base)
	}
	switch in.Op {
	case op.Move:
		*r.at(in.A) = *r.at(in.B)
		goto next
	case op.Load:
		*r.at(in.A) = in.K
		goto next
	case op.LoadNil:
		for a := in.A; a <= in.B; a += op.Count(1) {
			*r.at(a) = Value{}
		}
		goto next
	case op.GetUpvalue:
		*r.at(in.A) = *r.closure().upvalues[in.N].p
		goto next
	case op.SetUpvalue:
		*r.closure().upvalues[in.N].p = *r.at(in.A)
		goto next

	case op.GetGlobal:
		table, key = r.closure().env, &in.K
		goto get
	case op.GetField:
		if b := r.at(in.B); b.IsTable() {
			table, key = b.Table(), &in.K
			goto get
		}
	case op.Self:
		if b := *r.at(in.B); b.IsTable() {
			*after(r.at(in.A), 1) = b
			table, key = b.Table(), &in.K
			goto get
		} else if b.IsString() {
			f.pc = in
			t.stringMethod(b)
			goto resume
		}
	case op.GetIndex:
		if b := r.at(in.B); b.IsTable() && b.Table().IsCompact() {
			if table, key = b.Table(), r.at(in.C); key.IsNumber() {
				if i, array := value.Offset(key.Float()), table.Array(); uint(i) < uint(len(array)) {
					if v := array[i]; !v.IsNil() || table.Meta() == nil {
						*r.at(in.A) = v
						goto next
					}
				}
			} else if key.IsShortString() {
				goto get
			}
		}
	case op.GetItem:
		if b := r.at(in.B); b.IsTable() && b.Table().IsCompact() {
			if array := b.Table().Array(); uint(in.N) < uint(len(array)) && !array[in.N].IsNil() {
				*r.at(in.A) = array[in.N]
				goto next
			}
		}
	case op.SetGlobal:
		table, key = r.closure().env, &in.K
		goto set
	case op.SetField:
		if a := r.at(in.A); a.IsTable() {
			table, key = a.Table(), &in.K
			goto set
		}
	case op.SetIndex:
		if a := r.at(in.A); a.IsTable() && a.Table().IsCompact() {
			if table, key = a.Table(), r.at(in.B); key.IsNumber() {
				if i, array := value.Offset(key.Float()), table.Array(); uint(i) < uint(len(array)) {
					if table.Meta() == nil || !array[i].IsNil() {
						array[i] = *r.at(in.C)
						goto next
					}
				} else if i == len(array) && table.Meta() == nil && table.Append(*r.at(in.C)) {
					goto next
				}
			} else if key.IsShortString() {
				goto set
			}
		}
	case op.NewTable:
		f.pc = in
		made := value.Unwrap[value.Layout](in.K).New(&t.vm.heap, int(in.N))
		t.setResult(made.Value())
		goto resume
	case op.InitField:
		r.at(in.A).Table().Init(int(in.N), *r.at(in.C))
		goto next
	case op.Closure:
		f.pc = in
		t.setResult(t.newClosure(in.N))
		goto resume

	case op.Add:
		if b, c := r.at(in.B), r.at(in.C); b.IsNumber() && c.IsNumber() {
			r.at(in.A).SetNumber(b.Float() + c.Float())
			goto next
		}
	case op.Sub:
		if b, c := r.at(in.B), r.at(in.C); b.IsNumber() && c.IsNumber() {
			r.at(in.A).SetNumber(b.Float() - c.Float())
			goto next
		}
	case op.Mul:
		if b, c := r.at(in.B), r.at(in.C); b.IsNumber() && c.IsNumber() {
			r.at(in.A).SetNumber(b.Float() * c.Float())
			goto next
		}
	case op.Div:
		if b, c := r.at(in.B), r.at(in.C); b.IsNumber() && c.IsNumber() {
			r.at(in.A).SetNumber(b.Float() / c.Float())
			goto next
		}
	case op.Mod:
		if b, c := r.at(in.B), r.at(in.C); b.IsNumber() && c.IsNumber() {
			x, y = b.Float(), c.Float()
			goto modulo
		}
	case op.AddK, op.KAdd:
		if b := r.at(in.B); b.IsNumber() {
			r.at(in.A).SetNumber(b.Float() + in.K.Float())
			goto next
		}
	case op.SubK:
		if b := r.at(in.B); b.IsNumber() {
			r.at(in.A).SetNumber(b.Float() - in.K.Float())
			goto next
		}
	case op.MulK, op.KMul:
		if b := r.at(in.B); b.IsNumber() {
			r.at(in.A).SetNumber(b.Float() * in.K.Float())
			goto next
		}
	case op.DivK:
		if b := r.at(in.B); b.IsNumber() {
			r.at(in.A).SetNumber(b.Float() / in.K.Float())
			goto next
		}
	case op.ModK:
		if b := r.at(in.B); b.IsNumber() {
			x, y = b.Float(), in.K.Float()
			goto modulo
		}
	case op.KSub:
		if b := r.at(in.B); b.IsNumber() {
			r.at(in.A).SetNumber(in.K.Float() - b.Float())
			goto next
		}
	case op.KDiv:
		if b := r.at(in.B); b.IsNumber() {
			r.at(in.A).SetNumber(in.K.Float() / b.Float())
			goto next
		}
	case op.Negate:
		if b := r.at(in.B); b.IsNumber() {
			r.at(in.A).SetNumber(-b.Float())
			goto next
		}
	case op.Not:
		*r.at(in.A) = value.Bool(!r.at(in.B).Truth())
		goto next
	case op.Length:
		if b := r.at(in.B); b.IsTable() && b.Table().IsCompact() {
			if array := b.Table().Array(); len(array) == 0 || !array[len(array)-1].IsNil() {
				r.at(in.A).SetNumber(float64(len(array)))
				goto next
			}
		}

	case op.Jump:
		goto jump
	case op.Loop:
		goto loop
	case op.JumpIf:
		if r.at(in.A).Truth() {
			goto jump
		}
		goto next
	case op.JumpUnless:
		if !r.at(in.A).Truth() {
			goto jump
		}
		goto next
	case op.Equal:
		key = r.at(in.B)
		goto equal
	case op.EqualK:
		key = &in.K
		goto equal
	case op.Less:
		if a, b := r.at(in.A), r.at(in.B); a.IsNumber() && b.IsNumber() {
			holds = a.Float() < b.Float()
			goto decide
		}
	case op.LessEqual:
		if a, b := r.at(in.A), r.at(in.B); a.IsNumber() && b.IsNumber() {
			holds = a.Float() <= b.Float()
			goto decide
		}
	case op.LessK:
		if a := r.at(in.A); a.IsNumber() {
			holds = a.Float() < in.K.Float()
			goto decide
		}
	case op.LessEqualK:
		if a := r.at(in.A); a.IsNumber() {
			holds = a.Float() <= in.K.Float()
			goto decide
		}
	case op.GreaterK:
		if a := r.at(in.A); a.IsNumber() {
			holds = a.Float() > in.K.Float()
			goto decide
		}
	case op.GreaterEqualK:
		if a := r.at(in.A); a.IsNumber() {
			holds = a.Float() >= in.K.Float()
			goto decide
		}

	case op.ForPrepare:
		if a := r.at(in.A); a.IsNumber() && after(a, 1).IsNumber() && after(a, 2).IsNumber() {
			a.SetNumber(a.Float() - after(a, 2).Float())
			goto jump
		}
	case op.ForLoop:
		// If debug.setlocal has made one of them anything else, it reads as NaN.
		a := r.at(in.A)
		limit, step := after(a, 1).Float(), after(a, 2).Float()
		if i := a.Float() + step; step > 0 && i <= limit || step <= 0 && i >= limit {
			a.SetNumber(i)
			after(a, 3).SetNumber(i)
			goto loop
		}
		goto next
	case op.ForIn:
		if a := r.at(in.A); *a == ipairsNext.value() && len(mode) == 0 && after(a, 1).IsTable() && after(a, 2).IsNumber() {
			table, x = after(a, 1).Table(), after(a, 2).Float()+1
			if i, array := value.Offset(x), table.Array(); table.IsCompact() && uint(i) < uint(len(array)) && !array[i].IsNil() && in.C <= op.Count(2) {
				after(a, 2).SetNumber(x)
				after(a, 3).SetNumber(x)
				*after(a, 4) = array[i]
				goto loop
			}
		}
	case op.ForInLoop:
		if a := r.at(in.A); !after(a, 3).IsNil() {
			*after(a, 2) = *after(a, 3)
			goto loop
		}
		goto next

	case op.Call:
		f.pc = in
		slot := int(f.base) + in.A.N()
		if a := r.at(in.A); a.Is(value.Closure) {
			p := value.Unwrap[closure](*a).proto
			if vm := t.vm; len(mode) == 0 && in.B.N() > p.Plain && slot+p.Size < len(t.stack) && t.depth+1 < len(t.frames) && vm.budget >= callCost {
				vm.budget -= callCost
				t.depth++
				f = f.neighbour(1)
				f.base, f.slot, f.want, f.tails, f.kind = int32(slot+1), int32(slot), int32(in.C.N()-1), 0, plainFrame
				in, r = unsafe.SliceData(p.Code), registers{unsafe.Pointer(after(a, 1))}
				goto next
			}
		} else if a.IsFunction() && in.B != 0 {
			if t.top = slot + in.B.N(); t.callGo(slot, in.C.N()-1) == yielded {
				return yielded
			}
			goto resume
		}
	case op.ReturnOne:
		if len(mode) == 0 && f.want <= 1 {
			t.stack[f.slot], t.top = *r.at(in.A), int(f.slot+max(f.want, -f.want))
			goto leave
		}
	case op.ReturnNone:
		if len(mode) == 0 && f.want <= 1 {
			t.stack[f.slot], t.top = Value{}, int(f.slot+max(f.want, 0))
			goto leave
		}
	}

slow:
	f.pc = in
	if o := t.perform(in); o != entered {
		return o
	}
	goto resume

get:
	for range 8 {
		if !table.IsCompact() {
			break
		}
		v := table.Field(key)
		if v == nil {
			break
		}
		if !v.IsNil() || table.Meta() == nil {
			*r.at(in.A) = *v
			goto next
		}
		if table = table.Meta(); !table.IsCompact() {
			break
		}
		if v = table.Field(&nameIndex); v == nil || !v.IsTable() {
			break
		}
		table = v.Table()
	}
	goto slow

set:
	if c := r.at(in.C); table.IsCompact() && !c.IsNil() {
		if v := table.Field(key); v != nil && !v.IsNil() {
			*v = *c
			goto next
		}
	}
	goto slow

modulo:
	// math.Floor is a call on some processors.
	if q := x / y; -1<<53 < q && q < 1<<53 {
		floor := float64(int64(q))
		if floor > q {
			floor--
		}
		r.at(in.A).SetNumber(x + 0 - float64(floor*y))
		goto next
	}
	goto slow

equal:
	switch a := r.at(in.A); {
	case a.IsNumber() && key.IsNumber():
		holds = a.Float() == key.Float()
	case *a == *key:
		holds = true
	case value.Alike(*a, *key):
		if !a.IsTable() || !a.Table().IsCompact() || a.Table().Meta() != nil {
			goto slow
		}
		holds = false
	case a.IsObject() || key.IsObject():
		goto slow
	default:
		holds = false
	}
decide:
	if holds != (in.C != 0) {
		goto next
	}
jump:
	in = skip(in, in.N)
	goto dispatch

loop:
	if t.vm.budget += int(max(in.N-1, -maxLoopCost)); t.vm.budget >= 0 {
		goto jump
	}
	f.pc = in
	t.loop()
	goto resume

leave:
	if t.depth--; f.kind == boundaryFrame {
		return returned
	}
	f = f.neighbour(-1)
	in, r = f.pc, t.registersAt(f.base)
	goto next
}
