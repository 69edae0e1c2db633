//go:build cgo && (luaweave_lua54 || luaweave_luajit)

package native

import (
	"fmt"
	"strings"
	"testing"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

// inspect calls a script, and lets look read its results in their frame.
func (l *lua) inspect(stub *contract.Stub, look func(), source string, args ...any) {
	l.t.Helper()
	l.Begin(l.run)
	defer l.End()
	for _, arg := range append(list{l.compile("test.lua", source)}, args...) {
		l.Push(l.make(arg))
	}
	if failed := l.Call(l.ctx, stub); failed != nil {
		l.t.Fatal(l.read(failed.Value, nil))
	}
	look()
}

func TestAnyValueCanBeHeldAndToldApart(t *testing.T) {
	l := newLua(t, contract.Config{Trusted: true})
	const values = `local x values = {coroutine.create(print), io.stdout, print, function() end, debug.upvalueid(function() return x end, 1)}`
	var held list
	identities := map[uintptr]int{}
	note := func(v Value) {
		identities[l.Identity(v)]++
		held = append(held, l.Hold(v))
	}
	l.inspect(&anyStub, func() {
		for i := range 5 {
			note(l.Item(l.Value(0), i))
		}
	}, values+` return values`)
	l.do(`local f = ... f((table.unpack or unpack)(values))`, &contract.Function{Stub: &shallow, Body: goFunc(func(list) (list, *contract.Raise) {
		for i := range 5 {
			identities[l.Identity(l.Value(i))]++
		}
		return nil, nil
	})})
	equal(t, len(identities), 5)
	equal(t, l.do(`for i, v in ipairs{...} do assert(rawequal(v, values[i])) end return select("#", ...)`, held...), list{5})
}

func TestGoFunctionComesBack(t *testing.T) {
	l := newLua(t, contract.Config{})
	f := &contract.Function{Stub: &shallow, Body: echo}
	l.do(`kept = ...`, f)
	l.collect()
	l.inspect(&anyStub, func() {
		equal(t, l.AsBool(l.Value(0)), true)
		equal(t, l.AsFunction(l.Value(1)) == f && l.AsFunction(l.Item(l.Value(2), 0)) == f, true)
		equal(t, l.AsFunction(l.Value(3)) == nil && l.AsFunction(l.Value(4)) == nil, true)
	}, `return kept == ..., kept, {kept}, print, function() end`, f)
	l.do(`kept = nil`)
	l.collect()
	equal(t, len(l.handles.functions), 0)
}

func TestNotes(t *testing.T) {
	l := newLua(t, contract.Config{})
	first, second := &thing{}, &thing{}
	fields := recordOf("a b").Struct
	data := record{fields, list{noted{dict{}, first}, noted{record{fields, list{1, nil}}, second}}}
	for _, shape := range []*contract.Shape{anyShape, {Kind: contract.Map}} {
		l.inspect(&contract.Stub{Rest: shape}, func() {
			for i, want := range []contract.Object{first, second, second, nil, nil} {
				if got := l.Note(l.Value(i)); got != want {
					t.Errorf("value %d has the note %p, want %p", i, got, want)
				}
			}
			equal(t, l.read(l.Value(1), shape), any(dict{"a": 1}))
		}, `local engine, t = ... collectgarbage()
			return t.a, t.b, engine.mark_like({}, t.b), engine.copy(t.b), engine.mark_like({}, t)`, primitives{}, data)
	}
	equal(t, l.do(`local engine = ... return engine.mark_like({}, engine.array{}), engine.mark_like({}, {})`, primitives{}), list{list{}, dict{}})
	l.collect()
	equal(t, len(l.handles.objects), 0)
}

func TestContentsHook(t *testing.T) {
	l := newLua(t, contract.Config{})
	const proxy = `local function proxy(t) return setmetatable({}, {real = t}) end `
	equal(t, l.do(proxy+`return proxy{1}`), list{dict{}})
	l.do(`(...).hooks.contents = function(t) return getmetatable(t).real or error("no contents") end`, primitives{})
	equal(t, l.do(proxy+`return proxy{1, proxy{a = 2}}, {3}`), list{list{1, dict{"a": 2}}, list{3}})
	equal(t, l.do(proxy+`return (...)(proxy{1})`, echo), list{list{1}})
	l.fails("no contents", proxy+`return {proxy()}`)
	l.fails("must be a table", proxy+`return proxy(1)`)
}

func TestLibraryHook(t *testing.T) {
	for _, jit := range []bool{false, true} {
		l := newLua(t, contract.Config{JIT: jit})
		l.fails("bad argument #1 to 'next' (table expected, got userdata)", `next(...)`, &thing{})
		l.do(`local engine = ... function engine.hooks.library(name, ...) return name, select("#", ...) end`, primitives{})
		names := "next rawget rawset string.format table.concat table.insert table.move table.remove table.sort " +
			on("rawlen table.unpack", "unpack table.maxn table.getn table.foreach table.foreachi")
		for name := range strings.FieldsSeq(names) {
			equal(t, l.do(`local o = ... for i = 1, 300 do assert(`+name+`(o, 1) == "`+name+`") end return `+name+`(o, 1)`, &thing{}), list{name, 2})
		}
		equal(t, l.do(`return table.move({}, 1, 1, 1, ...), ("%d%s"):format(1, ...), pairs{} == next`, &thing{}), list{"table.move", "string.format", true})

		// Code that was compiled for tables meets an object, and the reverse.
		equal(t, l.do(`local object, count = ..., 0
			local function first(t) return next(t) end
			for i = 1, 3000 do
				local plain = i % 500 < 250
				local t = plain and {7} or object
				for k in next, t do assert(k == (plain and 1 or "next")) break end
				assert(first(t) == (plain and 1 or "next") and rawget(t, 1) == (plain and 7 or "rawget"))
				assert(("%s"):format(plain and "x" or t) == (plain and "x" or "string.format"))
				if table.insert(t, 1) then count = count + 1 end
			end
			return count`, &thing{}), list{1500})
	}
}

func TestHookedBuiltinsAreStillCompiled(t *testing.T) {
	l := newLua(t, contract.Config{JIT: true, Trusted: true})
	equal(t, l.do(`local t, links = {}, {}
		for i = 1, 1000 do table.insert(t, ("%d"):format(i)) rawset(t, 1, rawget(t, 1)) table.remove(t) end
		local util = jit and package.preload["jit.util"]()
		for trace = 1, util and 10 or 0 do links[(util.traceinfo(trace) or {}).linktype or "none"] = true end
		return links.loop, links.stitch`), list{on[any](nil, true), nil})
}

func TestOperatorsOfObjects(t *testing.T) {
	l := newLua(t, contract.Config{})
	equal(t, l.do(`local engine, a, b = ...
		local objects, seen = engine.objects, 0
		function objects.__eq() return true end
		function objects.__lt(x) return x == 1 end
		function objects.__call(_, _, n) return not n and 7 or nil end
		for n in a do seen = seen + n end
		return a == b, seen, not setfenv and 1 < a`, primitives{}, &thing{}, &thing{}), list{true, 7, HasIntegers})
}

func TestLooping(t *testing.T) {
	for _, jit := range []bool{false, true} {
		l := newLua(t, contract.Config{JIT: jit})
		equal(t, l.do(`engine = ...
			local counts = {}
			local function note(thread) counts[#counts + 1] = (engine.looping(f, thread)) end
			function f(_, n) return not n or nil end
			for _ in f do for _ = 1, 1 do pcall(function() for _ in f do note() end end) end note() break end
			note()
			pcall(function() for _ in f do error() end end) note()
			for _ in function(_, n) return not n or nil end, f do local _ = f note() end
			local co = coroutine.create(function() for _ in f do coroutine.yield() error() end end)
			coroutine.resume(co) note(co)
			coroutine.resume(co) note(co)
			local function g() counts[#counts + 1] = (engine.looping(g)) end
			for _ in g do end
			return counts`, primitives{}), list{list{2, 1, 0, 0, 0, 1, 0, 1}})

		call := l.park(l.function(`return function(wait) for _ in f do thread = select(2, engine.looping(f)) wait() end end`))
		equal(t, l.do(`return (engine.looping(f, thread))`), list{1})
		call.finish(nil)
		equal(t, l.do(`return (engine.looping(f, thread))`), list{0})
	}
}

// On LuaJIT this checks the answers, and on Lua 5.4 the engine.
func TestBit(t *testing.T) {
	l := newLua(t, contract.Config{})
	for call, want := range map[string]any{
		"tobit(2^32 + 5)": 5, "tobit(0xffffffff)": -1, "tobit(1.5)": 2, "tobit(2.5)": 2, "tobit(-1.5)": -2, "tobit('0x10')": 16,
		"bnot(0)": -1, "band(7, 6, 12)": 4, "bor(1, 2, 2^31)": -2147483645, "bxor(5, 1, 2)": 6, "band(-1)": -1,
		"lshift(1, 33)": 2, "rshift(-1, 28)": 15, "arshift(-256, 4)": -16, "lshift(1, -1)": -2147483648,
		"rol(0x12345678, 12)": 0x45678123, "ror(0x12345678, 12)": 0x67812345, "rol(5, 0)": 5, "bswap(0x12345678)": 0x78563412,
		"tohex(255)": "000000ff", "tohex(-1, -4)": "FFFF", "tohex(0x21, 1)": "1", "tohex(1, 0)": "", "tohex(-1, 10)": "00ffffffff",
	} {
		equal(t, fmt.Sprint(call, l.do(`return (...).bit().`+call, primitives{})), fmt.Sprint(call, list{want}))
	}
	l.fails("bad argument #2 to 'band' (number expected, got table)", `local bit = (...).bit() bit.band(1, {})`, primitives{})
	equal(t, l.do(`return (...).bit() ~= (...).bit(), tostring((...).bit().tobit(1.0)), bit ~= nil`, primitives{}), list{true, "1", !HasIntegers})
}

func TestAllow(t *testing.T) {
	const names = `local names = {}
		for name, value in pairs(_G) do
			names[name] = true
			if type(value) == "table" and name ~= "_G" then for member in pairs(value) do names[name .. "." .. member] = true end end
		end
		return names`
	closed := newLua(t, contract.Config{}).do(names)[0].(dict)
	trusted := newLua(t, contract.Config{Trusted: true}).do(names)[0].(dict)
	for _, allowed := range strings.Fields("io os debug jit os.getenv io.stdout io.none debug.getinfo string.dump dofile loadfile newproxy") {
		opened := newLua(t, contract.Config{Allow: []string{allowed}}).do(names)[0].(dict)
		for key := range trusted {
			name := key.(string)
			want := closed[name] != nil || name == allowed || strings.HasPrefix(name, allowed+".") ||
				strings.HasPrefix(allowed, name+".") && trusted[allowed] != nil
			if got := opened[name] != nil; got != want {
				t.Errorf("with %s allowed, %s is there: %t", allowed, name, got)
			}
		}
	}
	l := newLua(t, contract.Config{Allow: []string{"io.stdout", "string.dump", "debug.sethook"}})
	equal(t, l.do(`debug.sethook(function() hooked = true end, "c") type(1) debug.sethook()
		return io.stdout:write("") and true, (load(string.dump(function() end))), hooked`), list{true, nil, true})
}

func TestTracebackHidesThePrelude(t *testing.T) {
	l := newLua(t, contract.Config{})
	run := l.compile(contract.Prelude, `local engine, script = ...
		local own_name = script(_G)
		return (engine.guard({}, 1, function() return (own_name()) end))`)
	traceback := func(source string) string {
		return l.must(l.call(l.run, &shallow, run, primitives{}, l.compile("test.lua", source)))[0].(string)
	}
	equal(t, traceback("function f() text = debug.traceback('why') end\ntable.sort({1, 2}, function() f() end) return text"),
		"why\nstack traceback:\n\ttest.lua:1: in function 'f'\n\ttest.lua:2: in function <test.lua:2>\n\t"+
			on("[C]: in function 'table.sort'", "[C]: in function 'sort'")+"\n\ttest.lua:2: in function <test.lua:1>")
	long := traceback(`local function f(n) return (n > 0 and f(n - 1) or debug.traceback()) .. "" end return (f(5000))`)
	if lines := strings.Count(long, "\n"); lines < 15 || lines > 22 || !strings.Contains(long, "\n\t...") || strings.Contains(long, contract.Prelude) {
		t.Errorf("got %s", long)
	}
	equal(t, l.do(`local co = coroutine.create(function() coroutine.yield() end) coroutine.resume(co)
		return debug.traceback(co, "m", 1), debug.traceback(true), debug.traceback("m", 100)`),
		list{"m\nstack traceback:\n\ttest.lua:1: in function <test.lua:1>", true, "m\nstack traceback:"})
}

func TestEnvironmentsOfLua51(t *testing.T) {
	l := newLua(t, contract.Config{})
	equal(t, l.do(`if not setfenv then return end
		local engine, own = ..., {name = "own"}
		local function name() return loadstring("return name")() end
		local co = coroutine.wrap(function()
			setfenv(0, own)
			coroutine.yield()
			return name(), coroutine.wrap(name)()
		end)
		local plain = coroutine.wrap(function() setfenv(0, getfenv(0)) coroutine.yield() return name() end)
		co() plain()
		local top = getfenv(2) == _G and not pcall(getfenv, 9)
		engine.enter{{name = "new"}, getmetatable("")}
		return top, plain(), co()`, primitives{}), on(list{}, list{true, "new", "own", "own"}))
}
