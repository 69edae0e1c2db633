package lua51

import (
	"bytes"
	"fmt"
	"math"
	"strings"

	"github.com/luaweave/luaweave/internal/lua51/codegen"
	"github.com/luaweave/luaweave/internal/lua51/number"
	"github.com/luaweave/luaweave/internal/lua51/table"
	lua "github.com/yuin/gopher-lua"
)

// toNumber converts a number, or a string that reads as one.
func toNumber(v lua.LValue) (float64, bool) {
	switch v := v.(type) {
	case lua.LNumber:
		return float64(v), true
	case lua.LString:
		return number.Parse(string(v))
	}
	return 0, false
}

// toString converts a string or a number.
func toString(v lua.LValue) (string, bool) {
	switch v := v.(type) {
	case lua.LString:
		return string(v), true
	case lua.LNumber:
		return number.Format(float64(v)), true
	}
	return "", false
}

// toInt truncates f, to a range in which sums of two cannot overflow.
func toInt(f float64) int {
	const limit = math.MaxInt / 4
	return int(max(-limit, min(number.Int(f), limit)))
}

// eitherMetamethod returns the metamethod of x, or else that of y, or nil.
func (vm *VM) eitherMetamethod(x, y lua.LValue, event string) lua.LValue {
	if method := vm.metamethod(x, event); method != nil {
		return method
	}
	return vm.metamethod(y, event)
}

var arithmeticEvents = [...]string{
	lua.OP_ADD: "__add", lua.OP_SUB: "__sub", lua.OP_MUL: "__mul", lua.OP_DIV: "__div",
	lua.OP_MOD: "__mod", lua.OP_POW: "__pow", lua.OP_UNM: "__unm",
}

// arithmetic applies op to any two values, which were read from registers.
func (t *thread) arithmetic(op int, x, y lua.LValue, xRegister, yRegister int) lua.LValue {
	a, xIsNumber := toNumber(x)
	if b, ok := toNumber(y); ok && xIsNumber {
		return t.vm.Number(codegen.Arithmetic(op, a, b))
	}
	method := t.vm.eitherMetamethod(x, y, arithmeticEvents[op])
	if method == nil {
		if xIsNumber {
			x, xRegister = y, yRegister
		}
		t.operandError("perform arithmetic on", x, xRegister)
	}
	return t.call(method, x, y)
}

func (t *thread) length(v lua.LValue, register int) lua.LValue {
	switch v := v.(type) {
	case *lua.LTable:
		return t.integer(table.Len(v))
	case lua.LString:
		return t.integer(len(v))
	}
	method := t.vm.metamethod(v, "__len")
	if method == nil {
		t.operandError("get length of", v, register)
	}
	return t.call(method, v, lua.LNil)
}

// sharedMetamethod returns a metamethod that x and y have in common, or nil.
func (vm *VM) sharedMetamethod(x, y lua.LValue, event string) lua.LValue {
	if method := vm.metamethod(x, event); method != nil && method == vm.metamethod(y, event) {
		return method
	}
	return nil
}

// equal returns x == y.
func (t *thread) equal(x, y lua.LValue) bool {
	switch x := x.(type) {
	case lua.LNumber:
		y, ok := y.(lua.LNumber)
		return ok && x == y
	case lua.LString:
		y, ok := y.(lua.LString)
		return ok && x == y
	}
	if x == y {
		return true
	}
	if kind := x.Type(); kind != y.Type() || kind != lua.LTTable && kind != lua.LTUserData {
		return false
	}
	method := t.vm.sharedMetamethod(x, y, "__eq")
	return method != nil && lua.LVAsBool(t.call(method, x, y))
}

// less returns x < y, or x <= y.
func (t *thread) less(x, y lua.LValue, orEqual bool) bool {
	switch x := x.(type) {
	case lua.LNumber:
		if y, ok := y.(lua.LNumber); ok {
			return x < y || orEqual && x == y
		}
	case lua.LString:
		if y, ok := y.(lua.LString); ok {
			return x < y || orEqual && x == y
		}
	}
	if x.Type() != y.Type() {
		t.faultf("attempt to compare %s with %s", x.Type(), y.Type())
	}
	if orEqual {
		if method := t.vm.sharedMetamethod(x, y, "__le"); method != nil {
			return lua.LVAsBool(t.call(method, x, y))
		}
	}
	method := t.vm.sharedMetamethod(x, y, "__lt")
	if method == nil {
		t.faultf("attempt to compare two %s values", x.Type())
	}
	if orEqual {
		return lua.LVIsFalse(t.call(method, y, x))
	}
	return lua.LVAsBool(t.call(method, x, y))
}

// concat joins the registers from first to last of the frame at base. It works
// from the right, and overwrites them.
func (t *thread) concat(base, first, last int) lua.LValue {
	for last > first {
		values := t.Registers.Array[base:]
		run := last + 1 // the start of the strings and numbers at the end
		for run > first && lua.LVCanConvToString(values[run-1]) {
			run--
		}
		if run < last {
			values[run], last = t.joinValues(values[run:last+1]), run
			continue
		}
		x, y := values[last-1], values[last]
		method := t.vm.eitherMetamethod(x, y, "__concat")
		if method == nil && lua.LVCanConvToString(x) {
			t.operandError("concatenate", y, last)
		} else if method == nil {
			t.operandError("concatenate", x, last-1)
		}
		last--
		t.set(base+last, t.call(method, x, y))
	}
	return t.Registers.Array[base+first]
}

// joinValues concatenates strings and numbers.
func (t *thread) joinValues(values []lua.LValue) lua.LValue {
	var digits [128]byte
	numerals := digits[:0] // each followed by a space
	size := 0
	for _, v := range values {
		if s, ok := v.(lua.LString); ok {
			size = t.checkSize(size + len(s))
		} else {
			start := len(numerals)
			numerals = append(number.Append(numerals, float64(v.(lua.LNumber))), ' ')
			size = t.checkSize(size + len(numerals) - start - 1)
		}
	}
	if size > 1<<20 {
		t.vm.poll()
	}
	var joined strings.Builder
	joined.Grow(size)
	for _, v := range values {
		if s, ok := v.(lua.LString); ok {
			joined.WriteString(string(s))
		} else {
			n := bytes.IndexByte(numerals, ' ')
			joined.Write(numerals[:n])
			numerals = numerals[n+1:]
		}
	}
	return lua.LString(joined.String())
}

// join concatenates two strings.
func (t *thread) join(a, b string) lua.LValue {
	t.checkSize(len(a) + len(b))
	return lua.LString(a + b)
}

// checkSize returns the size of a string that is being built, if it is allowed.
func (t *thread) checkSize(size int) int {
	if size > maxString {
		t.tooLarge()
	}
	return size
}

func (t *thread) tooLarge() {
	level := 1
	if isLua(t.frame()) {
		level = 0
	}
	raise(lua.LString(fmt.Sprintf("%sresulting string too large (the limit is %d MiB)", t.where(level), maxString>>20)))
}
