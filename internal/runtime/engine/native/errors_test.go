//go:build cgo && (luaweave_lua54 || luaweave_luajit)

package native

import (
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/luaweave/luaweave/internal/runtime/engine/contract"
)

type frames = []contract.Frame

func at(line int, function string) contract.Frame {
	return contract.Frame{File: "test.lua", Line: line, Function: function}
}

func TestCompileErrors(t *testing.T) {
	long := strings.Repeat("folder/", 20) + "rules.lua"
	for source, want := range map[string]string{
		"x = 1\nx = = 2":                      ":2: unexpected symbol near '='",
		"end, function()":                     ":1: ",
		"\x1bLua":                             ":1: attempt to load",
		"\n\nx = " + strings.Repeat("{", 1e5): ":3: chunk has too many syntax levels",
	} {
		if _, err := Compile([]byte(source), long); err == nil || !strings.HasPrefix(err.Error(), long+want) {
			t.Errorf("%.20q: got %v, want %s", source, err, want)
		}
	}
	l := newLua(t, contract.Config{})
	equal(t, l.do(""), list{})
	equal(t, l.do("return 1; -- no end of line"), list{1})

	_, failed := l.call(l.run, &shallow, l.compile(long, "\nerror('x')"))
	equal(t, failed.frames, frames{{File: long, Line: 2}})
}

func TestFrames(t *testing.T) {
	l := newLua(t, contract.Config{})
	const functions = `local engine = ...
		local function inner() error("boom") end
		local function outer() inner() end
	`
	equal(t, l.fails("test.lua:2: boom", functions+"outer()").frames, frames{at(2, "inner"), at(3, "outer"), at(4, "")})
	passedOn := frames{at(2, "inner"), at(3, ""), at(4, "")}
	for _, call := range []string{
		"engine.guard({}, 1, outer)",
		"engine.guard({}, 1, engine.guard, {}, 2, outer)",
		"engine.resume(coroutine.create(outer))",
		"coroutine.wrap(outer)()",
		"coroutine.wrap(coroutine.wrap(outer))()",
	} {
		equal(t, l.fails("test.lua:2: boom", functions+call, primitives{}).frames, passedOn)
	}
	caught := functions + "pcall(engine.guard, {}, 1, outer) error('later')"
	equal(t, l.fails("later", caught, primitives{}).frames, frames{at(4, "")})
	deep := l.fails("bottom", `local function f(n) return 1 + (n > 0 and f(n - 1) or error("bottom")) end f(5000)`)
	equal(t, len(deep.frames), contract.MaxFrames)
}

func TestGuard(t *testing.T) {
	l := newLua(t, contract.Config{})
	equal(t, l.do(`local engine, t = ..., {}
		local during, a, b = engine.guard(t, "k", function(...) return t.k, ... end, 1, 2)
		return during, a, b, t.k, pcall(engine.guard, t, "k", error, 7), t.k`, primitives{}),
		list{true, 1, 2, nil, false, nil})
}

func TestRaise(t *testing.T) {
	l := newLua(t, contract.Config{})
	object := &thing{}
	raising := func(raise contract.Raise) goFunc {
		return func(list) (list, *contract.Raise) { return list{"dropped", &thing{}}, &raise }
	}
	l.fails("test.lua:2: no", "local f = ...\nf()", raising(contract.Raise{Message: "no"}))
	equal(t, l.do("\n\nreturn select(2, pcall(...)) .. ''", raising(contract.Raise{Message: "no"})), list{"test.lua:3: no"})
	equal(t, len(l.handles.objects), 0)
	if _, failed := l.try(`(...)()`, raising(contract.Raise{Object: object})); failed.value != object {
		t.Errorf("raised %v, want the object", failed.value)
	}
	_, failed := l.try(`raised = {} error(raised)`)
	equal(t, l.do(`return ... == raised`, failed.value), list{true})
}

func TestNesting(t *testing.T) {
	l := newLua(t, contract.Config{})
	for _, body := range []string{`return (f(n))`, `return coroutine.wrap(function() return select(2, pcall(f, n)) end)()`} {
		var again *Ref
		again = l.function(`local f = ... return function(n) `+body+` end`, goFunc(func(args list) (list, *contract.Raise) {
			results, failed := l.call(again, &shallow, args[0].(int)+1)
			if failed != nil {
				return list{list{args[0], failed.value}}, nil
			}
			return results, nil
		}))
		equal(t, l.must(l.call(again, &anyStub, 1)), list{list{200, "stack overflow: calls between Go and Lua nest too deep"}})
	}
}

func TestNestedCallFromAnotherGoroutine(t *testing.T) {
	l := newLua(t, contract.Config{})
	equal(t, l.do(`return (...)()`, goFunc(func(list) (list, *contract.Raise) {
		done := make(chan any)
		go func() {
			_, failed := l.try(`error("elsewhere", 0)`)
			done <- failed.value
		}()
		return list{<-done}, nil
	})), list{"elsewhere"})
}

// If a Lua error unwound a Go frame, its deferred call would be skipped.
func TestNoLuaErrorCrossesGo(t *testing.T) {
	l := newLua(t, contract.Config{})
	finished := 0
	between := goFunc(func(args list) (list, *contract.Raise) {
		defer func() { finished++ }()
		_, failed := l.call(args[0].(*Ref), &shallow)
		return list{failed != nil}, nil
	})
	equal(t, l.do(`local between = ...
		return between(error), coroutine.wrap(between)(coroutine.yield), between(function() ("x"):rep(1e10) end)`, between),
		list{true, true, true})
	equal(t, finished, 3)
	l.fails("index is NaN", `return 1`, dict{math.NaN(): 1})
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) { f(p); return len(p), nil }

func TestNoPanicCrossesC(t *testing.T) {
	l := newLua(t, contract.Config{Stdout: writerFunc(func([]byte) { panic("writer") })})
	panicking := goFunc(func(list) (list, *contract.Raise) {
		l.Begin(l.run)
		l.Push(l.Object(&thing{}))
		panic("function")
	})
	l.fails("test.lua:1: panic: function", `(...)()`, panicking)
	l.fails("test.lua:1: print: panic: writer", `print(1)`)
	equal(t, len(l.handles.objects), 0)
	wantAtRest(t, l)
}

func TestGoexit(t *testing.T) {
	l := newLua(t, contract.Config{Stdout: writerFunc(func([]byte) { runtime.Goexit() })})
	exit := goFunc(func(list) (list, *contract.Raise) { runtime.Goexit(); return nil, nil })
	nested := goFunc(func(list) (list, *contract.Raise) { return l.do(`(...)()`, exit), nil })
	elsewhere := func(source string, args ...any) {
		done := make(chan bool)
		go func() {
			defer close(done)
			l.do(source, args...)
			t.Errorf("%s returned", source)
		}()
		<-done
	}
	for range 250 {
		elsewhere(`local engine, f = ... busy = {} engine.guard(busy, "k", coroutine.wrap(f))`, primitives{}, nested)
	}
	elsewhere(`print()`)
	equal(t, l.do(`(...)() collectgarbage() return busy`, goFunc(func(list) (list, *contract.Raise) {
		elsewhere(`(...)()`, exit)
		return nil, nil
	})), list{dict{}})
	wantAtRest(t, l)
}

// wantAtRest checks that no call has left anything behind.
func wantAtRest(t *testing.T, l *lua) {
	t.Helper()
	if l.top != &l.root || len(l.in) > 0 || l.c.out.len != 2 || l.c.level != &l.c.root || l.c.stack != nil {
		t.Errorf("a frame is left open: %d cells made, %d given", len(l.in), l.c.out.len)
	}
}

// A thread with nothing on its stack is dead, and one with anything is suspended.
func TestStackIsBalancedAfterFailures(t *testing.T) {
	l := newLua(t, contract.Config{Trusted: true, MaxMemory: 1 << 20})
	const check = `local threads = 0
		for _, value in pairs(debug.getregistry()) do
			if type(value) == "thread" and coroutine.status(value) ~= "running" then
				assert(coroutine.status(value) == "dead")
				threads = threads + 1
			end
		end
		return threads`
	for source, args := range map[string]list{
		`error{}`:  nil,
		`return 1`: {1, "a", strings.Repeat("x", 2<<20)},
		`local t = {} for i = 1, 1e9 do t[i] = i end`:         nil,
		`return 1, 2, 3, setmetatable({}, {__index = error})`: nil,
	} {
		l.do(`(...)()`, goFunc(func(list) (list, *contract.Raise) {
			stub := &contract.Stub{Rest: recordOf("a")}
			if _, failed := l.call(l.run, stub, append(list{l.compile("test.lua", source)}, args...)...); failed == nil {
				t.Errorf("%s did not fail", source)
			}
			return nil, nil
		}))
		equal(t, l.do(check), list{on(2, 1)}) // the nested call's, and Lua 5.4's main one
		wantAtRest(t, l)
	}
}
