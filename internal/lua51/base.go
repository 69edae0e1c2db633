package lua51

import (
	"runtime/metrics"
	"strings"

	"github.com/luaweave/luaweave/internal/lua51/number"
	"github.com/luaweave/luaweave/internal/lua51/table"
	lua "github.com/yuin/gopher-lua"
)

func (vm *VM) openBase() {
	vm.next, vm.ipairsNext = vm.function(baseNext), vm.function(ipairsNext)
	table.SetString(vm.globals, "_G", vm.globals)
	table.SetString(vm.globals, "_VERSION", lua.LString("Lua 5.1"))
	table.SetString(vm.globals, "next", vm.next)
	vm.open("_G", library{
		"assert":         baseAssert,
		"collectgarbage": baseCollectGarbage,
		"error":          baseError,
		"gcinfo":         func(t *thread) int { return t.pushNumber(float64(heapSize() >> 10)) },
		"getfenv":        baseGetfenv,
		"getmetatable":   baseGetMetatable,
		"ipairs":         func(t *thread) int { return t.traverse("__ipairs", vm.ipairsNext, t.integer(0)) },
		"load":           baseLoad,
		"loadstring":     baseLoadString,
		"pairs":          func(t *thread) int { return t.traverse("__pairs", vm.next, lua.LNil) },
		"pcall":          basePcall,
		"print":          basePrint,
		"rawequal":       func(t *thread) int { return t.push(lua.LBool(t.checkAny(1) == t.checkAny(2))) },
		"rawget":         func(t *thread) int { return t.push(table.Get(t.checkTable(1), t.checkAny(2))) },
		"rawset":         baseRawSet,
		"select":         baseSelect,
		"setfenv":        baseSetfenv,
		"setmetatable":   baseSetMetatable,
		"tonumber":       baseToNumber,
		"tostring":       func(t *thread) int { return t.push(t.display(t.checkAny(1))) },
		"type":           func(t *thread) int { return t.push(typeNames[t.checkAny(1).Type()]) },
		"unpack":         baseUnpack,
		"xpcall":         baseXpcall,
	})
}

var typeNames = func() (names [lua.LTChannel + 1]lua.LValue) {
	for i := range names {
		names[i] = lua.LString(lua.LValueType(i).String())
	}
	return names
}()

// display returns what tostring does.
func (t *thread) display(v lua.LValue) lua.LValue {
	if method := t.vm.metamethod(v, "__tostring"); method != nil {
		return t.call(method, v)
	}
	switch n := v.(type) {
	case lua.LString:
		return v
	case lua.LNumber:
		return lua.LString(number.Format(float64(n)))
	}
	return lua.LString(v.String())
}

// basePrint uses the global tostring, as Lua 5.1 does, if there still is one.
func basePrint(t *thread) int {
	tostring := t.field(t.currentGlobals(), lua.LString("tostring"), noRegister)
	var line []byte
	for n := range len(t.args()) {
		v := t.arg(n + 1)
		if table.IsNil(tostring) {
			v = t.display(v)
		} else {
			v = t.call(tostring, v)
		}
		text, ok := toString(v)
		if !ok {
			t.errorf("'tostring' must return a string to 'print'")
		}
		if n > 0 {
			line = append(line, '\t')
		}
		line = t.grow(line, text)
	}
	t.vm.stdout.Write(append(line, '\n')) // print has no way to report a failure
	return 0
}

func baseToNumber(t *thread) int {
	var n float64
	var ok bool
	if base := t.optInt(2, 10); base == 10 {
		n, ok = toNumber(t.checkAny(1))
	} else {
		digits := t.checkString(1)
		if base < 2 || base > 36 {
			t.argError(2, "base out of range")
		}
		n, ok = number.ParseBase(digits, base)
	}
	if !ok {
		return t.push(lua.LNil)
	}
	return t.pushNumber(n)
}

func baseGetMetatable(t *thread) int {
	v := t.checkAny(1)
	if mask := t.vm.metamethod(v, "__metatable"); mask != nil {
		return t.push(mask)
	}
	return t.pushMetatable(v)
}

func (t *thread) pushMetatable(v lua.LValue) int {
	if mt := t.vm.metatable(v); mt != nil {
		return t.push(mt)
	}
	return t.push(lua.LNil)
}

func (t *thread) checkMetatable(n int) lua.LValue {
	mt := t.arg(n)
	if len(t.args()) < n || mt.Type() != lua.LTTable && !table.IsNil(mt) {
		t.argError(n, "nil or table expected")
	}
	return mt
}

func baseSetMetatable(t *thread) int {
	subject, mt := t.checkTable(1), t.checkMetatable(2)
	if t.vm.metamethod(subject, "__metatable") != nil {
		t.errorf("cannot change a protected metatable")
	}
	table.SetMetatable(subject, mt)
	return t.push(subject)
}

func baseRawSet(t *thread) int {
	subject, key, value := t.checkTable(1), t.checkAny(2), t.checkAny(3)
	t.checkKey(key)
	table.Set(subject, key, value)
	return t.push(subject)
}

// traverse returns the three values of a for loop over the first argument,
// which may be a userdata with a metamethod for event.
func (t *thread) traverse(event string, iterator *lua.LFunction, start lua.LValue) int {
	if v := t.arg(1); v.Type() == lua.LTUserData {
		if method := t.vm.metamethod(v, event); method != nil {
			t.push(method, v)
			t.invoke(1, 3)
			return 3
		}
	}
	return t.push(iterator, t.checkTable(1), start)
}

func baseNext(t *thread) int {
	subject := t.checkTable(1)
	cursor, ok := table.After(subject, t.arg(2))
	if !ok {
		t.faultf("invalid key to 'next'")
	}
	key, value := cursor.Next(subject, &t.vm.numbers)
	if table.IsNil(key) {
		return t.push(key)
	}
	return t.push(key, value)
}

func ipairsNext(t *thread) int {
	i := t.checkInt(2) + 1
	value := table.GetInt(t.checkTable(1), i)
	if table.IsNil(value) {
		return 0
	}
	return t.push(t.integer(i), value)
}

func baseSelect(t *thread) int {
	count := len(t.args()) - 1
	if s, ok := t.arg(1).(lua.LString); ok && strings.HasPrefix(string(s), "#") {
		return t.push(t.integer(count))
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

// reserveResults makes room for n results, which may be negative for none.
func (t *thread) reserveResults(n int, tooMany string) int {
	if n > maxResults {
		t.errorf("%s (the limit is %d)", tooMany, maxResults)
	}
	t.reserve(n)
	return max(n, 0)
}

func baseUnpack(t *thread) int {
	list := t.checkTable(1)
	first, last := t.optInt(2, 1), t.optInt(3, table.Len(list))
	n := t.reserveResults(last-first+1, "too many results to unpack")
	for i := range n {
		t.L.Push(table.GetInt(list, first+i))
	}
	return n
}

// heapSize returns the bytes in use in the whole process: Go cannot tell one
// VM's from the rest.
func heapSize() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// baseCollectGarbage never runs or tunes the collector, which is the process's.
func baseCollectGarbage(t *thread) int {
	options := []string{"collect", "stop", "restart", "count", "step", "setpause", "setstepmul"}
	option := options[t.checkOption(1, options...)]
	t.optInt(2, 0)
	switch option {
	case "count":
		return t.pushNumber(float64(heapSize()) / 1024)
	case "step":
		return t.push(lua.LTrue)
	case "setpause", "setstepmul":
		return t.pushNumber(200) // Lua's default for both
	}
	return t.pushNumber(0)
}
