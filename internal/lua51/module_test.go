package lua51

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/luaweave/luaweave/internal/lua51/value"
	lua "github.com/yuin/gopher-lua"
)

// dump describes v by gopher-lua's API alone.
func dump(v lua.LValue, depth int) string {
	table, ok := v.(*lua.LTable)
	switch {
	case lua.LVCanConvToString(v) || v.Type() == lua.LTBool:
		return v.String()
	case !ok || depth == 3:
		return v.Type().String()
	}
	var each, stepped []string
	table.ForEach(func(k, v lua.LValue) { each = append(each, dump(k, 3)+"="+dump(v, depth+1)) })
	for k, v := table.Next(lua.LNil); k != lua.LNil; k, v = table.Next(k) {
		stepped = append(stepped, dump(k, 3)+"="+dump(v, 3))
	}
	slices.Sort(each)
	slices.Sort(stepped)
	return fmt.Sprint(each, stepped, table.Len(), table.MaxN(), dump(table.Metatable, depth+1))
}

func returns(L *lua.LState, values ...lua.LValue) int {
	for _, v := range values {
		L.Push(v)
	}
	return len(values)
}

// openAPI is set-up code that gives scripts much of gopher-lua's API, and a log.
func openAPI(log *[]string) func(*lua.LState) {
	return func(L *lua.LState) {
		kept := L.NewTable()
		point := L.NewTypeMetatable("point")
		L.SetField(point, "__index", L.SetFuncs(L.NewTable(), map[string]lua.LGFunction{
			"x": func(L *lua.LState) int { return returns(L, lua.LNumber(L.CheckUserData(1).Value.(int))) },
		}))
		L.SetGlobal("count", L.NewClosure(func(L *lua.LState) int {
			L.Replace(lua.UpvalueIndex(1), L.Get(lua.UpvalueIndex(1)).(lua.LNumber)+1)
			return returns(L, L.Get(lua.UpvalueIndex(1)))
		}, lua.LNumber(0)))
		for name, f := range map[string]lua.LGFunction{
			"log": func(L *lua.LState) int {
				for n := range L.GetTop() {
					*log = append(*log, dump(L.Get(n+1), 0))
				}
				return 0
			},
			"get": func(L *lua.LState) int {
				return returns(L, L.GetTable(L.Get(1), L.Get(2)), L.CheckTable(1).RawGet(L.Get(2)))
			},
			"getField": func(L *lua.LState) int { return returns(L, L.GetField(L.Get(1), "a"), L.CheckTable(1).RawGetInt(2)) },
			"set":      func(L *lua.LState) int { L.SetTable(L.Get(1), L.Get(2), L.Get(3)); return 0 },
			"rawSet":   func(L *lua.LState) int { L.RawSet(L.CheckTable(1), L.Get(2), L.Get(3)); return 0 },
			"insert":   func(L *lua.LState) int { L.CheckTable(1).Insert(1, L.Get(2)); return 0 },
			"append":   func(L *lua.LState) int { L.CheckTable(1).Append(L.Get(2)); return 0 },
			"remove":   func(L *lua.LState) int { return returns(L, L.CheckTable(1).Remove(1)) },
			"new":      func(L *lua.LState) int { return returns(L, L.NewTable()) },
			"keep":     func(L *lua.LState) int { kept.RawSetInt(1, L.Get(1)); return 0 },
			"kept": func(L *lua.LState) int {
				return returns(L, kept.RawGetInt(1), lua.LBool(kept.RawGetInt(1) == L.Get(1)))
			},
			"global":    func(L *lua.LState) int { return returns(L, L.GetGlobal("g")) },
			"setGlobal": func(L *lua.LState) int { L.SetGlobal("g", L.Get(1)); return 0 },
			"setMeta":   func(L *lua.LState) int { L.SetMetatable(L.Get(1), L.Get(2)); return 0 },
			"compare":   func(L *lua.LState) int { return returns(L, lua.LBool(L.Equal(L.Get(1), L.Get(2)))) },
			"fail":      func(L *lua.LState) int { L.RaiseError("%d%% %s", 100, "wrong"); return 0 },
			"raise":     func(L *lua.LState) int { L.Error(L.CheckTable(1), 1); return 0 },
			"integer":   func(L *lua.LState) int { return returns(L, lua.LNumber(L.CheckInt(1))) },
			"setEnv":    func(L *lua.LState) int { L.SetFEnv(L.Get(1), L.Get(2)); return 0 },
			"point": func(L *lua.LState) int {
				u := L.NewUserData()
				u.Value = 7
				L.SetMetatable(u, L.GetTypeMetatable("point"))
				return returns(L, u)
			},
			"apply": func(L *lua.LState) int { L.Call(L.GetTop()-1, lua.MultRet); return L.GetTop() },
			"try": func(L *lua.LState) int {
				if err := L.CallByParam(lua.P{Fn: L.Get(1), NRet: 2, Protect: true, Handler: L.OptFunction(3, nil)}, L.Get(2)); err != nil {
					return returns(L, lua.LFalse, err.(*lua.ApiError).Object)
				}
				return 2
			},
		} {
			L.Register(name, f)
		}
		if err := L.DoString("function wrap(...) return {...}, ('s'):upper() end"); err != nil {
			panic(err)
		}
	}
}

// generateAPIUse mixes Lua's own reads and writes with a module's, on the same
// values. It keeps to Lua that plain gopher-lua gets right.
func generateAPIUse(random *rand.Rand) string {
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	table := func() string { return pick("t1", "t2", "t3") }
	key := func() string {
		return pick("1", "2", "3", "5", "40", "-1", "0.5", "'a'", "'b'", "true", "f", "type", "t1", "u")
	}
	some := func() string {
		return pick("1", "2.5", "'s'", "true", "false", table(), "f", "print", "u", "{a = {1, 2}}", "{3, 2, b = {}}", "new()")
	}
	lines := []string{"local t1, t2, t3, u = {1, 2, 3}, {a = 1, b = {c = 2}}, {}, point()", "local function f(a, b) return {a}, b end"}
	for range 25 {
		lines = append(lines, pick(
			table()+"["+key()+"] = "+pick(some(), some(), "nil"),
			table()+"["+key()+"] = "+some(),
			table()+".a = "+some(),
			pick("set", "rawSet")+"("+table()+", "+key()+", "+pick(some(), "nil")+")",
			pick("insert", "append")+"("+table()+", "+some()+")",
			"log(remove("+table()+"))",
			"log(get("+table()+", "+key()+"))",
			"log(getField("+table()+"))",
			"log("+table()+"["+key()+"])",
			"log("+table()+")",
			"do local n = 0 for k, v in pairs("+table()+") do n = n + 1 compare(k, "+table()+") end log(n) end",
			pick("keep", "setGlobal")+"("+some()+")",
			"g = "+some(),
			"log(g, global(), kept("+some()+"))",
			"log(kept() == "+some()+", compare("+some()+", "+some()+"))",
			pick("setMeta", "setmetatable")+"("+table()+", "+pick("{__index = {a = 'inherited'}}", "{__index = f}", "{__newindex = f}", "nil")+")",
			"log(apply("+pick("f", "wrap", "type", "count", "apply, f")+", "+some()+", "+some()+"))",
			"log(try(function(x) "+pick("return x, {x}", "error({x})", "error('plain')", "fail()", "raise({x})", "integer(x)", "return apply(fail)")+" end, "+some()+pick("", ", f")+"))",
			"log(u:x(), count(), wrap("+some()+"))",
			"do local function h() return a end setEnv(h, "+table()+") log(h()) end",
		))
	}
	return strings.Join(append(lines, "log(t1, t2, t3)"), "\n")
}

func setUp(t *testing.T, vm testVM, setup func(*lua.LState)) {
	t.Helper()
	if _, err := vm.apply(Static(func(t *Thread) int { t.Setup(setup); return 0 })); err != nil {
		t.Fatal(err)
	}
}

func TestAPIAgreesWithAPlainState(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 400 {
		var got, want []string
		source := generateAPIUse(random)
		L := lua.NewState()
		openAPI(&want)(L)
		fn, err := L.Load(strings.NewReader(source), "case")
		if err == nil {
			err = L.CallByParam(lua.P{Fn: fn, Protect: true})
		}
		if L.Close(); err != nil {
			t.Fatalf("%v\n%s", err, source)
		}
		vm := newVM(t, Config{})
		setUp(t, vm, openAPI(&got))
		if _, err := call(t, vm, source); err != nil || len(got) != len(want) {
			t.Fatalf("%v; %d of %d values were logged by\n%s", err, len(got), len(want), source)
		}
		for i := range want {
			if got[i] != want[i] {
				t.Fatalf("value %d:\ngot  %s\nwant %s\n%s", i, got[i], want[i], source)
			}
		}
	}
}

func moduleVM(t *testing.T, config Config) testVM {
	vm := newVM(t, config)
	setUp(t, vm, func(L *lua.LState) {
		openAPI(new([]string))(L)
		L.Register("yield", func(L *lua.LState) int { return L.Yield(L.Get(1), lua.LString("yielded")) })
		L.Register("outer", func(*lua.LState) int { return returns(L, L.Get(1)) })
		L.Register("crash", func(*lua.LState) int { panic("boom") })
		L.Register("exit", func(*lua.LState) int { runtime.Goexit(); return 0 })
		L.Register("context", func(L *lua.LState) int { return returns(L, lua.LString(fmt.Sprint(L.Context()))) })
		L.DoString("function spin() while true do end end")
	})
	return vm
}

func TestModules(t *testing.T) {
	vm := moduleVM(t, Config{})
	vm.Objects.Set(&vm.heap, nameIndex, Static(func(t *Thread) int { return t.Return(t.Arg(2)) }))
	var group sync.WaitGroup
	group.Go(func() { eval(t, vm, "apply(function() pcall(apply, exit) end)") })
	group.Wait()
	check(t, vm, map[string]string{
		"local f = coroutine.wrap(function() return pcall(yield, 1) end) return f(), f(2)": "1 true 2",
		"return pcall(coroutine.wrap(function() apply(coroutine.yield) end))":              "false attempt to yield across metamethod/C-call boundary",
		"return outer(3), coroutine.wrap(outer)(4), apply(outer, 5)":                       "3 4 5",
		"return pcall(crash)": "false boom",
		"local function f() return apply(f) end return pcall(f)":                                 "false case:1: stack overflow",
		"local co = coroutine.create(print) keep(co) return kept(co) == co, select(2, kept(co))": "true true",
		"keep(...) return kept() == ..., pcall(getField, setmetatable({}, {__index = ...}))":     "true true a nil",
		"return context()": "<nil>",
		"local t = {} keep(t) for i = 1, 3e4 do t['k' .. i] = i end while next(t) do t[next(t)] = nil end return #t": "0",
	}, value.OfObject(id(1)))
	check(t, vm.under(context.TODO()), map[string]string{"return context(), apply(context)": "context.TODO context.TODO"})
	_, err := call(t, vm, "local function inner() error('x') end\nlocal function middle() apply(inner) end\nmiddle()")
	if want := []Frame{{"case", 1, "inner"}, {"case", 2, "middle"}, {"case", 3, ""}}; !slices.Equal(err.Frames, want) {
		t.Errorf("got the frames %v, want %v", err.Frames, want)
	}
}

func TestDeadlineReachesThroughModules(t *testing.T) {
	vm := moduleVM(t, Config{})
	for _, source := range []string{
		"apply(function() while true do end end)",
		"try(function() while true do end end) return 'swallowed'",
		"while true do try(function() while true do end end, 1, function() while true do end end) end",
		"pcall(spin) return 'swallowed'",
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
		if results, err := call(t, vm.under(ctx), source); err == nil || !err.Interrupted {
			t.Errorf("%s: got %v, %v", source, results, err)
		}
		cancel()
		check(t, vm, map[string]string{"return apply(count) > 0": "true"})
	}
}

func TestModulesWorkWithinTheGrace(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	vm := newVM(t, Config{Grace: Grace{Instructions: 1e6, Time: time.Minute}}).under(ctx)
	setUp(t, vm, openAPI(new([]string)))
	check(t, vm, map[string]string{"return integer(1), apply(function() return select(2, wrap()) end)": "1 S"})
}

func TestEachWorldIsSetUpAfresh(t *testing.T) {
	vm := newVM(t, Config{})
	worlds := []*Table{vm.newWorld(), vm.newWorld()}
	for _, world := range worlds {
		vm.Enter(world)
		setUp(t, vm, openAPI(new([]string)))
	}
	eval(t, vm, "g = 1; getmetatable(point()).__index = {x = function() return 'changed' end}")
	check(t, vm, map[string]string{"return global(), point():x()": "1 changed"})
	vm.Enter(worlds[0])
	check(t, vm, map[string]string{"return global(), point():x()": "nil 7"})
}

func TestSuspendInsideAModule(t *testing.T) {
	var vm testVM
	vm = moduleVM(t, Config{Serve: func(Value) {
		s := vm.Suspend()
		check(t, vm, map[string]string{"return apply(function() return integer(5) end)": "5"})
		vm.Resume(s)
	}})
	check(t, vm, map[string]string{"local wait = ...; return apply(function(x) wait() return integer(x) end, 3)": "3"}, value.Wrap(value.Host, new(int)))
}
