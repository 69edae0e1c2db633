//go:build cgo && (luaweave_lua54 || luaweave_luajit)

package native

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

func TestClosedLibraries(t *testing.T) {
	const names = `local names = {} for name in pairs(%s) do names[#names + 1] = name end table.sort(names) return table.concat(names, " ")`
	l := newLua(t, contract.Config{})
	for library, want := range map[string]string{
		"_G": on(
			"_G _VERSION assert collectgarbage coroutine debug error getmetatable ipairs load math next os pairs pcall print "+
				"rawequal rawget rawlen rawset select setmetatable string table tonumber tostring type utf8 warn xpcall",
			"_G _VERSION assert bit collectgarbage coroutine debug error gcinfo getfenv getmetatable ipairs load loadstring math "+
				"next os pairs pcall print rawequal rawget rawset select setfenv setmetatable string table tonumber tostring type unpack xpcall"),
		"os":    "clock date difftime time",
		"debug": "traceback",
	} {
		equal(t, l.do(strings.Replace(names, "%s", library, 1)), list{want})
	}
	equal(t, l.do(`return string.dump, ("").dump`), list{nil, nil})
	if HasIntegers {
		l.fails("test.lua:1: finalizers (__gc) need Options.Trusted", `setmetatable({}, {__gc = false})`)
	} else { // tables have no finalizers in Lua 5.1
		equal(t, l.do(`local ran setmetatable({}, {__gc = function() ran = true end}) collectgarbage() return ran`), list{nil})
	}
	equal(t, l.do(`collectgarbage("stop") collectgarbage("setpause", 1000) return collectgarbage("isrunning")`), list{true})

	bytecode := l.compile("test.lua", "").bytecode
	equal(t, l.do(`local code = ...
		local function reader() local piece = code; code = nil; return piece end
		return load(code) or load(code, "x", "b") or load(code, "x", "bt") or (loadstring or load)(code) or load(reader)
			or load("return 1", "x", "b") or load("#!\n" .. ...) or false`, bytecode), list{false})
	equal(t, l.do(`local pieces = {"return ", "x", (" "):rep(1e4) .. "+ 1"}
		return load(function() return table.remove(pieces, 1) end, "=x", "t", {x = 1})(), load("x =", "=name")`),
		list{2, nil, on("name:1: unexpected symbol near <eof>", "name:1: unexpected symbol near '<eof>'")})
}

func TestTrustedLibraries(t *testing.T) {
	for _, jit := range []bool{false, true} {
		l := newLua(t, contract.Config{Trusted: true, JIT: jit})
		equal(t, l.do(`return type(io.open), type(os.getenv), type(package.path), load(string.dump(function() return 1 end))(), jit and (jit.status())`),
			list{"function", "function", "string", 1, on[any](nil, jit)})
	}
}

func TestStandardOutputIsNotLeftInABuffer(t *testing.T) {
	const child = "LUAWEAVE_TEST_CHILD"
	if os.Getenv(child) != "" {
		newLua(t, contract.Config{Trusted: true}).do(`io.write("from Lua, ")`)
		os.Stdout.WriteString("from Go")
		return
	}
	t.Setenv(child, "1")
	out, err := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$").Output()
	if err != nil || !strings.HasPrefix(string(out), "from Lua, from Go") {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestPrint(t *testing.T) {
	var writes []string
	l := newLua(t, contract.Config{Stdout: writerFunc(func(p []byte) { writes = append(writes, string(p)) })})
	l.do(`print() print(1, nil, "a\0b", setmetatable({}, {__tostring = function() return ("x"):rep(300) end}))`)
	equal(t, writes, []string{"\n", "1\tnil\ta\x00b\t" + strings.Repeat("x", 300) + "\n"})
}

func TestPairsOfObjects(t *testing.T) {
	l := newLua(t, contract.Config{})
	equal(t, l.do(`local engine, object = ...
		engine.objects.__metatable = false
		function engine.objects.__pairs() return next, {a = 1} end
		function engine.objects.__ipairs() return ipairs{"x"} end
		engine.objects.__index = {"x"}
		local seen = {}
		for k, v in pairs(object) do seen[k] = v end
		for k, v in ipairs(object) do seen[k] = v end
		return seen`, primitives{}, &thing{}), list{dict{"a": 1, 1: "x"}})
}

func TestWorlds(t *testing.T) {
	testWorlds(t, newLua(t, contract.Config{}))
	testWorlds(t, newLua(t, contract.Config{JIT: true}))
}

func TestWorldsKeepCompiledCode(t *testing.T) {
	l := newLua(t, contract.Config{JIT: true, Trusted: true})
	equal(t, l.do(`local engine = ...
		local function sizes() local sum = 0 for i = 1, 1000 do sum = sum + ("ab"):size() end return sum end
		engine.enter{_G, {__index = {size = string.len}}}
		local first = sizes()
		engine.enter{_G, {__index = {size = string.byte}}}
		local compiled = jit and package.preload["jit.util"]().traceinfo(1) ~= nil
		return first, sizes(), compiled`, primitives{}), list{2000, 97000, on[any](nil, true)})
}

func testWorlds(t *testing.T, l *lua) {
	l.do(`engine, name = ..., "first"
		function where() return load("return name")() .. (""):mark() end
		function string.mark() return "" end
		function world(name) return {{name = name}, {__index = {mark = function() return "!" end}}} end
		old = coroutine.wrap(function() while true do coroutine.yield(where()) end end)
		old()`, primitives{})
	second := l.function(`engine.enter(world "second") return function() return where(), old() end`)
	equal(t, l.do(`return where()`), list{"first"})
	equal(t, l.must(l.call(second, &shallow)), list{"second!", "second!"})
	equal(t, l.do(`local a = (...)() return a, where(), old()`, goFunc(func(list) (list, *contract.Raise) {
		l.try(`engine.enter(world "third") error()`)
		return l.must(l.call(second, &shallow)), nil
	})), list{"second!", "first", "first"})
	equal(t, l.do(`local w = world "inner" coroutine.wrap(engine.enter)(w) return where(), engine.current() == w`), list{"inner!", true})

	changed := l.function(`engine.enter(world "changed")
		getmetatable("").__call = function() return "called" end
		return function() return ("")() end`)
	equal(t, l.do(`return getmetatable("").__call, (pcall(""))`), list{nil, false})
	equal(t, l.must(l.call(changed, &shallow)), list{"called"})

	counter := l.compile("counter.lua", `n = n + 1 return n`)
	equal(t, l.do(`local a, b = (...){n = 0}, (...){n = 10} return a(), b(), a(), n`, counter), list{1, 11, 2, nil})
	equal(t, l.do(`local t = setmetatable({1, 2, a = 3}, {}) local c = engine.copy(t) return c, c == t, getmetatable(c)`),
		list{dict{1: 1, 2: 2, "a": 3}, false, nil})
	if !HasIntegers {
		equal(t, l.do(`local w = world "own" engine.enter(w)
			return getfenv(0) == w[1], getfenv(pairs) == w[1], getfenv(table.remove) == w[1], (pcall(setfenv, pairs, {}))`),
			list{true, true, true, false})
	}
}

func TestLongestString(t *testing.T) {
	l := newLua(t, contract.Config{})
	l.do(`half = ("x"):rep(2^27)`)
	equal(t, l.do(`return #(half .. half), #(""):rep(2^40)`), list{256 << 20, 0})
	for _, source := range []string{
		`local _ = ("x"):rep(2^28 + 1)`,
		`local _ = ("x"):rep(2^40)`,
		`local _ = (""):rep(2^29, ",")`,
		`local _ = half .. half .. "x"`,
		`coroutine.wrap(function() return half .. half .. half end)()`,
		`table.concat({half, half}, ",")`,
		`("aaa"):gsub("a", {a = half})`,
		`("%s%s%s"):format(half, half, half)`,
	} {
		l.fails("resulting string too large", source)
	}
	l.fails("resulting string too large", `return 1`, make([]byte, 256<<20+1))
	l.fails("invalid", `("%999999999d"):format(1)`)
	equal(t, l.do(`return ("%.1s%.1s%.1s"):format(half, half, half)`), list{"xxx"})
}

func TestDeepNestingIsAnError(t *testing.T) {
	recursions := []string{
		`coroutine.wrap(f)()`,
		`assert(coroutine.resume(coroutine.create(f)))`,
		`("a"):gsub("a", f)`,
		`table.sort({1, 2}, f)`,
		`assert(load(f))`,
		`print(setmetatable({}, {__tostring = f}))`,
		`("%s"):format(setmetatable({}, {__tostring = f}))`,
		`os.time(setmetatable({}, {__index = f}))`,
		`assert(pcall(f))`,
		`f()`,
		`error(select(-1, setmetatable({}, {__call = pcall})()), 0)`,
		`return select(2, xpcall(error, f))`,
		`engine.guard({}, 1, f)`,
	}
	if HasIntegers {
		recursions = append(recursions, `local co = coroutine.create(function() local x <close> = setmetatable({}, {__close = f}) coroutine.yield() end)
			coroutine.resume(co) assert(coroutine.close(co))`)
	}
	for _, recursion := range recursions {
		l := newLua(t, contract.Config{})
		_, failed := l.try(`local engine = ... local function f() `+recursion+` end error(f())`, primitives{})
		if message, _ := failed.value.(string); !strings.Contains(message, "stack overflow") && !strings.Contains(message, "error in error handling") {
			t.Errorf("%s: raised %.200v", recursion, failed.value)
		}
	}
}

// The functions that the engine replaces must do what the interpreter's own do.
func TestLibrariesAgreeWithTheInterpreter(t *testing.T) {
	const path = "testdata/libraries.lua"
	want, err := exec.Command(on("lua5.4", "luajit"), path).Output()
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	l := newLua(t, contract.Config{})
	l.ctx = t.Context()
	l.must(l.call(l.run, &shallow, l.compile(path, string(source))))
	got, wrong := strings.Split(l.stdout.String(), "\n"), 0
	for i, line := range strings.Split(string(want), "\n") {
		if got[i] != line {
			t.Errorf("\ngot  %s\nwant %s", got[i], line)
			if wrong++; wrong == 20 {
				break
			}
		}
	}
}

func TestEachWorldHasItsOwnRandomNumbers(t *testing.T) {
	const draw = `function draw() local n for i = 1, 200 do n = math.random(2^50) end return n end `
	seen := map[any]bool{}
	for _, jit := range []bool{false, true} {
		l := newLua(t, contract.Config{JIT: jit})
		for _, n := range l.do(draw+`local engine, drawn = ..., {draw()}
			local function enter() local world = {_G, getmetatable("")} engine.enter(world) return world end
			local seeded = enter()
			math.randomseed(7)
			local first, second = draw(), draw()
			math.randomseed(7)
			for i = 1, 20 do
				enter()
				if i % 2 == 0 then drawn[#drawn + 1] = draw() end
				if i % 3 == 0 then math.randomseed(7) end
			end
			engine.enter(seeded)
			assert(draw() == first)
			enter() draw() engine.enter(seeded)
			assert(draw() == second)
			return drawn`, primitives{})[0].(list) {
			if seen[n] {
				t.Errorf("%v was drawn twice", n)
			}
			seen[n] = true
		}
	}
}
