package lua51

import (
	"bytes"
	"math"
	"strings"

	"github.com/luaweave/luaweave/internal/lua51/codegen"
	"github.com/luaweave/luaweave/internal/lua51/number"
	"github.com/luaweave/luaweave/internal/lua51/value"
	lua "github.com/yuin/gopher-lua"
)

// toNumber converts a number, or a string that reads as one.
func (t *Thread) toNumber(v Value) (float64, bool) {
	switch {
	case v.IsNumber():
		return v.Float(), true
	case v.IsString():
		t.vm.weigh(v)
		return number.Parse(v.Text())
	}
	return 0, false
}

// toString converts a string or a number.
func toString(v Value) (string, bool) {
	switch {
	case v.IsString():
		return v.Text(), true
	case v.IsNumber():
		return number.Format(v.Float()), true
	}
	return "", false
}

func isText(v Value) bool { return v.IsString() || v.IsNumber() }

// toInt truncates f, to a range in which sums of two cannot overflow.
func toInt(f float64) int {
	const limit = math.MaxInt / 4
	return int(max(-limit, min(number.Int(f), limit)))
}

// eitherMetamethod returns the metamethod of x, or else that of y.
func (vm *VM) eitherMetamethod(x, y, event Value) Value {
	if method := vm.metamethod(x, event); !method.IsNil() {
		return method
	}
	return vm.metamethod(y, event)
}

var arithmeticEvents = [...]Value{
	codegen.Add: value.Name("__add"), codegen.Sub: value.Name("__sub"), codegen.Mul: value.Name("__mul"),
	codegen.Div: value.Name("__div"), codegen.Mod: value.Name("__mod"), codegen.Pow: value.Name("__pow"),
	codegen.Negate: value.Name("__unm"),
}

// arithmetic applies op to any two values, which were read from registers.
func (t *Thread) arithmetic(op codegen.Op, x, y Value, xRegister, yRegister int) Value {
	a, xIsNumber := t.toNumber(x)
	if b, ok := t.toNumber(y); ok && xIsNumber {
		return value.Number(codegen.Arithmetic(op, a, b))
	}
	method := t.vm.eitherMetamethod(x, y, arithmeticEvents[op])
	if method.IsNil() {
		if xIsNumber {
			x, xRegister = y, yRegister
		}
		t.operandError("perform arithmetic on", x, xRegister)
	}
	return t.call(method, x, y)
}

func (t *Thread) length(v Value, register int) Value {
	switch {
	case v.IsTable():
		return value.Int(v.Table().Len())
	case v.IsString():
		return value.Int(v.Len())
	}
	method := t.vm.metamethod(v, nameLen)
	if method.IsNil() {
		t.operandError("get length of", v, register)
	}
	return t.call(method, v, value.Nil)
}

// comparer returns the metamethod that compares x and y: one that they have in
// common, or that of an Object when the other is a number.
func (vm *VM) comparer(x, y, event Value) Value {
	if objectAndNumber(x, y) {
		return field(vm.Objects, &event)
	}
	if method := vm.metamethod(x, event); !method.IsNil() && value.RawEqual(method, vm.metamethod(y, event)) {
		return method
	}
	return value.Nil
}

func objectAndNumber(x, y Value) bool {
	return x.IsObject() && y.IsNumber() || x.IsNumber() && y.IsObject()
}

// mayBeRounded reports whether v is a number that stands for several integers.
func mayBeRounded(v Value) bool { return v.IsNumber() && math.Abs(v.Float()) >= 1<<53 }

// equal returns x == y.
func (t *Thread) equal(x, y Value) bool {
	if t.vm.weigh(x); value.RawEqual(x, y) {
		return true
	}
	if objectAndNumber(x, y) {
		if !mayBeRounded(x) && !mayBeRounded(y) {
			return false
		}
	} else if kind := x.Type(); kind != lua.LTTable && kind != lua.LTUserData || kind != y.Type() {
		return false
	}
	method := t.vm.comparer(x, y, nameEq)
	return !method.IsNil() && t.call(method, x, y).Truth()
}

// less returns x < y, or x <= y.
func (t *Thread) less(x, y Value, orEqual bool) bool {
	switch {
	case x.IsNumber() && y.IsNumber():
		return x.Float() < y.Float() || orEqual && x.Float() == y.Float()
	case x.IsString() && y.IsString():
		if t.vm.weigh(x); orEqual {
			return x.Text() <= y.Text()
		}
		return x.Text() < y.Text()
	}
	if x.Type() == y.Type() || objectAndNumber(x, y) {
		if method := t.vm.comparer(x, y, nameLe); orEqual && !method.IsNil() {
			return t.call(method, x, y).Truth()
		}
		if method := t.vm.comparer(x, y, nameLt); orEqual && !method.IsNil() {
			return !t.call(method, y, x).Truth()
		} else if !method.IsNil() {
			return t.call(method, x, y).Truth()
		}
	}
	if x.Type() != y.Type() {
		t.faultf("attempt to compare %s with %s", x.Type(), y.Type())
	}
	t.faultf("attempt to compare two %s values", x.Type())
	return false
}

// concat joins the registers from first to last of the frame at base. It works
// from the right, and overwrites them.
func (t *Thread) concat(base, first, last int) Value {
	for last > first {
		values := t.stack[base:]
		run := last + 1 // the start of the strings and numbers at the end
		for run > first && isText(values[run-1]) {
			run--
		}
		if run < last {
			values[run], last = t.joinValues(values[run:last+1]), run
			continue
		}
		x, y := values[last-1], values[last]
		method := t.vm.eitherMetamethod(x, y, nameConcat)
		if method.IsNil() && isText(x) {
			t.operandError("concatenate", y, last)
		} else if method.IsNil() {
			t.operandError("concatenate", x, last-1)
		}
		last--
		result := t.call(method, x, y)
		t.stack[base+last] = result
	}
	return t.stack[base+first]
}

// joinValues concatenates strings and numbers.
func (t *Thread) joinValues(values []Value) Value {
	var digits [64]byte
	numerals := digits[:0] // each followed by a space
	size := 0
	for _, v := range values {
		if v.IsString() {
			size = t.checkSize(size + v.Len())
		} else {
			start := len(numerals)
			numerals = append(number.Append(numerals, v.Float()), ' ')
			size += len(numerals) - start - 1
		}
	}
	t.reserveString(size)
	var joined strings.Builder
	joined.Grow(size)
	for _, v := range values {
		if v.IsString() {
			joined.WriteString(v.Text())
		} else {
			n := bytes.IndexByte(numerals, ' ')
			joined.Write(numerals[:n])
			numerals = numerals[n+1:]
		}
	}
	return value.String(joined.String())
}
