package lua51

import (
	"github.com/luaweave/luaweave/internal/lua51/codegen"
	"github.com/luaweave/luaweave/internal/lua51/private"
	"github.com/luaweave/luaweave/internal/lua51/table"
	lua "github.com/yuin/gopher-lua"
)

// run is the thread's main loop, which gopher-lua enters for each call from Go.
func (t *thread) run(L *lua.LState, base *private.Frame) {
	vm := t.vm
	if vm.nesting++; vm.nesting > maxNesting {
		t.faultf("stack overflow (more than %d nested calls through Go)", maxNesting)
	}
	vm.poll()
	if t.frame().Fn.IsG {
		t.StockLoop(L, base)
	} else {
		t.execute(base)
	}
	vm.nesting--
}

// execute runs instructions until base returns or the thread yields. It hands
// them to gopher-lua, but for those that gopher-lua gets wrong:
//
//   - arithmetic loses the sign of zero, and reads strings as Go numerals
//   - concatenation prints numbers as Go does, and has no limit
//   - indexing spends memory on absent keys (see package table)
//   - the length of a table takes linear time, and heeds __len
//   - a numeric for refuses strings
//   - none of their errors names the variable at fault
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
		case lua.OP_JMP, lua.OP_FORLOOP:
			vm.poll()
		case lua.OP_CALL, lua.OP_TAILCALL:
			vm.poll()
			if _, ok := r.Array[a].(*lua.LFunction); !ok {
				t.checkCallable(r.Array[a], in.A())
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

// prepareFor makes numbers of the three values that control a numeric for.
func (t *thread) prepareFor(first int) {
	for i, what := range [...]string{"initial value", "limit", "step"} {
		v := &t.Registers.Array[first+i]
		if _, ok := (*v).(lua.LNumber); ok {
			continue
		}
		n, ok := toNumber(*v)
		if !ok {
			t.faultf("'for' %s must be a number", what)
		}
		*v = t.vm.Number(n)
	}
}

// iterate takes one step of a loop over pairs or ipairs, without a call. It
// reports false for another iterator, which it leaves for gopher-lua to call.
func (t *thread) iterate(f *private.Frame, in codegen.Instruction) bool {
	vm, a := t.vm, f.LocalBase+in.A()
	loop := t.Registers.Array[a : a+3]
	fn, _ := loop[0].(*lua.LFunction)
	subject, isTable := loop[1].(*lua.LTable)
	var key, value lua.LValue
	if isTable && fn == vm.next {
		if cursor, ok := table.After(subject, loop[2]); ok {
			key, value = table.Next(subject, cursor, &vm.numbers)
		}
	} else if i, ok := loop[2].(lua.LNumber); ok && isTable && fn == vm.ipairsNext {
		next := toInt(float64(i)) + 1
		key, value = vm.Number(float64(next)), table.GetInt(subject, next)
	}
	if key == nil {
		t.checkCallable(loop[0], noRegister)
		return false
	}
	if !table.IsNil(value) {
		loop[2] = key
		t.set(a+3, key)
		t.set(a+4, value)
		for i := 2; i < in.C(); i++ {
			t.set(a+3+i, lua.LNil)
		}
		f.Pc += codegen.Instruction(f.Fn.Proto.Code[f.Pc]).Jump()
	}
	f.Pc++
	return true
}
