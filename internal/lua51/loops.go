package lua51

import (
	"github.com/luaweave/luaweave/internal/lua51/codegen"
	"github.com/luaweave/luaweave/internal/lua51/private"
	"github.com/luaweave/luaweave/internal/lua51/table"
	lua "github.com/yuin/gopher-lua"
)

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

// stepFor takes one step of a numeric for.
func (t *thread) stepFor(f *private.Frame, in codegen.Instruction) {
	a := f.LocalBase + in.A()
	loop := t.Registers.Array[a : a+3]
	i, _ := loop[0].(lua.LNumber) // only debug.setlocal can make them anything else
	limit, _ := loop[1].(lua.LNumber)
	step, _ := loop[2].(lua.LNumber)
	if i += step; step > 0 && i <= limit || !(step > 0) && i >= limit {
		loop[0] = t.vm.Number(float64(i))
		t.set(a+3, loop[0])
		f.Pc += in.Jump()
	}
}

// A traversal takes the place of the key as the control variable of a loop over
// pairs, which spares looking the key up at each step.
type traversal struct{ table.Cursor }

func (*traversal) String() string       { return "traversal" }
func (*traversal) Type() lua.LValueType { return lua.LTUserData }

// iterate takes one step of a loop over pairs or ipairs, without a call. It
// reports false for another iterator, which it leaves for gopher-lua to call.
func (t *thread) iterate(f *private.Frame, in codegen.Instruction) bool {
	vm, a := t.vm, f.LocalBase+in.A()
	loop := t.Registers.Array[a : a+3]
	fn, _ := loop[0].(*lua.LFunction)
	subject, isTable := loop[1].(*lua.LTable)
	if isTable && fn == vm.next && table.IsNil(loop[2]) {
		loop[2] = &traversal{}
	}
	var key, value lua.LValue
	if state, ok := loop[2].(*traversal); ok && isTable {
		key, value = state.Next(subject, &vm.numbers)
	} else if i, ok := loop[2].(lua.LNumber); ok && isTable && fn == vm.ipairsNext {
		next := toInt(float64(i)) + 1
		key, value = t.integer(next), table.GetInt(subject, next)
		loop[2] = key
	} else {
		t.checkCallable(loop[0], noRegister)
		return false
	}
	if !table.IsNil(value) {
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
