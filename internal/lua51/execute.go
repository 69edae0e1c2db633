package lua51

import (
	"github.com/luaweave/luaweave/internal/lua51/codegen"
	"github.com/luaweave/luaweave/internal/lua51/private"
	"github.com/luaweave/luaweave/internal/lua51/table"
	lua "github.com/yuin/gopher-lua"
)

// execute runs instructions until base returns or the thread yields. It hands
// them to gopher-lua, but for those that gopher-lua gets wrong:
//
//   - arithmetic loses the sign of zero, and reads strings as Go numerals
//   - concatenation prints numbers as Go does, and has no limit
//   - indexing spends memory on absent keys (see package table)
//   - the length of a table takes linear time, and heeds __len
//   - a numeric for refuses strings
//   - equality ignores an __eq that is not a function
//   - making a closure, or returning, walks all of the thread's open upvalues
//   - none of their errors names the variable at fault
//
// It also takes the commonest moves, jumps and calls itself, for speed.
//
// Every loop passes a jump or a call, and only those look at the context.
func (t *thread) execute(base *private.Frame) {
	vm, r := t.vm, t.Registers
	for {
		f := t.frame()
		in := codegen.Instruction(f.Fn.Proto.Code[f.Pc])
		f.Pc++
		a := f.LocalBase + in.A()

		switch op := in.Op(); op {
		case lua.OP_MOVE:
			t.set(a, r.Array[f.LocalBase+in.B()])
			continue
		case lua.OP_LOADK:
			t.set(a, f.Fn.Proto.Constants[in.Bx()])
			continue
		case lua.OP_NEWTABLE:
			t.set(a, table.New(in.B(), in.C()))
			continue
		case lua.OP_GETGLOBAL:
			t.set(a, t.field(f.Fn.Env, f.Fn.Proto.Constants[in.Bx()], noRegister))
			continue
		case lua.OP_GETTABLEKS:
			t.set(a, t.field(r.Array[f.LocalBase+in.B()], t.operand(f, in.C()), in.B()))
			continue
		case lua.OP_GETTABLE:
			t.set(a, t.index(r.Array[f.LocalBase+in.B()], t.operand(f, in.C()), in.B()))
			continue
		case lua.OP_SELF:
			receiver := r.Array[f.LocalBase+in.B()]
			t.set(a, t.field(receiver, t.operand(f, in.C()), in.B()))
			t.set(a+1, receiver)
			continue
		case lua.OP_SETGLOBAL:
			t.setIndex(f.Fn.Env, f.Fn.Proto.Constants[in.Bx()], r.Array[a], noRegister)
			continue
		case lua.OP_SETTABLE, lua.OP_SETTABLEKS:
			t.setIndex(r.Array[a], t.operand(f, in.B()), t.operand(f, in.C()), in.A())
			continue
		case lua.OP_SETLIST:
			t.setList(f, in)
			continue
		case lua.OP_CLOSURE:
			t.set(a, t.closure(f, f.Fn.Proto.FunctionPrototypes[in.Bx()]))
			continue
		case lua.OP_CLOSE:
			t.closeUpvalues(a)
			continue

		case lua.OP_ADD, lua.OP_SUB, lua.OP_MUL, lua.OP_DIV, lua.OP_MOD, lua.OP_POW:
			x, y := t.operand(f, in.B()), t.operand(f, in.C())
			if x, ok := x.(lua.LNumber); ok {
				if y, ok := y.(lua.LNumber); ok {
					t.set(a, vm.numbers.Box(codegen.Arithmetic(op, float64(x), float64(y))))
					continue
				}
			}
			t.set(a, t.arithmetic(op, x, y, in.B(), in.C()))
			continue
		case lua.OP_UNM:
			x := t.operand(f, in.B())
			t.set(a, t.arithmetic(op, x, x, in.B(), in.B()))
			continue
		case lua.OP_LEN:
			t.set(a, t.length(t.operand(f, in.B()), in.B()))
			continue
		case lua.OP_CONCAT:
			t.set(a, t.concat(f.LocalBase, in.B(), in.C()))
			continue
		case lua.OP_EQ:
			if t.equal(t.operand(f, in.B()), t.operand(f, in.C())) != (in.A() != 0) {
				f.Pc++
			}
			continue
		case lua.OP_LT, lua.OP_LE:
			if t.less(t.operand(f, in.B()), t.operand(f, in.C()), op == lua.OP_LE) != (in.A() != 0) {
				f.Pc++
			}
			continue

		case lua.OP_FORPREP:
			t.prepareFor(a)
		case lua.OP_TFORLOOP:
			vm.poll()
			if t.iterate(f, in) {
				continue
			}
		case lua.OP_FORLOOP:
			vm.poll()
			t.stepFor(f, in)
			continue
		case lua.OP_JMP:
			vm.poll()
			f.Pc += in.Jump()
			continue

		case lua.OP_CALL:
			vm.poll()
			nargs := in.B() - 1
			if nargs == lua.MultRet {
				nargs = r.Top - a - 1
			}
			if callee := t.enter(a, nargs, in.C()-1); callee == nil {
				t.checkCallable(r.Array[a], in.A())
			} else if !callee.Fn.IsG || t.callGo(callee) {
				continue
			} else {
				return
			}
		case lua.OP_TAILCALL:
			vm.poll()
			t.checkCallable(r.Array[a], in.A())
			t.closeUpvalues(f.LocalBase)
		case lua.OP_RETURN:
			t.closeUpvalues(f.LocalBase)
			if in.B() > 0 {
				if t.leave(f, a, in.B()-1); f == base || f.Parent == nil {
					return
				}
				continue
			}
		}
		if private.Handlers[in.Op()](t.L, uint32(in), base) == 1 {
			return
		}
	}
}

// operand returns a register or a constant.
func (t *thread) operand(f *private.Frame, operand int) lua.LValue {
	if operand >= codegen.Constant {
		return f.Fn.Proto.Constants[operand-codegen.Constant]
	}
	return t.Registers.Array[f.LocalBase+operand]
}

func (t *thread) setList(f *private.Frame, in codegen.Instruction) {
	r, a := t.Registers, f.LocalBase+in.A()
	batch, end := in.C(), a+1+in.B()
	if batch == 0 {
		batch = int(f.Fn.Proto.Code[f.Pc])
		f.Pc++
	}
	if in.B() == 0 {
		end = r.Top
	}
	table.SetList(r.Array[a].(*lua.LTable), (batch-1)*codegen.ListBatch+1, r.Array[a+1:end])
}
