//go:build cgo && (luaweave_lua54 || luaweave_luajit)

package native

import (
	"context"
	"maps"
	"testing"
	"testing/synctest"
	"time"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

const spin = `local engine, go = ... local function spin() while true do end end `

// These would all run for hours, so the test's own timeout tells if one goes on.
func TestDeadlineStops(t *testing.T) {
	scripts := map[string]string{
		"loop":             `spin()`,
		"pcall":            `while true do pcall(spin) end`,
		"tail pcall":       `return pcall(spin)`,
		"xpcall":           `while true do xpcall(spin, spin) end`,
		"handler":          `xpcall(error, spin) escaped = true`,
		"resume":           `coroutine.resume(coroutine.create(spin)) escaped = true`,
		"wrap":             `pcall(coroutine.wrap(function() while true do pcall(spin) end end)) escaped = true`,
		"old coroutine":    `coroutine.resume(old) escaped = true`,
		"short lives":      `local function f(n) if n > 0 then coroutine.wrap(f)(n - 1) coroutine.wrap(f)(n - 1) end end f(60)`,
		"guard":            `pcall(engine.guard, busy, "k", spin) escaped = true`,
		"go":               `while true do pcall(go) end`,
		"find":             `pcall(string.find, ("a"):rep(1e5), ".-.-.-.-b") escaped = true`,
		"match":            `("a"):rep(1e5):match("a*a*a*a*b")`,
		"optional":         `("a"):rep(60):match(("a?"):rep(60) .. "b")`,
		"gmatch":           `for _ in ("("):rep(1e7):gmatch("%b()") do end`,
		"gsub":             `("a"):rep(1e6):gsub("(a*)%1b", "")`,
		"sort":             `local t, s = {}, ("a"):rep(1e7) for i = 1, 1e6 do t[i] = i % 2 == 0 and s or t[1] or s .. "b" end while true do table.sort(t) end`,
		"short sort":       `local t, s = {}, ("a"):rep(5e7) for i = 1, 255 do t[i] = s end table.sort(t) escaped = true`,
		"recursive pcall":  `local function f() while true do pcall(f) end end f()`,
		"recursive xpcall": `local function f() while true do xpcall(f, f) end end f()`,
		"reader":           `load(function() return " " end) escaped = true`,
		"tostring":         `pcall(tostring, setmetatable({}, {__tostring = tostring})) spin()`,
		"large strings":    `local s = ("x"):rep(1e7) while true do local _ = s:upper() end`,
		"reading result":   `local t = {} for i = 1, 1e5 do t["k" .. i] = 1 end local r = {} for i = 1, 1e6 do r[i] = t end return r`,
	}
	if HasIntegers {
		const closing = `local function f() local x <close> = setmetatable({}, {__close = spin}) `
		maps.Copy(scripts, map[string]string{
			"close":           closing + `spin() end pcall(f) escaped = true`,
			"close in wrap":   closing + `spin() end coroutine.wrap(f)()`,
			"coroutine.close": closing + `coroutine.yield() end local co = coroutine.create(f) coroutine.resume(co) coroutine.close(co) escaped = true`,
			"close later":     closing + `spin() end stopped = coroutine.create(f) coroutine.resume(stopped)`,
			"move":            `table.move({}, 1, 1 << 60, 2)`,
			"insert":          `table.insert(setmetatable({}, {__len = function() return 1 << 60 end}), 1, 1)`,
			"remove":          `table.remove(setmetatable({}, {__len = function() return 1 << 60 end}), 1)`,
			"sort by C":       `table.sort(setmetatable({}, {__len = function() return 1 << 30 end}), rawequal)`,
			"call chain":      `local t = {} setmetatable(t, {__call = t}) t()`,
		})
	}
	if !HasIntegers {
		scripts["insert"] = `while true do table.insert({}, -2^31, 1) end`
	}
	stub := &contract.Stub{Rest: &contract.Shape{Kind: contract.List, Elem: recordOf("missing")}}
	for name, source := range scripts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLua(t, contract.Config{})
			l.do(spin + `busy, old = {}, coroutine.create(function() coroutine.yield() spin() end) coroutine.resume(old)`)
			ctx, cancel := context.WithTimeout(t.Context(), 40*time.Millisecond)
			defer cancel()
			l.ctx = ctx
			if _, failed := l.call(l.run, stub, l.compile("test.lua", spin+source), primitives{}, echo); failed == nil || !failed.interrupted {
				t.Fatalf("got %+v, want an interruption", failed)
			}
			l.ctx = t.Context()
			equal(t, l.do(`if stopped then coroutine.close(stopped) end for i = 1, 1e4 do end return escaped, busy`), list{nil, dict{}})
			wantAtRest(t, l)
		})
	}
}

// In the handler of a stack overflow, wide has room to run and the hook has none.
func TestDeadlineStopsAtTheEndOfTheStack(t *testing.T) {
	l := newLua(t, contract.Config{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	l.ctx = ctx
	cancelSoon := goFunc(func(list) (list, *contract.Raise) {
		time.AfterFunc(20*time.Millisecond, cancel)
		return nil, nil
	})
	_, failed := l.try(`local cancel_soon = ...
		local wide = load("local " .. ("_, "):rep(30) .. "_ = ... while ... do end")
		local function descend(n)
			if n > 0 then return 1 + descend(n - 1) end
			if not pcall(wide) then return 0 end
			cancel_soon()
			while true do pcall(wide, true) end
		end
		local function overflow() return 1 + overflow() end
		xpcall(overflow, function() for n = 120, 0, -1 do pcall(descend, n) end end)
		cancel_soon() while true do end`, cancelSoon)
	equal(t, failed.interrupted, true)
}

func TestDeadlineIsTheCallsOwn(t *testing.T) {
	l := newLua(t, contract.Config{Trusted: true})
	within := func(ctx context.Context, source string, args ...any) (list, *failure) {
		defer func(outer context.Context) { l.ctx = outer }(l.ctx)
		l.ctx = ctx
		return l.try(source, args...)
	}

	// A nested call without a context outlasts the outer one's, which then stops.
	outer, cancel := context.WithCancel(t.Context())
	_, failed := within(outer, "\npcall(...) for i = 1, 1e7 do end escaped = true", goFunc(func(list) (list, *contract.Raise) {
		cancel()
		equal(t, l.must(within(context.Background(), `for i = 1, 1e6 do end return debug.gethook() == nil`)), list{true})
		return nil, nil
	}))
	equal(t, failed, &failure{frames: frames{at(2, "")}, interrupted: true})

	// A nested call's own does not stop the outer one.
	inner, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	equal(t, l.must(within(t.Context(), `local stopped = (...)() for i = 1, 1e4 do end return stopped, escaped`, goFunc(func(list) (list, *contract.Raise) {
		_, failed := within(inner, `while true do end`)
		return list{failed.interrupted}, nil
	}))), list{true, nil})

	_, failed = within(inner, `for i = 1, 1e7 do end escaped = true`, &thing{})
	equal(t, failed.interrupted, true)
	equal(t, l.do(`return escaped, debug.gethook() == nil`), list{nil, true})
	l.collect()
	equal(t, len(l.handles.objects), 0)
}

func TestLateSignalStopsNoOtherCall(t *testing.T) {
	l := newLua(t, contract.Config{})
	f := l.function(`return function() for i = 1, 500 do end end`)
	for range 2000 {
		ctx, cancel := context.WithCancel(t.Context())
		go cancel()
		l.ctx = ctx
		l.call(f, &shallow)
		l.ctx = t.Context()
		l.must(l.call(f, &shallow))
	}
}

func cancelled() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

func TestGrace(t *testing.T) {
	l := newLua(t, contract.Config{})
	slow := goFunc(func(args list) (list, *contract.Raise) {
		time.Sleep(contract.GraceTime + 10*time.Millisecond)
		return l.do(`for i = 1, 2e5 do end return "nested"`), nil
	})
	l.ctx = cancelled()
	equal(t, l.do(`for i = 1, 2e5 do end
		return (...)(), #("x"):rep(1e6), (pcall(error)), coroutine.wrap(string.match)("abc", "b.")`, slow),
		list{"nested", 1000000, false, "bc"})

	_, failed := l.try(`for i = 1, 1e9 do steps = i end`)
	equal(t, failed.interrupted, true)
	if steps := l.do(`return steps`)[0].(int); steps < contract.GraceInstructions/10 || steps > contract.GraceInstructions {
		t.Errorf("the loop made %d steps", steps)
	}
}

func TestStop(t *testing.T) {
	stopping := goFunc(func(list) (list, *contract.Raise) { return list{&thing{}}, &contract.Raise{Stop: true} })
	scripts := []string{
		`stop() escaped = true`,
		`return pcall(stop)`,
		`xpcall(stop, function() escaped = true end) escaped = true`,
		`coroutine.resume(coroutine.create(function() pcall(stop) escaped = true end)) escaped = true`,
	}
	if HasIntegers {
		scripts = append(scripts, `local x <close> = setmetatable({}, {__close = function() escaped = true end}) stop()`)
	}
	for _, jit := range []bool{false, true} {
		l := newLua(t, contract.Config{JIT: jit})
		for _, source := range scripts {
			_, failed := l.try(`local stop = ... `+source, stopping)
			equal(t, failed.interrupted, true)
			equal(t, l.do(`return escaped`), list{nil})
		}
		equal(t, len(l.handles.objects), 0)
		wantAtRest(t, l)
	}
}

func TestScriptKeepsItsHook(t *testing.T) {
	l := newLua(t, contract.Config{Trusted: true})
	l.do(`lines = 0 function count() lines = lines + 1 end debug.sethook(count, "l")`)
	work := l.function("return function() local before = lines\nlocal x = 1\nx = x + 1\nreturn lines - before, debug.gethook() == count end")
	check := func(list) (list, *contract.Raise) {
		for _, l.ctx = range []context.Context{nil, t.Context(), cancelled()} {
			equal(t, l.must(l.call(work, &shallow)), list{3, true})
		}
		return nil, nil
	}
	check(nil)
	_, failed := l.try(`while true do end`)
	equal(t, failed.interrupted, true)
	check(nil)
	l.do(`(...)()`, goFunc(check))

	// The watcher alerts this call many times between two events.
	counting := l.function(`return function()
		local events = 0
		debug.sethook(function() events = events + 1 end, "", 3e6)
		for i = 1, 1e7 do end
		local _, mask, count = debug.gethook()
		debug.sethook()
		return events, mask, count, debug.gethook() == nil
	end`)
	l.ctx = t.Context()
	equal(t, l.must(l.call(counting, &shallow)), list{3, "", 3000000, true})

	l.ctx = cancelled()
	equal(t, l.do(`local seen, co = {}, coroutine.create(function() math.abs(1) end)
		debug.sethook(co, function(event) if coroutine.running() == co then seen[event] = true end end, "cr")
		collectgarbage()
		coroutine.resume(co)
		debug.sethook(co)
		return seen`), list{dict{"call": true, "return": true}})

	_, failed = l.try(`while true do debug.sethook() end`)
	equal(t, failed.interrupted, true)
}

func TestContextOfABubble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLua(t, contract.Config{})
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		l.ctx = ctx
		_, failed := l.try(`for i = 1, 5e6 do end (...)() while true do end`, goFunc(func(list) (list, *contract.Raise) {
			time.Sleep(2 * time.Hour)
			return nil, nil
		}))
		equal(t, failed.interrupted, true)
	})
}
