package lua51

import (
	"fmt"
	"strings"

	"github.com/luaweave/luaweave/internal/lua51/number"
	"github.com/luaweave/luaweave/internal/lua51/value"
	lua "github.com/yuin/gopher-lua"
)

var baseLibrary = library{
	"assert":         baseAssert,
	"collectgarbage": baseCollectGarbage,
	"error":          baseError,
	"gcinfo":         func(t *Thread) int { return t.pushNumber(float64(t.vm.inUse() >> 10)) },
	"getfenv":        baseGetfenv,
	"getmetatable":   baseGetMetatable,
	"ipairs":         func(t *Thread) int { return t.traverse(nameIpairs, &ipairsNext, value.Int(0)) },
	"load":           baseLoad,
	"loadstring":     baseLoadString,
	"pairs":          func(t *Thread) int { return t.traverse(namePairs, &next, value.Nil) },
	"pcall":          basePcall,
	"print":          basePrint,
	"rawequal":       func(t *Thread) int { return t.Return(value.Bool(value.RawEqual(t.checkKeyArg(1), t.checkAny(2)))) },
	"rawget":         onTable("rawget", func(t *Thread) int { return t.Return(t.CheckTable(1).Get(t.checkKeyArg(2))) }),
	"rawset":         onTable("rawset", baseRawSet),
	"select":         baseSelect,
	"setfenv":        baseSetfenv,
	"setmetatable":   baseSetMetatable,
	"tonumber":       baseToNumber,
	"tostring":       func(t *Thread) int { return t.Return(t.display(t.checkAny(1))) },
	"type":           func(t *Thread) int { return t.Return(typeNames[t.checkAny(1).Type()]) },
	"unpack":         onTable("unpack", baseUnpack),
	"xpcall":         baseXpcall,
}

// The iterators that a for loop runs without a call.
var next, ipairsNext builtinFunction

func init() { next.call, ipairsNext.call = onTable("next", baseNext), baseIpairsNext }

var typeNames = func() (names [lua.LTChannel + 1]Value) {
	for i := range names {
		names[i] = value.Name(lua.LValueType(i).String())
	}
	return names
}()

// display returns what tostring does.
func (t *Thread) display(v Value) Value {
	if method := t.vm.metamethod(v, nameToString); !method.IsNil() {
		return t.call(method, v)
	}
	switch {
	case v.IsString():
		return v
	case v.IsNumber():
		return t.newString(number.Format(v.Float()))
	case v.IsNil():
		return typeNames[lua.LTNil]
	case v == value.True:
		return value.String("true")
	case v == value.False:
		return value.String("false")
	case v.IsObject():
		return t.newString("userdata: " + v.Object().TypeName())
	}
	return t.newString(fmt.Sprintf("%s: %#x", v.Type(), v.Address()))
}

// basePrint uses the global tostring, as Lua 5.1 does, if there still is one.
func basePrint(t *Thread) int {
	tostring := t.index(t.currentGlobals().Value(), value.String("tostring"), noRegister)
	line := make([]byte, 0, 64)
	for n := range len(t.args()) {
		v := t.Arg(n + 1)
		if tostring.IsNil() {
			v = t.display(v)
		} else {
			v = t.call(tostring, v)
		}
		text, ok := toString(v)
		if !ok {
			t.errorf("'tostring' must return a string to 'print'")
		}
		if n > 0 {
			line = t.grow(line, "\t")
		}
		line = t.grow(line, text)
	}
	t.vm.config.Stdout.Write(t.grow(line, "\n")) // print has no way to report a failure
	t.vm.look()
	return 0
}

func baseToNumber(t *Thread) int {
	var n float64
	var ok bool
	if base := t.optInt(2, 10); base == 10 {
		n, ok = t.toNumber(t.checkAny(1))
	} else {
		digits := t.checkString(1)
		if base < 2 || base > 36 {
			t.argError(2, "base out of range")
		}
		n, ok = number.ParseBase(digits, base)
	}
	if !ok {
		return t.Return(value.Nil)
	}
	return t.pushNumber(n)
}

func baseGetMetatable(t *Thread) int {
	mt := t.vm.metatable(t.checkAny(1))
	if mask := field(mt, &nameMetatable); !mask.IsNil() {
		return t.Return(mask)
	}
	return t.Return(mt.OrNil())
}

// checkMetatable returns argument n, a table or nil.
func (t *Thread) checkMetatable(n int) *Table {
	mt := t.Arg(n)
	if mt.IsTable() {
		return mt.Table()
	}
	if len(t.args()) < n || !mt.IsNil() {
		t.argError(n, "nil or table expected")
	}
	return nil
}

func baseSetMetatable(t *Thread) int {
	subject, mt := t.CheckTable(1), t.checkMetatable(2)
	if old := subject.Metatable(); old != nil && !field(old, &nameMetatable).IsNil() {
		t.errorf("cannot change a protected metatable")
	}
	subject.SetMetatable(&t.vm.heap, mt)
	return t.Return(subject.Value())
}

func baseRawSet(t *Thread) int {
	subject, key, v := t.CheckTable(1), t.checkKeyArg(2), t.checkAny(3)
	t.checkKey(key)
	subject.Set(&t.vm.heap, key, v)
	return t.Return(subject.Value())
}

// traverse returns the three values of a for loop over the first argument,
// which may be a userdata with a metamethod for event.
func (t *Thread) traverse(event Value, iterator *builtinFunction, start Value) int {
	if v := t.Arg(1); !v.IsTable() && v.Type() == lua.LTUserData {
		if method := t.vm.metamethod(v, event); !method.IsNil() {
			slot := t.pushFunction(method)
			t.Push(v)
			t.invoke(slot, 3)
			return 3
		}
	}
	return t.push(iterator.value(), t.CheckTable(1).Value(), start)
}

func baseNext(t *Thread) int {
	subject := t.CheckTable(1)
	t.vm.weigh(t.Arg(2))
	cursor, ok := subject.After(t.Arg(2))
	if !ok {
		t.faultf("invalid key to 'next'")
	}
	key, v, moved := subject.Next(cursor)
	if moved != cursor+1 {
		t.vm.work(subject.Span())
	}
	if v.IsNil() {
		return t.Return(v)
	}
	return t.push(key, v)
}

func baseIpairsNext(t *Thread) int {
	i := t.checkInt(2) + 1
	v := t.CheckTable(1).GetInt(i)
	if v.IsNil() {
		return 0
	}
	return t.push(value.Int(i), v)
}

func baseSelect(t *Thread) int {
	count := len(t.args()) - 1
	if s := t.Arg(1); s.IsString() && strings.HasPrefix(s.Text(), "#") {
		return t.Return(value.Int(count))
	}
	first := t.checkInt(1)
	if first < 0 {
		first += count + 1
	}
	if first < 1 {
		t.argError(1, "index out of range")
	}
	return max(count-first+1, 0)
}

// results returns room for n results on top of the stack. It may be negative for none.
func (t *Thread) results(n int, tooMany string) []Value {
	if n > maxResults {
		t.errorf("%s (the limit is %d)", tooMany, maxResults)
	}
	n = max(n, 0)
	if t.vm.work(n * value.Size); t.top+n > cap(t.stack) {
		t.vm.heap.Reserve(n * value.Size) // to be refused now, rather than at the next tick
	}
	t.ensure(t.top + n)
	t.top += n
	return t.stack[t.top-n : t.top]
}

func baseUnpack(t *Thread) int {
	list := t.CheckTable(1)
	first, last := t.optInt(2, 1), t.optInt(3, list.Len())
	results := t.results(last-first+1, "too many results to unpack")
	for i := range results {
		results[i] = list.GetInt(first + i)
	}
	return len(results)
}
